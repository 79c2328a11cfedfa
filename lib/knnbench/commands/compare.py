"""Test any table of scores."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from knnbench.commands.reading import add_file_arguments, file_options, settings_as_flags, show
from knnbench.core.errors import InputError, about


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scores",
        type=Path,
        help="CSV, xlsx or Parquet: a row for each data set and a column for each method, or the "
        "columns dataset, method and a score",
    )
    parser.add_argument("--lower-is-better", action="store_true", help="as for errors and times")
    parser.add_argument("--alpha", type=float, default=0.05, help="the significance level")
    parser.add_argument("--control", metavar="METHOD", help="the control; by default the first")
    parser.add_argument(
        "--rope",
        type=float,
        metavar="SIZE",
        help="the largest difference that does not matter; by default 1 %% of the median score",
    )
    parser.add_argument("--score", metavar="COLUMN", help="the one to test, in a long table")
    add_file_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")
    parser.add_argument("-o", dest="output", type=Path, help="also write an HTML report")


def run(arguments: Namespace) -> None:
    # These take seconds to import, which --help should not.
    from knnbench.data.readers.scores import read_scores
    from knnbench.report.comparison import as_json, as_text, exports_of, write_comparison
    from knnbench.stats.comparison import compare

    with settings_as_flags(), about(arguments.scores):
        scores = read_scores(arguments.scores, file_options(arguments), arguments.score)
    result = compare(
        scores, arguments.lower_is_better, arguments.alpha, arguments.control, arguments.rope
    )
    if output := arguments.output:
        if output.is_dir():
            raise InputError(f"{output} is a folder; name the report's file, such as report.html")
        source = arguments.scores.resolve()
        if output.resolve() == source or exports_of(output).resolve() in source.parents:
            raise InputError(f"the report would overwrite the scores in {arguments.scores}")
        write_comparison(result, scores, arguments.scores.name, output)
    show(as_json(result) if arguments.json else as_text(result))
