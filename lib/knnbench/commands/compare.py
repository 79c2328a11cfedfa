"""Test any table of scores."""

import gc
import shlex
from argparse import Action, ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knnbench.commands.file_flags import add_file_arguments, file_options, settings_as_flags, show
from knnbench.core.errors import InputError, about

if TYPE_CHECKING:
    from knnbench.report.compare_input import CompareInput


class _StoreOnce(Action):
    """Refuse a second value for a flag that takes one, which would replace the first."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, values: Any, option_string: Any = None
    ) -> None:
        earlier = getattr(namespace, self.dest)
        if earlier is not self.default and earlier != values:
            raise ArgumentError(self, f"takes one value, but got {earlier} and {values}")
        setattr(namespace, self.dest, values)


def add_arguments(parser: ArgumentParser) -> None:
    parser.register("action", None, _StoreOnce)
    parser.add_argument(
        "scores",
        type=Path,
        help="CSV, xlsx, Parquet, ARFF, Markdown or LaTeX: a row for each data set and a column "
        "for each method, or the columns dataset, method and a score",
    )
    direction = parser.add_mutually_exclusive_group()
    for word, examples in [("lower", "errors and times"), ("higher", "accuracy")]:
        direction.add_argument(
            f"--{word}-is-better", dest="lower_is_better", action="store_const",
            const=word == "lower", help=f"as for {examples}; a known measure needs neither flag",
        )  # fmt: skip
    parser.add_argument("--alpha", type=float, default=0.05, help="the significance level")
    parser.add_argument(
        "--control",
        metavar="METHOD",
        help="the method to compare the others with; by default the first",
    )
    parser.add_argument(
        "--rope",
        type=float,
        metavar="SIZE",
        help="the largest difference that does not matter; by default 1 %% of the median score",
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")
    parser.add_argument("-o", dest="output", type=Path, help="also write an HTML report")
    add_file_arguments(parser)
    _add_choices(parser)


def _add_choices(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how to read an ambiguous table").add_argument

    def add_repeatable(name: str, metavar: str, text: str) -> None:
        add(name, metavar=metavar, action="append", default=[], help=f"{text}; can be repeated")

    add("--score", metavar="NAME", help="the column or measure to test, if there are several")
    add(
        "--where", metavar="COLUMN=VALUE", type=_condition, action="append", default=[],
        help="only these rows, as in noise=0.1 or classifier=3nn; can be repeated",
    )  # fmt: skip
    add("--rows", choices=["datasets", "methods", "folds"], help="what the rows are")
    add_repeatable("--dataset-column", "COLUMN", "a column that names the data sets")
    add_repeatable("--method-column", "COLUMN", "a column that names the methods or their settings")
    add_repeatable("--fold-column", "COLUMN", "a column of folds or repeats to average over")
    add("--no-names", action="store_true", help="no column names the data sets")
    add_repeatable("--ignore", "NAME", "a row or a column to leave out")
    add_repeatable("--keep", "NAME", "a row or a column to include that would be left out")
    add_repeatable("--missing", "TEXT", "a cell that means no score, such as OOM")
    add(
        "--unmarked",
        choices=["percent", "fractions"],
        help="the unit of a number such as 0.9 in a table that also has 90%%",
    )
    add(
        "--table",
        type=int,
        metavar="NUMBER",
        help="which table of a Markdown or LaTeX file to read",
    )


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} must be COLUMN=VALUE, as in noise=0.1")
    return column, value


@contextmanager
def _without_collecting_garbage() -> Iterator[None]:
    """Pause garbage collection, which spends a long time scanning the cells of large tables."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def run(arguments: Namespace) -> None:
    with settings_as_flags(), about(arguments.scores):
        compare_input = _read(arguments)
    # These take seconds to import, which should not delay --help or an error in the table.
    from knnbench.report.compare_output import as_json, as_text, exports_folder, write_comparison
    from knnbench.stats.comparison import compare

    scores, lower_is_better = compare_input.table.scores, compare_input.direction.lower_is_better
    result = compare(scores, lower_is_better, arguments.alpha, arguments.control, arguments.rope)
    if output := arguments.output:
        if output.is_dir():
            raise InputError(f"{output} is a folder; name the report's file, such as report.html")
        source = arguments.scores.resolve()
        if output.resolve() == source or exports_folder(output).resolve() in source.parents:
            raise InputError(f"the report would overwrite the scores in {arguments.scores}")
        with _without_collecting_garbage():
            write_comparison(
                result, compare_input, arguments.scores.name, _command(arguments), output
            )
    show(as_json(result, compare_input) if arguments.json else as_text(result, compare_input))


def _command(arguments: Namespace) -> str:
    """Return the command that repeats the report, without this machine's folders."""
    parser = ArgumentParser()
    add_arguments(parser)
    name = arguments.scores.name
    words = ["knnbench", "compare", f"./{name}" if name.startswith("-") else name]
    for key, default in vars(parser.parse_args(["scores"])).items():
        flag, value = f"--{key.replace('_', '-')}", getattr(arguments, key)
        if key in ("scores", "output", "json") or value == default:
            continue
        if isinstance(value, bool):
            words.append(flag if value else "--higher-is-better")
        else:
            values = value if isinstance(value, list) else [value]
            words += [f"{flag}={'='.join(each) if key == 'where' else each}" for each in values]
    return shlex.join([*words, "-o", "report.html"])


def _read(arguments: Namespace) -> "CompareInput":
    from knnbench.commands.direction import direction_of
    from knnbench.report.compare_input import CompareInput
    from knnbench.report.conclusions import shared_rows
    from knnbench.scores import Choices, read_score_table
    from knnbench.scores.noise_levels import reject_levels_as_datasets
    from knnbench.scores.study_files import stored_datasets

    stated = {each.name: getattr(arguments, each.name) for each in fields(Choices)}
    stated["where"] = dict(arguments.where)
    if len(stated["where"]) < len(arguments.where):
        raise InputError("--where takes one value for each column")
    choices = Choices(**stated)
    table = read_score_table(arguments.scores, file_options(arguments), choices)
    reject_levels_as_datasets(list(table.scores.index), choices)
    warning = shared_rows(stored_datasets(arguments.scores), list(table.scores.index))
    direction = direction_of(table, arguments.scores, arguments.lower_is_better)
    return CompareInput(table, direction, warning)
