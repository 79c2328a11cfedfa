"""The parts of a report that suit any task: means, tests, scores by data set and times."""

from knnbench.measures.columns import REDUCTION, SECONDS, TRAIN_ACCURACY
from knnbench.measures.measure import Measure
from knnbench.report.document import Block, Collapsible, collapsed
from knnbench.report.figures.curves import curves, fit_scale, points_of
from knnbench.report.opening import MAX_ON_LEADERBOARD, ranked_table
from knnbench.report.regression_sections import ARRMSE, with_k
from knnbench.report.score_tables import score_cells
from knnbench.report.significance_section import significance_section
from knnbench.report.study_means import Summary
from knnbench.report.t_tests import t_tests_by_dataset
from knnbench.report.wording import listed, listed_briefly


def note_on(summary: Summary, measure: Measure) -> str:
    """Return the sentence that explains a measure in a caption."""
    if measure == TRAIN_ACCURACY:
        folds = summary.results.folds
        if generators := list(folds.loc[folds["selected_rows"].isna(), "method"].unique()):
            note = (
                "Training accuracy is optimistic for methods that generate new rows "
                f"({listed_briefly(generators, 12, 'method')}), because no row can be left out."
            )
            has_others = len(generators) < len(summary.methods)
            return f"{note} For the other methods it is leave-one-out." if has_others else note
    return summary.outline.timing if measure == SECONDS else measure.note


def means(summary: Summary) -> list[Block]:
    measures, result = summary.measures, summary.compare(summary.leading)
    table = summary.means(measures, list(result.scores.index)).loc[result.ranking]
    columns = {each.title: score_cells(table[each.column], each) for each in measures[1:]}
    notes = ["The best value in each column is bold.", *(note_on(summary, m) for m in measures)]
    note = " ".join(filter(None, notes))
    return [ranked_table(result, measures[0], summary.styles, columns, note)] if len(table) else []


def tests(summary: Summary, measure: Measure | None = None, is_brief: bool = False) -> list[Block]:
    """Return the tests of a measure. The default is the leading one, as drawn in the opening."""
    has_diagram = measure is not None or len(summary.methods) > MAX_ON_LEADERBOARD
    measure = measure or summary.leading
    result, within = summary.compare(measure), t_tests_by_dataset(summary, measure)
    return significance_section(result, measure, summary.styles, within, has_diagram, is_brief)


def further_tests(summary: Summary, measure: Measure) -> list[Block]:
    """Return the collapsed tests of a measure that the task always tests, unless it leads."""
    if measure == summary.leading or len(summary.methods) < 2:
        return []
    return [Collapsible(f"Ranking by {measure.name}", tests(summary, measure))]


def by_dataset(summary: Summary) -> list[Block]:
    """Return a table for each measure, collapsed unless it is the leading one."""
    first, *others = (
        with_k(table, summary) if measure == ARRMSE else table
        for measure in dict.fromkeys([summary.leading, *summary.outline.measures])
        for table in [summary.score_table(measure, note_on(summary, measure))]
    )
    return [first, *map(collapsed, others)]


def time(summary: Summary) -> list[Block]:
    """Plot each method's time against the number of training rows."""
    seconds, note = summary.by_dataset("seconds"), summary.outline.timing
    if REDUCTION in summary.outline.measures:
        # A method that removes no rows takes microseconds, which would squash the rest of the plot.
        keeping_all = seconds.columns[summary.by_dataset("reduction").max() == 0]
        if 0 < len(keeping_all) < len(seconds.columns):
            seconds = seconds.drop(columns=keeping_all)
            note += f" Methods that remove no rows are not shown: {listed(keeping_all)}."
    if (seconds := seconds.where(seconds > 0).dropna(how="all")).empty:
        return []
    rows = summary.by_dataset("train_rows").mean(axis=1)
    # The points are not joined, because the data sets differ in more than their size.
    points = {"": points_of(seconds.rename(index=rows), is_joined=False)}
    return [
        curves(
            points, "Training rows", summary.styles, "time-size", "CPU time against data size",
            f"Each point is one method on one data set. {note}", "CPU seconds per fold",
            lambda axes, each: fit_scale(axes.yaxis, each["y"]),
        )
    ]  # fmt: skip
