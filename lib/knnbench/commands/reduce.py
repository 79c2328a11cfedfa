"""Shrink a labelled data file to a few prototypes, for nearest-neighbour prediction."""

import logging
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knnbench.commands.data_file import add_data_arguments, source_of
from knnbench.commands.file_flags import as_flag, settings_as_flags, show
from knnbench.commands.parameters import add_params_argument, count_or_share, given_params
from knnbench.commands.reduce_task import CLASSES, NUMBERS, USUAL_METHODS, chosen_method, doubts
from knnbench.core.errors import Fix, InputError, Setting, about

if TYPE_CHECKING:
    from knnbench.data.table import Table
    from knnbench.methods.method import Method


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a new .csv, .xlsx, .parquet or .npz file"
    )
    parser.add_argument(
        "--method",
        help="the method (default: swap-lvq, or regswap for regression); swap keeps real rows",
    )
    parser.add_argument(
        "--task",
        choices=USUAL_METHODS,
        help="whether the target holds classes or numbers (default: what the method needs)",
    )
    aim = parser.add_mutually_exclusive_group()
    aim.add_argument(
        "--size",
        type=count_or_share,
        help="the rows to keep: a count such as 200, or a share such as 0.1",
    )
    aim.add_argument("--price", type=float, help="the errors that each kept row must save")
    add_params_argument(parser)
    parser.add_argument(
        "--distance",
        choices=["euclidean", "manhattan", "cosine", "hvdm"],
        default="euclidean",
        help="the distance between rows (default: euclidean)",
    )
    parser.add_argument(
        "--scale",
        choices=["range", "standard", "none"],
        help="how numeric inputs are scaled (default: range, or none for cosine)",
    )
    parser.add_argument(
        "--nominal",
        choices=["overlap", "ordinal"],
        default="overlap",
        help="whether any two levels differ by 1, or by their order (default: overlap)",
    )
    parser.add_argument("--cores", type=int, help="threads, for a method that can use them")
    parser.add_argument("--seed", type=int, default=0, help="the random seed (default: 0)")
    parser.add_argument(
        "--no-estimate",
        action="store_true",
        help="skip the test on held-out rows, which fits again",
    )
    add_data_arguments(parser)


def run(arguments: Namespace) -> None:
    # These take a second to import, which --help should not.
    from knnbench.data.tabulate import tabulate, untabulate, without_copies
    from knnbench.data.user_files import read_own, rows_as_read
    from knnbench.data.writers import require_new, write_arrays, write_frame
    from knnbench.preprocessing.preprocessor import resolve_metric
    from knnbench.run.reduction import REDUCTION_BY_TASK
    from knnbench.tasks.common.lookup import find_task

    output, as_arrays = arguments.output, arguments.output.suffix.lower() == ".npz"
    require_new(output, ".npz")
    if arguments.seed < 0:
        raise InputError("--seed must be 0 or more")
    method = chosen_method(arguments)
    task, params = find_task(method.task), _params(method, arguments)
    kind = task.target_kind
    if arguments.distance == "hvdm" and "hvdm" not in kind.features:
        raise InputError(f"--distance hvdm needs classes, and {method.name} is for regression")
    with _progress(), settings_as_flags(_as_own_flag):
        metric = resolve_metric({k: v for k, v in vars(arguments).items() if v is not None})
        frame, options, warnings, lists = read_own(kind, *source_of(arguments))
        targets = options["target"]
        with about(arguments.file):
            remarks = [] if arguments.task else doubts(frame[targets], task.name)
            table = tabulate(frame, kind, options)
        frame = without_copies(frame, table, options)
        if as_arrays and table.levels.any():
            raise InputError("an .npz file holds numbers, and some inputs are nominal; write .csv")
        if metric.nominal == "overlap" and (task.name == CLASSES or metric.distance == "cosine"):
            _require_few_levels(table)
        for warning in warnings:
            print(f"Warning: {warning.worded(_as_own_flag)}", file=sys.stderr)
        for remark in remarks:
            print(f"Note: {remark}", file=sys.stderr)
        reduction = REDUCTION_BY_TASK[task.name](
            task, table, method.bound(params), metric, arguments.seed
        )
        estimate = None if arguments.no_estimate else reduction.estimate()
        model, fit_warning = reduction.of_all_rows()

    made = model.is_generated
    if model.rows is None:
        values = model.prototype_inputs()
        kept = untabulate(values, model.y, table, frame, options)
    else:
        numbers = sorted(model.rows.tolist())
        values, kept = table.inputs[numbers], rows_as_read(frame, numbers)
    if as_arrays:
        notes = write_arrays(values, kind.as_array(kept[targets]), output)
    else:
        notes = write_frame(kept, output, lists)
    rows, what = len(table.targets), "prototypes from" if made else "of"
    show(f"{output}: {len(kept):,} {what} {rows:,} rows ({100 * len(kept) / rows:.3g} %)")
    notes += [f"Warning: {method.name} {fit_warning}"] if fit_warning else []
    notes += [estimate] if estimate else []
    if made and table.levels.any():
        notes.append("Rounding to nominal levels can cost much accuracy; compare `--method swap`.")
    notes.append(_how_to_use(table, metric.distance, metric.nominal, metric.scale))
    show("\n".join(filter(None, [*notes, reduction.remark(model)])))


def _require_few_levels(table: "Table") -> None:
    """Each level becomes a column, so an id or free text would fill the memory."""
    from knnbench.data.limits import MAX_VALUES

    if int(table.levels.sum()) * len(table.inputs) > MAX_VALUES:
        raise InputError(
            f"{table.input_names[table.levels.argmax()]!r} has {table.levels.max():,} different "
            f"values, and a column for each nominal value would pass the limit of {MAX_VALUES:,} "
            "cells",
            Fix("To leave it out", "ignore"),
        )


def _as_own_flag(setting: Setting) -> str | None:
    """This command has no flags for a study's splits, and its own task for regression."""
    if setting.key in ("fold_column", "group_column", "time_column"):
        return None
    return as_flag(Setting("task", NUMBERS) if setting.key == "task" else setting)


def _params(method: "Method", arguments: Namespace) -> dict[str, Any]:
    from knnbench.methods import parameter_checks

    given = given_params(arguments)
    given |= {
        name: value for name in ("size", "price") if (value := vars(arguments)[name]) is not None
    }
    if arguments.cores is not None and "n_jobs" in method.defaults:
        given["n_jobs"] = arguments.cores
    return parameter_checks.resolve_params(method, given)


@contextmanager
def _progress() -> Iterator[None]:
    """Each step of ours, and those that a method logs, but these at most every two seconds."""
    start = last = time.monotonic()

    def is_due(record: logging.LogRecord) -> bool:
        nonlocal last
        record.seconds = (now := time.monotonic()) - start
        if record.name.startswith("knnbench.methods.") and now - last < 2:
            return False
        last = now
        return True

    handler, logger = logging.StreamHandler(), logging.getLogger("knnbench")
    handler.addFilter(is_due)
    handler.setFormatter(logging.Formatter("[%(seconds)4.0f s] %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


def _how_to_use(table: "Table", distance: str, nominal: str, scale: str) -> str:
    import numpy as np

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
