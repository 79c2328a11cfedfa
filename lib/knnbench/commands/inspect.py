"""Show how a study would read a data file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from knnbench.commands.reading import add_file_arguments, settings_as_flags, show, with_flags
from knnbench.core.errors import InputError, about


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, help="CSV, TSV, xlsx, Parquet, ARFF, KEEL, or a folder of KEEL's folds"
    )
    parser.add_argument(
        "--task",
        choices=["selection", "multi-target"],
        help="by default selection, unless there are several targets",
    )
    for flag, meaning in [
        ("--target", "by default KEEL's @outputs, or the last column"),
        ("--ignore", "columns to drop"),
        ("--nominal-columns", "columns that are nominal although they look like numbers"),
    ]:
        parser.add_argument(flag, nargs="+", action="extend", metavar="COLUMN", help=meaning)
    parser.add_argument(
        "--levels",
        nargs="+",
        action="append",
        metavar=("COLUMN", "VALUE"),
        help="a nominal column, and then its values in order",
    )
    parser.add_argument(
        "--missing",
        nargs="*",
        action="extend",
        metavar="VALUE",
        help="the values that are gaps, besides an empty cell",
    )
    add_file_arguments(parser)
    for role in ("fold", "group", "time"):
        parser.add_argument(f"--{role}-column", metavar="COLUMN", help=f"gives each row's {role}")


def run(arguments: Namespace) -> None:
    # These take a second to import, which --help should not.
    from knnbench.data.overview import describe_reading
    from knnbench.data.tabulate import NotClasses, tabulate
    from knnbench.data.user_files import read_own
    from knnbench.plan.user_data import keel_partition_files

    path, options = arguments.file, _options(arguments)
    if path.is_dir():
        source, paths = {"format": "keel-folds", "options": options}, keel_partition_files(path)
    else:
        source, paths = {"format": "file", "options": options}, [path]
    with settings_as_flags():
        task = arguments.task or (
            "multi-target" if len(arguments.target or []) > 1 else "selection"
        )
        has_classes = task == "selection"
        frame, options, warnings = read_own(has_classes, source, paths, guess_target=True)
        if not arguments.task and len(options["target"]) > 1:  # KEEL's @outputs
            task, has_classes = "multi-target", False
        show(describe_reading(frame, task, has_classes, options))
        if not arguments.target:
            show("\nNo --target was given, so the default was taken.")
        for warning in warnings:
            show(f"\nWarning: {with_flags(warning)}")
        with about(path):
            try:
                tabulate(frame, has_classes, options)
            except NotClasses as refusal:  # the file is sound, and only the task is in doubt
                show(f"\nWarning: a selection study will refuse this: {with_flags(str(refusal))}.")


def _options(arguments: Namespace) -> dict[str, Any]:
    from knnbench.plan.user_data import reader_options

    stated = {key: value for key, value in vars(arguments).items() if value is not None}
    if "levels" in stated:
        stated["levels"] = {name: values for name, *values in stated["levels"]}
        for name, values in stated["levels"].items():
            if not values or len(set(values)) < len(values):
                raise InputError(f"--levels {name} must be followed by its values, each once")
    return reader_options(stated)
