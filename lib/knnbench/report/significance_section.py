"""The significance tests of one measure. The recommended test is shown, and the rest collapsed."""

from collections.abc import Sequence

from knnbench.measures.measure import Measure
from knnbench.report import significance_tables as tables
from knnbench.report.conclusions import finding, too_few
from knnbench.report.document import Block, Collapsible, Table, Text, collapsed
from knnbench.report.figures.canvas import Styles
from knnbench.report.figures.ranks import cd_diagram, group_diagram
from knnbench.stats.comparison import Comparison
from knnbench.stats.posthoc import indistinct_groups

_MAX_GROUPS_DRAWN = 40


def significance_section(
    result: Comparison, measure: Measure, styles: Styles, within: Sequence[Table] = (),
    has_diagram: bool = True, is_brief: bool = False,
) -> list[Block]:  # fmt: skip
    """Return the blocks. `within` holds tests within data sets. A brief section has fewer tests."""
    blocks: list[Block] = [Text(finding(result, measure.name))]
    if not result.testable:
        return [*blocks, *map(collapsed, within)]
    if has_diagram:
        blocks.append(cd_diagram(result, styles, measure))
    pairs, others = tables.pairwise_matrix(result, measure), list(within)
    if not is_brief:
        makers = [tables.effect_table, tables.omnibus_table]
        makers += [tables.all_pairs_table, tables.control_table] * (len(result.methods) > 2)
        others[:0] = [make(result, measure) for make in makers]
    closed = [_wilcoxon(result, measure, styles, is_brief), *map(collapsed, others)]
    blocks.append(collapsed(pairs) if pairs.narrow else pairs)
    return [*blocks, Collapsible("Other tests", closed)]


def _wilcoxon(result: Comparison, measure: Measure, styles: Styles, is_brief: bool) -> Collapsible:
    table = tables.wilcoxon_matrix(result, measure)
    blocks: list[Block] = [table]
    if result.too_few_for_wilcoxon_holm:
        adjusted = (
            f"With {len(result.scores)} data sets and {len(result.methods)} methods, no pair can "
            f"be significant at {result.alpha:g} after Holm's adjustment."
        )
        blocks.insert(0, Text(" ".join(too_few(result)) or adjusted, "warning"))
    elif len(result.methods) > 2 and not is_brief:
        groups = indistinct_groups(result.ranking, result.wilcoxon_holm_wins)
        if 0 < len(groups) <= _MAX_GROUPS_DRAWN:
            blocks.append(group_diagram(result, groups, styles, measure))
    return Collapsible(table.title, blocks)


def describe_tests(result: Comparison) -> str:
    """Describe the tests for the methods paragraph."""
    if not result.testable:
        return "No test across data sets was run."
    default = (
        "the two-sided Wilcoxon signed-ranks test, with an exact p-value and with zero differences "
        "split between the rank sums"
    )
    if result.default_test == "Nemenyi":
        form = "Iman and Davenport's F" if result.friedman.exact_p is None else "exact p-value"
        default = (
            f"the Friedman test ({form}, without a correction for ties) and, if that was "
            "significant, the Nemenyi test of all pairs"
        )
    return (
        f"The methods were compared over {len(result.scores)} data sets at a significance level "
        f"of {result.alpha:g} with {default} (Demšar, 2006)."
    )
