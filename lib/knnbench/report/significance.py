"""The tests of one comparison, as tables."""

from itertools import combinations

import pandas as pd

from knnbench.measures.measure import Measure
from knnbench.report.document import Cell, Table
from knnbench.report.score_tables import number_cell
from knnbench.report.wording import DASH, MINUS, listed, number, p_value
from knnbench.stats.adjust import BERGMANN_HOMMEL_LIMIT
from knnbench.stats.comparison import Comparison

SIGNS = {"+": "+", "-": MINUS, "=": "="}
WORDS = {"+": "better", "-": "worse", "=": "not significant"}
_TONES = {"+": "better", "-": "worse", "=": ""}
_PROCEDURES = {"p": "Unadjusted", "bonferroni_dunn": "Bonferroni-Dunn"}
_MOST_WITH_FIGURES = 12  # methods; a larger matrix fits a page only as signs
_NOT_AVAILABLE = Cell("not available", tone="absent")


def _p_cell(p: float | None, result: Comparison, counts: bool = True) -> Cell:
    if p is None:
        return _NOT_AVAILABLE
    return Cell(p_value(p, result.alpha), float(p), bold=counts and bool(p <= result.alpha))


def _unless_friedman(result: Comparison) -> str:
    if result.friedman_rejects:
        return ""
    return " The Friedman test does not reject, so none of these counts as significant."


def pairwise_matrix(result: Comparison, measure: Measure) -> Table:
    narrow = len(result.methods) > _MOST_WITH_FIGURES

    def cell(method: str, other: str) -> Cell:
        verdict, p = result.verdict(method, other), result.p(method, other)
        record = result.record(method, other)
        asides = [p_value(p, result.alpha), "/".join(map(str, record))]
        more = dict(zip(["p", "wins", "ties", "losses"], [p, *record], strict=True))
        shown = [] if narrow else asides
        return Cell(SIGNS[verdict], WORDS[verdict], shown, more, True, _TONES[verdict])

    order = result.ranking
    rows = [
        [Cell(method), *(Cell("") if other == method else cell(method, other) for other in order)]
        for method in order
    ]
    where = "The CSV file adds" if narrow else "Below are"
    note = (
        f"The row's method is better (+), worse ({MINUS}) or not significantly different (=) at "
        f"{result.alpha:g}. {where} the test's p and the row's wins/ties/losses."
        + (_unless_friedman(result) if result.test == "Nemenyi" else "")
    )
    title, header = f"Every pair by the {result.test} test", ["Method", *result.ranking]
    return Table(f"{measure.slug}-pairs", title, header, rows, note, stacked=True, narrow=narrow)


def default_pairs_table(result: Comparison, measure: Measure) -> Table:
    """What `pairwise_matrix` holds, as a list that fits a terminal."""
    rows = [
        [
            *map(Cell, pair),
            Cell("/".join(map(str, result.record(*pair)))),
            _p_cell(result.p(*pair), result),
            Cell(WORDS[result.verdict(*pair)]),
        ]
        for pair in combinations(result.ranking, 2)
    ]
    header = ["Method", "Against", "Wins/ties/losses", "p", "Verdict"]
    return Table(f"{measure.slug}-pairs", f"Every pair by the {result.test} test", header, rows)


def wilcoxon_matrix(result: Comparison, measure: Measure) -> Table:
    def cell(method: str, other: str) -> Cell:
        plus, minus, p, holm, verdict = result.pairs[method, other]
        asides = [p_value(p, result.alpha), f"Holm {p_value(holm, result.alpha)}"]
        more = {"p": p, "Holm p": holm, "R+": plus, "R-": minus}
        return Cell(SIGNS[verdict], WORDS[verdict], asides, more, True, _TONES[verdict])

    rows = [
        [
            Cell(method),
            *(Cell("") if other == method else cell(method, other) for other in result.ranking),
            *(number_cell(result.count(method, verdicts), 0) for verdicts in ("+=", "+")),
        ]
        for method in result.ranking
    ]
    note = (
        f"Two-sided, with exact p-values. The row's method is better (+), worse ({MINUS}) or not "
        f"significantly different (=) at {result.alpha:g} by the unadjusted p under the sign. "
        "Below that is Holm's adjustment for all pairs. ≥ counts the methods that the row's is "
        "no worse than, and > those that it beats."
    )
    header = ["Method", *result.ranking, "≥", ">"]
    title = "Wilcoxon signed-ranks tests"
    return Table(f"{measure.slug}-wilcoxon", title, header, rows, note, stacked=True)


