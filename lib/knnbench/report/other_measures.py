"""The results for every classifier and measure that the study lists."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from knnbench.measures.measure import Measure
from knnbench.report import overview, score_tables, study_means
from knnbench.report.conclusions import left_out
from knnbench.report.document import Block, Cell, Collapsible, Table, Text, collapsed
from knnbench.report.study_means import Summary
from knnbench.report.wording import counted, listed
from knnbench.stats.comparison import Comparison
from knnbench.store.results import Results

_FOLD = ["dataset", "method", "repeat", "fold"]
_UNDEFINED = score_tables.number_cell(float("nan"), 0)


class _Scoring(NamedTuple):
    """The results of one classifier by one measure."""

    measure: Measure  # its name includes the classifier
    summary: Summary  # has a column for that measure
    by_target: pd.DataFrame
    is_leading: bool  # whether the report's main sections already show it


def _classifiers(summary: Summary) -> list[dict[str, str]]:
    """Return mappings from methods to classifiers.

    The first gives each method its first classifier. One follows for every other classifier that
    all the methods share.
    """
    own = {method["name"]: method["classifiers"] for method in summary.study["methods"]}
    first = study_means.first_classifiers(summary.study)
    shared = [
        dict.fromkeys(own, name)
        for name in summary.study["classifiers"]
        if all(name in names for names in own.values())
    ]
    return [first, *(each for each in shared if each != first)]


def _scorings(summary: Summary, scores: pd.DataFrame) -> list[_Scoring]:
    scorings = []
    for place, scorer in enumerate(_classifiers(summary), 1):
        scored = study_means.scored_by(scores, scorer)
        sizes = _sizes_and_hits(summary.results.folds, scored, is_first=place == 1)
        for name in summary.study["measures"]:
            measure = summary.task.measures[name]
            if scorer:
                names = "/".join(dict.fromkeys(scorer.values()))
                measure = measure._replace(
                    name=f"{measure.name} with {names}", title=f"{measure.title}, {names}",
                    tag=f"classifier-{place}",
                )  # fmt: skip
            rows = scored[scored["measure"] == name]
            is_mean = rows["target"].isna() if "target" in rows else rows["measure"].notna()
            values = rows.loc[is_mean, [*_FOLD, "value"]].rename(columns={"value": measure.column})
            results = Results(summary.study, sizes.merge(values, on=_FOLD))
            own = Summary(study_means.ranked_only_if_scored(results, measure.column).part())
            is_leading = place == 1 and name == summary.study["measures"][0]
            scorings.append(_Scoring(measure, own, rows[~is_mean], is_leading))
    return scorings


def _sizes_and_hits(folds: pd.DataFrame, scored: pd.DataFrame, is_first: bool) -> pd.DataFrame:
    """Return each fold's sizes and numbers of correct predictions, which the t-test needs."""
    sizes = [*_FOLD, "noise", "train_rows", "test_rows"]
    if is_first:
        return folds.filter([*sizes, "test_accuracy", "class_hits"])
    accuracy = scored.loc[scored["measure"] == "accuracy", [*_FOLD, "value"]]
    return folds[sizes].merge(accuracy.rename(columns={"value": "test_accuracy"}), "left")


def chosen_measures(summary: Summary) -> list[Block]:
    is_default = summary.study["measures"] == list(summary.task.measures)[:1]
    if is_default and len(_classifiers(summary)) == 1:
        return []
    if summary.results.scores is None:
        absent = "This section needs the study's scores.parquet, which is not beside folds.parquet."
        return [Text(absent, "warning")]
    scorings = _scorings(summary, summary.results.scores)
    details = [Collapsible(s.measure.title, [*_details(s)]) for s in scorings if not s.is_leading]
    if len(scorings[0].by_target) and summary.leading != summary.outline.measures[0]:
        details.insert(0, collapsed(_by_target(scorings[0])))
    table = _ranks_table(scorings, summary.methods)
    shown = [table if len(scorings) > 1 else collapsed(table)] if summary.counted_datasets else []
    return [*shown, *details]


def _ranks_table(scorings: list[_Scoring], methods: list[str]) -> Table:
    rows = []
    for measure, summary, *_ in scorings:
        result = summary.compare(measure)
        cells = score_tables.means_with_ranks(result, measure)
        count, means = len(result.scores), [cells.get(each, _UNDEFINED) for each in methods]
        rows.append([Cell(measure.title), Cell(str(count), count), _test(result), *means])
    note = (
        "Each cell shows a method's mean above its mean rank, on the data sets where the measure "
        "is defined for every method. The best mean is bold. The p-value comes from the Friedman "
        "test, or from the Wilcoxon test if there are two methods. It is not adjusted for this "
        f"table's {counted(len(scorings), 'row')}."
    )
    header = ["Measure", "Data sets", "p", *methods]
    return Table("measures", "Means and ranks by each measure", header, rows, note, stacked=True)


def _test(result: Comparison) -> Cell:
    if not result.testable or result.identical == [result.methods]:
        return score_tables.NO_TEST
    p = result.p(*result.methods) if result.default_test == "Wilcoxon" else result.friedman.p
    return score_tables.p_cell(p, result.alpha)


def _details(scoring: _Scoring) -> Iterator[Block]:
    summary, measure = scoring.summary, scoring.measure
    if gaps := summary.compare(measure).left_out:
        line = f"The tests leave out {listed(gaps)}, where a score is undefined."
        yield Text(line, "warning", " ".join(left_out(summary.compare(measure))))
    yield from overview.tests(summary, measure, is_brief=True)
    if measure not in summary.outline.measures:  # the section By data set has those tables
        yield summary.score_table(measure, measure.note)
    if len(scoring.by_target):
        yield Collapsible("By target", [_by_target(scoring)])


def _by_target(scoring: _Scoring) -> Table:
    methods, rows = scoring.summary.methods, []
    for (dataset, target), scores in scoring.by_target.groupby(["dataset", "target"], sort=False):
        means = scores.groupby("method")["value"].agg(lambda each: each.mean(skipna=False))
        cells = score_tables.method_cells(means, methods, scoring.measure)
        rows.append([Cell(dataset), Cell(target), *cells])
    name, title = f"{scoring.measure.slug}-by-target", f"{scoring.measure.title} of each target"
    note = "Means over the folds. The best score in each complete row is bold."
    return Table(name, title, ["Data set", "Target", *methods], rows, note, key_columns=2)
