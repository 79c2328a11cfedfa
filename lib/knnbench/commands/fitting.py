"""What `knnbench fit` and `knnbench reduce` share: their flags, and what they print."""

import logging
import shlex
import sys
import time
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from knnbench.commands.data_file import add_data_arguments
from knnbench.commands.file_flags import as_flag, settings_as_flags
from knnbench.commands.parameters import add_params_argument, count_or_share
from knnbench.core.errors import Setting

# The modules that log the main steps.
_MAIN_STEPS = ("fit_request", "default_choice", "validation", "model_contents")
_PLAIN_SETTINGS = {Setting("task", "multi-target"): Setting("task", "regression")}


def add_fitting_arguments(parser: ArgumentParser, default_methods: str) -> Any:
    """Add the flags, and return the group of those that set the size of the model."""
    parser.add_argument("--method", help=f"the method (default: {default_methods})")
    parser.add_argument(
        "--task",
        help="what the target holds: classification, regression or multi-label",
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
        help="skip the estimate and its fits; a default method is still chosen on held-out rows",
    )
    add_data_arguments(parser)
    return aim


def predict_command(model: Path, arguments: Namespace) -> str:
    """Return a command that predicts new rows, which are in a file like the training rows'."""
    path = f"./{model}" if str(model).startswith("-") else str(model)
    suffix = arguments.file.suffix.lower()
    new = f"new{suffix if suffix in ('.xlsx', '.parquet', '.npy', '.npz') else '.csv'}"
    words = ["knnbench", "predict", path, new, "-o", "predicted.csv"]
    return shlex.join(words + ["--no-header"] * (arguments.header is False))


def as_own_flag(setting: Setting) -> str | None:
    """These commands have no flags for a study's splits, and a plain word for regression."""
    if setting.key in ("fold_column", "group_column", "time_column"):
        return None
    return as_flag(_PLAIN_SETTINGS.get(setting, setting))


@contextmanager
def reporting() -> Iterator[None]:
    """Show progress and warnings on the way, and word the settings in errors as flags."""
    start = last = time.monotonic()

    def is_due(record: logging.LogRecord) -> bool:
        """The command's own steps are always shown, and details at most every two seconds."""
        nonlocal last
        record.seconds = (now := time.monotonic()) - start
        if not record.name.endswith(_MAIN_STEPS) and now - last < 2:
            return False
        last = now
        return True

    handler, logger = logging.StreamHandler(), logging.getLogger("knnbench")
    handler.addFilter(is_due)
    handler.setFormatter(logging.Formatter("[%(seconds)4.0f s] %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with settings_as_flags(as_own_flag), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"Warning: {message}", file=sys.stderr)
