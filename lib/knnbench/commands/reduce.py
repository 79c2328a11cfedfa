"""Shrink a labelled data file to a few rows, and write the model that searches them."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from knnbench.commands.file_flags import show
from knnbench.commands.fitting import (
    add_fitting_arguments,
    predict_command,
    reporting,
)
from knnbench.core.errors import InputError
from knnbench.core.files import require_absent

if TYPE_CHECKING:
    import pandas as pd

    from knnbench.commands.fit_request import FitRequest
    from knnbench.run.reduction import ReducedModel


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        help="a new .csv, .xlsx, .parquet or .npz file; its model is written as NAME.model.npz",
    )
    add_fitting_arguments(
        parser,
        "the better of swap-lvq and swap, which keeps real rows; or their like for other targets",
    )


def run(arguments: Namespace) -> None:
    # These take a second to import, which --help should not.
    from knnbench.commands.fit_request import FitRequest
    from knnbench.data.writers import require_new, write_arrays, write_frame
    from knnbench.run.reduction import ReducedModel
    from knnbench.store.model_file import save_model

    output, as_arrays = arguments.output, arguments.output.suffix.lower() == ".npz"
    require_new(output, ".npz")
    if not _is_model(model_path := output.with_suffix(".model.npz")):
        require_absent(model_path)
    with reporting():
        request = FitRequest.read(arguments, reducing=True)
        if as_arrays and request.table.levels.any():
            raise InputError("an .npz file holds numbers, and some inputs are nominal; write .csv")
        model, candidate, remarks = request.fitted()
    assert isinstance(model, ReducedModel)

    kept, targets = _rows_of(model, request), request.data.options["target"]
    named = request.named(model.as_model(), candidate)
    if output.suffix.lower() == ".csv" and named.classes is not None and not named.notation:
        kept[targets[0]] = [named.class_names[number] for number in model.y]  # keeps 1.0 as 1.0
    if as_arrays:
        y = request.task.target_kind.as_array(kept[targets], model.y)
        notes = write_arrays(model.inputs, y, output)
    else:
        notes = write_frame(kept, output, request.data.lists)
    if model_path.exists():
        free = (output.with_suffix(f".model.old{number}.npz") for number in count(1))
        earlier = model_path.rename(next(path for path in free if not path.exists()))
        notes.append(f"The earlier {model_path} was renamed {earlier.name}.")
    save_model(named, model_path)

    rows, what = len(request.table.inputs), "of"
    if model.source_rows is None:
        what = "prototypes from"
    show(
        f"{output}: {len(kept):,} {what} {rows:,} rows ({100 * len(kept) / rows:.3g} %), "
        f"by {candidate.method.name}"
    )
    lines = [*notes, *remarks]
    if model.predictor:
        listed = ", ".join(map(repr, targets))
        lines.append(f"Predict {listed} by the plain mean of k = {model.k} rows.")
    lines += [_how_to_search(request), f"{model_path} is a model that does all this. To use it:"]
    show("\n".join([*lines, f"  {predict_command(model_path, arguments)}"]))


def _is_model(path: Path) -> bool:
    from knnbench.store.model_file import load_model

    try:
        load_model(path)
    except InputError:
        return False
    return True


def _rows_of(model: ReducedModel, request: FitRequest) -> pd.DataFrame:
    """Return the model's rows with the columns, and the types, of the file that was read."""
    from knnbench.data.tabulate import untabulate
    from knnbench.data.user_files import rows_as_read

    frame, options, *_ = request.data
    if model.source_rows is not None:
        return rows_as_read(frame, model.source_rows)
    rows = untabulate(
        model.inputs, model.y, request.task.target_kind, request.table, frame, options
    )
    # A prototype can have a list of labels that is not among the column's categories.
    return rows.astype({name: frame[name].dtype for name in rows if rows[name].dtype != "str"})


def _how_to_search(request: FitRequest) -> str:
    """Say what other software needs to know in order to search the file."""
    import numpy as np

    table, (distance, nominal, scale, _) = request.table, request.metric
    scaling = {
        "range": ", after scaling each numeric input to run from 0 to 1 in the whole file",
        "standard": ", after standardising each numeric input by the whole file",
        "none": ", on the inputs as they are",
    }
    lines = [f"Search it by the {distance} distance{scaling[scale] * (distance != 'hvdm')}."]
    if table.levels.any() and nominal == "ordinal":
        lines.append("A nominal input's levels lie evenly from 0 to 1.")
    elif table.levels.any() and distance == "cosine":
        lines.append("A nominal input is a 0 or 1 for each level.")
    elif table.levels.any() and nominal == "overlap":
        lines.append("Two levels of a nominal input differ by 1.")
    if np.isnan(table.inputs).any():
        lines.append("Fill a gap with the input's mean or commonest level in the whole file.")
    return " ".join(lines)
