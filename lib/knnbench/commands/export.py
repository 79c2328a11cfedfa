"""Write the rows that a selector kept in one fold of a finished study."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from knnbench.commands.project import add_config_argument, add_fold_arguments, load_project


def add_arguments(parser: ArgumentParser) -> None:
    add_fold_arguments(parser)
    parser.add_argument("method", help="a method's name in the study")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a new .csv, .xlsx or .parquet file"
    )
    add_config_argument(parser)


def run(arguments: Namespace) -> None:
    from knnbench.data.writers import require_new, write_frame
    from knnbench.report.reduced_rows import reduced_rows
    from knnbench.store.model_file import save_model

    study = load_project(arguments.configfile).study_data(arguments.study)
    rows, lists, model = reduced_rows(
        study,
        arguments.dataset,
        arguments.method,
        arguments.repeat,
        arguments.fold,
        arguments.noise,
    )
    model_file = arguments.output.with_suffix(".model.npz")
    if model:
        require_new(model_file, ".npz")
    notes = write_frame(rows, arguments.output, lists)
    if model:
        save_model(model, model_file)
        notes.append(
            f"These prototypes lie in a projected space. {model_file} holds them together with "
            "the projection, for `knnbench predict`."
        )
    print(f"{arguments.output}: {len(rows):,} rows", *notes, sep="\n")
