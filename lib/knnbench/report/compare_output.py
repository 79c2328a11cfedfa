"""The output of `knnbench compare`, as text, as JSON and as a page."""

import json
import math
import textwrap
from importlib import metadata
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from knnbench.measures.measure import Measure
from knnbench.report import significance_tables
from knnbench.report.bibliography import bibliography, keys_of_tests, references
from knnbench.report.compare_input import CompareInput
from knnbench.report.conclusions import finding, left_out, rank_against_mean
from knnbench.report.document import Document, Section, Table, Text, collapsed, warning
from knnbench.report.export import write_document
from knnbench.report.score_tables import score_table
from knnbench.report.wording import decimals_for, listed, listed_briefly
from knnbench.stats.comparison import Comparison


def _measure(result: Comparison, scores: pd.DataFrame, name: str) -> Measure:
    """Describe the score, with enough decimals to show small values and tell methods apart."""
    sizes, spreads = scores.abs().max(axis=1), scores.max(axis=1) - scores.min(axis=1)
    spreads = spreads[spreads > 1e-9 * sizes]  # smaller spreads are rounding errors
    decimals = decimals_for(sizes[sizes > 0].min())
    if len(spreads):
        decimals = max(decimals, decimals_for(spreads.median(), digits=2))
    title = name if name[1:2].isupper() else name[0].upper() + name[1:]
    return Measure("score", name, title, decimals, result.lower_is_better)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False)  # never split a flag


def as_text(result: Comparison, compare_input: CompareInput) -> str:
    parts = ["\n".join(map(_wrapped, compare_input.sentences()))]
    parts += map(_wrapped, [finding(result, compare_input.measure), *left_out(result)])
    if result.testable:
        measure = _measure(result, result.scores, compare_input.measure)
        if sentences := rank_against_mean(result, measure):
            parts.append(_wrapped(" ".join(sentences)))
        ranks = [f"{result.mean_ranks[method]:7.3f}  {method}" for method in result.ranking]
        parts.append("\n".join(["Mean ranks (1 is best)", *ranks]))
        parts.append(_aligned(significance_tables.default_pairs_table(result, measure)))
        parts.append("For the other tests and the diagram, add -o report.html or --json.")
    return "\n\n".join(parts)


def _aligned(table: Table) -> str:
    """Format a table as plain text with aligned columns."""
    lines = [list(table.header), *([cell.text for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = [">" if table.alignment(place) == "number" else "<" for place in range(len(widths))]
    template = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return "\n".join([table.title, *(template.format(*line).rstrip() for line in lines)])


def as_json(result: Comparison, compare_input: CompareInput) -> str:
    """Return the comparison as JSON. The keys are the same if the table is too small to test."""
    content: dict[str, Any] = {
        "read": compare_input.as_dict(),
        "finding": finding(result, compare_input.measure),
        "alpha": result.alpha,
        "lower_is_better": result.lower_is_better,
        "datasets": list(result.scores.index),
        "left_out": result.left_out,
        "mean_ranks": result.mean_ranks,
    }
    untested: dict[str, Any] = {
        "default": {"test": None, "significant": [], "groups": []},
        "friedman": dict.fromkeys(["chi2", "chi2_p", "f", "f_p", "exact_p", "p"]),
        "nemenyi": {"cd": None},
        **dict.fromkeys(["aligned_ranks", "quade", "anova", "control", "rope"]),
        **{key: [] for key in ("all_pairs", "wilcoxon", "effects")},
    }
    content |= _tests(result) if result.testable else untested
    return json.dumps(content, indent=2, allow_nan=False)


def _tests(result: Comparison) -> dict[str, Any]:
    friedman, wins = result.friedman._asdict() | {"p": result.friedman.p}, result.wins
    return {
        "default": {"test": result.default_test, "significant": wins, "groups": result.groups},
        # F is infinite if all data sets rank the methods identically, and JSON has no infinity.
        "friedman": {key: None if value == math.inf else value for key, value in friedman.items()},
        "nemenyi": {"cd": result.critical_difference},
        "aligned_ranks": result.aligned_ranks._asdict(),
        "quade": result.quade._asdict(),
        "anova": result.anova._asdict() | {"valid": result.anova.valid},
        "control": {
            "method": result.control,
            "tests": result.control_tests.reset_index().to_dict("records"),
        },
        "rope": result.rope,
        "all_pairs": result.rank_tests.reset_index().to_dict("records"),
        "wilcoxon": [
            {"method": first, "other": second, **result.pairs[first, second]._asdict()}
            for first, second in combinations(result.ranking, 2)
        ],
        "effects": [
            {"method": pair[0], "other": pair[1], **effect._asdict()}
            | dict(zip(["wins", "ties", "losses"], result.wins_ties_losses(*pair), strict=True))
            for pair, effect in result.effects.items()
        ],
    }


def exports_folder(output: Path) -> Path:
    """Return the folder for the page's exported tables and figures.

    It is named after the page, because a folder called `figures` might belong to the user.
    """
    return output.with_name(f"{output.stem}-exports")


def write_comparison(
    result: Comparison, compare_input: CompareInput, name: str, command: str, output: Path
) -> None:
    """Write the HTML report. `name` is the input file's name, and `command` repeats the report."""
    # These modules import matplotlib, which would slow down the text and JSON output.
    from knnbench.report.figures.canvas import method_styles
    from knnbench.report.opening import MAX_ON_LEADERBOARD, Standing, opening, ranked_table
    from knnbench.report.rerun_instructions import how_to_install
    from knnbench.report.significance_section import describe_tests, significance_section
    from knnbench.run.provenance import installed_from

    scores = compare_input.table.scores  # includes the data sets that the comparison leaves out
    measure = _measure(result, scores, compare_input.measure)
    bibtex = bibliography(keys_of_tests(result), metadata.version("knnbench"))
    missing = {(row, method) for row, methods in result.left_out.items() for method in methods}
    versions = [f"{each} {metadata.version(each)}" for each in ("knnbench", "scipy", "statsmodels")]
    styles = method_styles(result.methods)
    first_screen = opening(Standing(result, measure), styles, len(scores))
    if gaps := left_out(result):
        line = f"Means and tests leave out {listed_briefly(result.left_out, 3, 'data set')}."
        first_screen.append(Text(line, "warning", " ".join(gaps)))
    first_screen += warning(*compare_input.warning)
    first_screen += [Text(sentence, "warning") for sentence in compare_input.choices()]
    first_screen.append(Text(compare_input.direction.sentence, "note"))
    is_long = len(result.methods) > MAX_ON_LEADERBOARD
    means = [ranked_table(result, measure, styles, {}, "")] if len(result.scores) else []
    methods = [
        Text(" ".join(compare_input.sentences())),
        Text(f"{describe_tests(result)} The software was {listed(versions)}."),
    ]
    repeating = [
        Text(how_to_install(metadata.version("knnbench"), installed_from())),
        Text(f"To reproduce these tables, run this command in the folder that holds {name}:"),
        Text(command, "code"),
    ]
    sections = [
        Section("Tests", significance_section(result, measure, styles, has_diagram=is_long)),
        Section("Scores", [score_table(scores, measure, "", missing), *map(collapsed, means)]),
        Section("Methods", methods),
        Section("Repeating and citing", [*repeating, references(bibtex)]),
    ]
    write_document(Document(name, first_screen, sections), output, exports_folder(output))
