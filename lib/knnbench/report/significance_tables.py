"""Tables of the significance tests of one comparison."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations, repeat

import pandas as pd

from knnbench.measures.measure import Measure
from knnbench.report.document import Cell, Table
from knnbench.report.score_tables import number_cell, p_cell
from knnbench.report.wording import DASH, MINUS, decimals_apart, listed, number, p_value
from knnbench.stats.adjust import BERGMANN_HOMMEL_LIMIT
from knnbench.stats.comparison import Comparison

SIGNS = {"+": "+", "-": MINUS, "=": "="}
WORDS = {"+": "better", "-": "worse", "=": "not significant"}
_TONES = {"+": "better", "-": "worse", "=": ""}
_PROCEDURES = {"p": "Unadjusted", "bonferroni_dunn": "Bonferroni-Dunn"}
_MAX_WITH_NUMBERS = 12  # methods; a larger matrix fits a page only if it shows just the signs
_NOT_AVAILABLE = Cell("not available", tone="absent")


def _p_cell(p: float | None, result: Comparison, may_be_bold: bool = True) -> Cell:
    return _NOT_AVAILABLE if p is None else p_cell(p, result.alpha, may_be_bold)


def _unless_friedman(result: Comparison) -> str:
    if result.friedman_rejects:
        return ""
    return " The Friedman test is not significant, so no pair is reported as different."


def _matrix(
    result: Comparison, measure: Measure, name: str, test: str, cell: Callable[[str, str], Cell]
) -> Table:
    """Return a table of every method against every other. With many methods, show only signs."""
    order, narrow = result.ranking, len(result.methods) > _MAX_WITH_NUMBERS

    def shown(method: str, other: str) -> Cell:
        if method == other:
            return Cell("")
        full = cell(method, other)
        return replace(full, small_print=(), bold=False) if narrow else full

    rows = [[Cell(method), *(shown(method, other) for other in order)] for method in order]
    note = (
        f"The method in the row is significantly better (+), significantly worse ({MINUS}) or not "
        f"significantly different (=) at {result.alpha:g}."
    )
    title, header = f"Every pair by {test}: {measure.name}", ["Method", *order]
    return Table(f"{measure.slug}-{name}", title, header, rows, note, not narrow, narrow)


def _sign(verdict: str, small_print: list[str], more: dict[str, float | str]) -> Cell:
    return Cell(SIGNS[verdict], WORDS[verdict], small_print, more, True, _TONES[verdict])


def pairwise_matrix(result: Comparison, measure: Measure) -> Table:
    def cell(method: str, other: str) -> Cell:
        p, record = result.p(method, other), result.wins_ties_losses(method, other)
        small_print = [p_value(p, result.alpha), "/".join(map(str, record))]
        more = zip(["p", "wins", "ties", "losses"], [p, *record], strict=True)
        return _sign(result.verdict(method, other), small_print, dict(more))

    table = _matrix(result, measure, "pairs", f"the {result.default_test} test", cell)
    note = "" if table.narrow else " Below each sign are the p-value and the wins/ties/losses."
    note += _unless_friedman(result) if result.default_test == "Nemenyi" else ""
    return replace(table, note=table.note + note)


def default_pairs_table(result: Comparison, measure: Measure) -> Table:
    """Return the content of `pairwise_matrix` as a list that fits a terminal."""
    rows = []
    for pair in combinations(result.ranking, 2):
        record, verdict = "/".join(map(str, result.wins_ties_losses(*pair))), result.verdict(*pair)
        p = _p_cell(result.p(*pair), result)
        rows.append([*map(Cell, pair), Cell(record), p, Cell(WORDS[verdict])])
    header = ["Method", "Against", "Wins/ties/losses", "p", "Verdict"]
    title = f"Every pair by the {result.default_test} test: {measure.name}"
    return Table(f"{measure.slug}-pairs", title, header, rows, key_columns=2)


def wilcoxon_matrix(result: Comparison, measure: Measure) -> Table:
    def cell(method: str, other: str) -> Cell:
        pair = result.pairs[method, other]
        small_print = [p_value(pair.holm_p, result.alpha), f"({p_value(pair.p, result.alpha)})"]
        more = {"p": pair.p, "Holm p": pair.holm_p, "R+": pair.r_plus, "R-": pair.r_minus}
        return _sign(pair.holm_verdict, small_print, {**more, "unadjusted": WORDS[pair.verdict]})

    table = _matrix(result, measure, "wilcoxon", "Wilcoxon's test with Holm's adjustment", cell)
    rows = [
        [*row, *(number_cell(result.count(method, each, holm=True), 0) for each in ("+=", "+"))]
        for method, row in zip(result.ranking, table.rows, strict=True)
    ]
    below = " Below each sign is that p-value, with the unadjusted one in parentheses."
    note = (
        f"{table.note} The signs use the exact two-sided p-value after Holm's adjustment for all "
        f"pairs.{'' if table.narrow else below} Column > counts a row's + signs, "
        "and column ≥ counts its + and = signs."
    )
    return replace(table, header=[*table.header, "≥", ">"], rows=rows, note=note)


def omnibus_table(result: Comparison, measure: Measure) -> Table:
    def row(test: str, value: float | None, p: float | None, remark: str, valid: bool) -> list:
        statistic = _NOT_AVAILABLE if value is None else number_cell(value, 3)
        return [Cell(test), statistic, _p_cell(p, result, valid), Cell(remark)]

    friedman, anova = result.friedman, result.anova
    large = friedman.exact_p is None
    rough = "" if large else "An approximation to the exact p"
    approximate = "" if large else "Approximate; on few data sets it can be far off"
    decides = (
        "The Friedman test of the default analysis" if result.default_test == "Nemenyi" else ""
    )
    validity = "Valid: both checks pass" if anova.valid else "Not valid: "
    validity += "" if anova.valid else listed(anova.objections)
    rows = [] if large else [row("Friedman, exact", friedman.chi2, friedman.p, decides, True)]
    rows += [
        row("Iman-Davenport F", friedman.f, friedman.f_p, rough or decides, large),
        row("Friedman χ²", friedman.chi2, friedman.chi2_p, rough, large),
        row("Aligned ranks T", *result.aligned_ranks, approximate, True),
        row("Quade F", *result.quade, approximate, True),
        row("Repeated-measures ANOVA F", anova.f, anova.p, validity, anova.valid),
    ]
    for check, p in [
        (f"Normality of residuals (Shapiro{DASH}Wilk)", anova.normality_p),
        ("Sphericity (Mauchly)", anova.sphericity_p),
    ]:
        remark = "" if p is None else f"ANOVA's check {'fails' if p <= result.alpha else 'passes'}"
        rows.append([Cell(check), Cell(""), _p_cell(p, result, False), Cell(remark)])
    note = (
        f"Bold p-values show a significant difference at {result.alpha:g}. The rank statistics are "
        "not corrected for ties."
    )
    header = ["Test", "Statistic", "p", "Remark"]
    return Table(f"{measure.slug}-omnibus", f"Omnibus tests: {measure.name}", header, rows, note)


def _rank_tests(
    result: Comparison, tests: pd.DataFrame, keys: list[str], name: str, title: str, note: str
) -> Table:
    columns, rows = list(tests.columns[1:]), []
    may_be_bold = [result.friedman_rejects and column != "p" for column in columns]
    for key, z, *p_values in tests.sort_values("p", kind="stable").itertuples():
        cells = map(_p_cell, p_values, repeat(result), may_be_bold)
        rows.append([*map(Cell, key if len(keys) > 1 else [key]), number_cell(z, 3), *cells])
    header = [*keys, "z", *(_PROCEDURES.get(c, c.title().replace("_", "-")) for c in columns)]
    note = (
        "Adjusted p-values for the differences between Friedman's mean ranks. Those significant "
        f"at {result.alpha:g} are bold. {note}{_unless_friedman(result)}"
    )
    return Table(name, title, header, rows, note, key_columns=len(keys))


def all_pairs_table(result: Comparison, measure: Measure) -> Table:
    name, title = f"{measure.slug}-all-pairs", f"All pairs by post-hoc tests: {measure.name}"
    note = f"Bergmann-Hommel is computed for up to {BERGMANN_HOMMEL_LIMIT} methods."
    return _rank_tests(result, result.rank_tests, ["Ahead", "Behind"], name, title, note)


def control_table(result: Comparison, measure: Measure) -> Table:
    name, title = f"{measure.slug}-control", f"Each method against {result.control}: {measure.name}"
    note = f"z is positive if the method ranks better than {result.control}."
    return _rank_tests(result, result.control_tests, ["Method"], name, title, note)


def _probability_cell(probability: float, threshold: float) -> Cell:
    decimals = decimals_apart(probability, [threshold]) if probability < threshold else 2
    return Cell(number(probability, decimals), probability, bold=probability >= threshold)


def effect_table(result: Comparison, measure: Measure) -> Table:
    rows = []
    for pair, (median, low, high, *probabilities) in result.effects.items():
        row = [*map(Cell, pair), *(number_cell(n, 0) for n in result.wins_ties_losses(*pair))]
        for size in (median, low, high):
            row.append(_NOT_AVAILABLE if size is None else number_cell(size, measure.decimals, "+"))
        rows.append(row + [_probability_cell(each, 1 - result.alpha) for each in probabilities])
    header = [
        "Method", "Against", "Wins", "Ties", "Losses", "Median advantage", "From", "To",
        "P(better)", "P(equivalent)", "P(worse)",
    ]  # fmt: skip
    too_few = " It needs more data sets than these." if result.too_few_for_wilcoxon else ""
    note = (
        f"An advantage is the difference in {measure.name}, and is positive if the first method is "
        "better. From and To give an unadjusted confidence interval of at least "
        f"{100 * (1 - result.alpha):g} % for its median.{too_few} The probabilities come from the "
        f"Bayesian signed-rank test, which treats differences within ±{result.rope:g} as "
        f"equivalent. Probabilities of at least {1 - result.alpha:g} are bold."
    )
    title = f"Size of the differences in {measure.name}, and the Bayesian signed-rank test"
    return Table(f"{measure.slug}-effects", title, header, rows, note, key_columns=2)
