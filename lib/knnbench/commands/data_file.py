"""A labelled data file, and how to read it, as a command's arguments."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from knnbench.commands.file_flags import add_file_arguments
from knnbench.core.errors import InputError


def add_data_arguments(parser: ArgumentParser) -> None:
    for flag, meaning in [
        ("--target", "the columns to predict (default: the file's labels, if it marks any)"),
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
        "--labels",
        type=Path,
        metavar="FILE",
        help="a file with a label for each row of an array, or Mulan's XML file of labels",
    )
    parser.add_argument(
        "--label-separator",
        metavar="MARK",
        help="what separates the labels in a target such as rock;pop: any mark, or space",
    )
    add_format_arguments(parser)


def add_format_arguments(parser: ArgumentParser) -> None:
    """Add the file, and the settings that say how to read it but not what its columns are for."""
    parser.add_argument(
        "file",
        type=Path,
        help="text, xlsx, Parquet, ARFF, KEEL, LIBSVM, npy, npz, mat, or a folder of KEEL's folds",
    )
    parser.add_argument(
        "--missing",
        nargs="*",
        action="extend",
        metavar="VALUE",
        help="the values that mean missing, besides an empty cell",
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
        help="the separator of a text file's values: , ; | tab or space",
    )
    add_file_arguments(parser)
    parser.add_argument(
        "--arrays",
        nargs="+",
        metavar="NAME",
        help="the arrays of inputs and labels in an npz or mat file",
    )
    parser.add_argument("--partition", help="which of KEEL's sets of folds, such as 10dobscv")


def source_of(arguments: Namespace) -> tuple[dict[str, Any], list[Path]]:
    from knnbench.plan.data_entries import keel_partition_files, without_label_file

    path, options = arguments.file, _options(arguments)
    if path.is_dir() or arguments.partition:
        kind, paths = "keel-folds", keel_partition_files(path, arguments.partition)
    else:
        kind, paths = "file", [path]
    entry = {"path": path, "labels": arguments.labels} if "labels" in arguments else {}
    entry, declared = without_label_file(entry)
    if entry.get("labels"):
        if kind != "file":
            raise InputError("`--labels` applies only to NumPy and MATLAB files")
        paths.append(arguments.labels)
    return {"format": kind, "options": options | declared}, paths


def _options(arguments: Namespace) -> dict[str, Any]:
    from knnbench.plan.data_entries import reader_options

    stated = {key: value for key, value in vars(arguments).items() if value is not None}
    if "levels" in stated:
        stated["levels"] = {name: values for name, *values in stated["levels"]}
        for name, values in stated["levels"].items():
            if not values or len(set(values)) < len(values):
                raise InputError(f"--levels {name} must be followed by its values, each once")
    return reader_options(stated)
