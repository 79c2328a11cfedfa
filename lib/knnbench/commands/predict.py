"""Predict the rows of a data file with a model that `fit` or `reduce` wrote."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from knnbench.commands.data_file import add_format_arguments, source_of
from knnbench.commands.file_flags import as_flag, settings_as_flags, show
from knnbench.core.errors import InputError

_USUAL_NEIGHBOURS = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="the model file")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help="a new .csv, .xlsx, .parquet or .npz file (default: CSV on standard output)",
    )
    parser.add_argument(
        "--probabilities",
        action="store_true",
        help="add the probability of each class or label, and the distance",
    )
    parser.add_argument(
        "--distance", action="store_true", help="add the distance to the nearest prototype or row"
    )
    parser.add_argument(
        "--explain",
        action="store_true",
        help="add the nearest prototypes or rows, with their classes or targets and distances",
    )
    parser.add_argument(
        "--neighbours",
        type=int,
        metavar="COUNT",
        help=f"how many of them to name (default: {_USUAL_NEIGHBOURS}); this implies --explain",
    )
    add_format_arguments(parser)


def run(arguments: Namespace) -> None:
    # These take a second to import, which --help should not.
    from knnbench.data.block_writers import write_blocks, write_csv
    from knnbench.data.new_rows.formats import read_blocks, read_keel_blocks
    from knnbench.data.writers import require_new
    from knnbench.run.prediction import Prediction
    from knnbench.store.model_file import load_model

    output, neighbours = arguments.output, arguments.neighbours
    if output:
        require_new(output, ".npz")
    if neighbours is None:
        neighbours = _USUAL_NEIGHBOURS if arguments.explain else 0
    elif neighbours < 1:
        raise InputError("--neighbours must be 1 or more")
    named = load_model(arguments.model)
    is_typed = bool(output) and output.suffix.lower() != ".csv"
    prediction = Prediction(
        named, arguments.probabilities, arguments.distance, neighbours, is_typed
    )
    with settings_as_flags():
        source, paths = source_of(arguments)
        request = prediction.request(source["options"])
        is_file = source["format"] == "file"
        blocks = read_blocks(paths[0], request) if is_file else read_keel_blocks(paths, request)
        tables = prediction.tables(blocks)
        remarks = write_blocks(tables, output) if output else write_csv(tables, sys.stdout.buffer)
    notes = [note.worded(as_flag) for note in [*request.notes, *prediction.notes()]]
    for note in [*notes, *remarks]:
        print(f"Note: {note}", file=sys.stderr)
    if output:
        show(f"{output}: {prediction.rows:,} {'row' if prediction.rows == 1 else 'rows'}")