def omnibus_table(result: Comparison, measure: Measure) -> Table:
    def row(test: str, value: float | None, p: float | None, remark: str, counts: bool) -> list:
        statistic = _NOT_AVAILABLE if value is None else number_cell(value, 3)
        return [Cell(test), statistic, _p_cell(p, result, counts), Cell(remark)]

    friedman, anova = result.friedman, result.anova
    large = friedman.exact_p is None
    rough = "" if large else "An approximation to the exact p"
    approximate = "" if large else "Approximate; on few data sets it can be far off"
    decides = "The Friedman test of the default analysis" if result.test == "Nemenyi" else ""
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
    note = f"Bold: a difference at {result.alpha:g}. No rank statistic is corrected for ties."
    header = ["Test", "Statistic", "p", "Remark"]
    return Table(f"{measure.slug}-omnibus", "Omnibus tests", header, rows, note)


def _rank_test_rows(result: Comparison, tests: pd.DataFrame) -> tuple[list[str], list[list[Cell]]]:
    columns, rejects = list(tests.columns[1:]), result.friedman_rejects
    header = [_PROCEDURES.get(name, name.title().replace("_", "-")) for name in columns]
    rows = [
        [
            *map(Cell, key if isinstance(key, tuple) else [key]),
            number_cell(z, 3),
            *(
                _p_cell(p, result, rejects and name != "p")
                for name, p in zip(columns, p_values, strict=True)
            ),
        ]
        for key, z, *p_values in tests.itertuples()
    ]
    return ["z", *header], rows


def all_pairs_table(result: Comparison, measure: Measure) -> Table:
    header, rows = _rank_test_rows(result, result.rank_tests.sort_values("p", kind="stable"))
    note = (
        "Adjusted p-values for the gaps between Friedman's mean ranks; bold ones are significant "
        f"at {result.alpha:g}. Bergmann-Hommel is computed for up to {BERGMANN_HOMMEL_LIMIT} "
        f"methods.{_unless_friedman(result)}"
    )
    title, header = "All pairs by mean rank", ["Ahead", "Behind", *header]
    return Table(f"{measure.slug}-all-pairs", title, header, rows, note)


def control_table(result: Comparison, measure: Measure) -> Table:
    header, rows = _rank_test_rows(result, result.control_tests.sort_values("p", kind="stable"))
    note = (
        f"Adjusted p-values; bold ones are significant at {result.alpha:g}. z is positive where "
        f"the row's method ranks better than {result.control}.{_unless_friedman(result)}"
    )
    title = f"Each method against {result.control}"
    return Table(f"{measure.slug}-control", title, ["Method", *header], rows, note)


def effect_table(result: Comparison, measure: Measure) -> Table:
    rows = []
    for pair, (median, low, high, *chances) in result.effects.items():
        ends = [
            _NOT_AVAILABLE if end is None else number_cell(end, measure.decimals, "+")
            for end in (low, high)
        ]
        rows.append(
            [
                *map(Cell, pair),
                *(number_cell(count, 0) for count in result.record(*pair)),
                number_cell(median, measure.decimals, "+"),
                *ends,
                *(Cell(number(each), each, bold=each >= 1 - result.alpha) for each in chances),
            ]
        )
    header = [
        "Method", "Against", "Wins", "Ties", "Losses", "Median advantage", "From", "To",
        "P(better)", "P(equivalent)", "P(worse)",
    ]  # fmt: skip
    note = (
        f"An advantage is a difference in {measure.name}, positive in favour of the first method. "
        f"The median's interval has at least {100 * (1 - result.alpha):g} % confidence, unadjusted"
        f"{', which takes more data sets than these' if result.too_few_for_wilcoxon else ''}. "
        "The probabilities are those of the Bayesian signed-rank test, with differences within "
        f"±{result.rope:g} taken as equivalent; from {1 - result.alpha:g} they are bold."
    )
    return Table(f"{measure.slug}-effects", "Size of the differences", header, rows, note)
