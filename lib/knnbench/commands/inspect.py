"""Show how a study would read a data file."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from knnbench.commands.reading import add_file_arguments, settings_as_flags, show, with_flags
from knnbench.core.errors import InputError, about


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        help="text, xlsx, Parquet, ARFF, KEEL, LIBSVM, npy, npz, mat, or a folder of KEEL's folds",
    )
    parser.add_argument(
        "--task",
        help="as in a config; by default selection, or multi-target for several targets",
    )
    for flag, meaning in [
        ("--target", "by default what the file marks as such, or the last column"),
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
    parser.add_argument(
        "--header",
        action=BooleanOptionalAction,
        help="whether the first row names the columns; if not, they are c1, c2, ...",
    )
    parser.add_argument(
        "--separator",
        choices=[",", ";", "|", "tab", "space"],
        metavar="MARK",
        help="what parts a text file's values: , ; | tab or space",
    )
    add_file_arguments(parser)
    parser.add_argument(
        "--arrays", nargs="+", metavar="NAME", help="in an npz or mat file: the inputs, the labels"
    )
    parser.add_argument("--labels", type=Path, metavar="FILE", help="the labels of an array's rows")
    parser.add_argument("--partition", help="which of KEEL's sets of folds, such as 10dobscv")
    for role in ("fold", "group", "time"):
        parser.add_argument(f"--{role}-column", metavar="COLUMN", help=f"gives each row's {role}")


def run(arguments: Namespace) -> None:
    # These take a second to import, which --help should not.
    from knnbench.data.overview import copies_warning, describe_reading
    from knnbench.data.tabulate import NotClasses, tabulate
    from knnbench.data.user_files import read_own
    from knnbench.plan.user_data import keel_partition_files
    from knnbench.tasks.common.lookup import find_task

    path, options = arguments.file, _options(arguments)
    with settings_as_flags():
        if path.is_dir() or arguments.partition:
            kind, paths = "keel-folds", keel_partition_files(path, arguments.partition)
        else:
            kind, paths = "file", [path]
        if arguments.labels:
            if kind != "file":
                raise InputError("`labels` is for NumPy and MATLAB files, and this is not one")
            paths.append(arguments.labels)
        source = {"format": kind, "options": options}
        task = arguments.task or (
            "multi-target" if len(arguments.target or []) > 1 else "selection"
        )
        has_classes = find_task(task).has_classes
        frame, options, warnings = read_own(has_classes, source, paths, guess_target=True)
        if not arguments.task and len(options["target"]) > 1:  # as the file declares
            task, has_classes = "multi-target", False
        show(describe_reading(frame, task, has_classes, options))
        if not arguments.target:
            show("\nNo --target was given, so the default was taken.")
        for warning in warnings:
            show(f"\nWarning: {with_flags(warning)}")
        with about(path):
            try:
                if copies := copies_warning(tabulate(frame, has_classes, options)):
                    show(f"\nWarning: {with_flags(copies)}")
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
