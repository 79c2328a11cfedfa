"""Aggregate a study's folds into tables of data sets by methods."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from knnbench.measures.classification import geometric_mean
from knnbench.measures.columns import REDUCTION
from knnbench.measures.measure import Measure
from knnbench.report.document import Table
from knnbench.report.figures.canvas import method_styles
from knnbench.report.score_tables import score_table
from knnbench.stats.comparison import Comparison, compare
from knnbench.store.results import Results
from knnbench.tasks.common.lookup import find_task
from knnbench.tasks.common.task import Task


class Summary:
    """A study's results at one noise level, as tables of data sets by methods.

    `runs` maps each (data set, method) to its folds. `counted_datasets` are the data sets that
    enter means and tests: every method has finished on them, and they do not repeat the rows of an
    earlier data set. `outline` holds the task's measures, sentences and sections for a report.
    """

    def __init__(self, results: Results) -> None:
        self.results, self.study = results, results.study
        self.task = find_task(self.study["task"])
        self.outline = self.task.report
        self.noun = self.task.target_kind.output  # such as "class" or "label"
        self._comparisons: dict[tuple[Measure, tuple[str, ...]], Comparison] = {}
        self.alpha: float = self.study["alpha"]
        self.datasets = {dataset["name"]: dataset for dataset in self.study["datasets"]}
        self.methods = [method["name"] for method in self.study["methods"]]
        self.styles = method_styles(self.methods)
        # Sort the folds, so that those of two methods can be paired by position.
        by_run = results.folds.sort_values(["repeat", "fold"]).groupby(["dataset", "method"])
        self.runs: dict[tuple[str, str], pd.DataFrame] = dict(iter(by_run))
        self.missing = [run for run in product(self.datasets, self.methods) if run not in self.runs]
        self.duplicates = _duplicates(self.study["datasets"])
        left_out = {dataset for dataset, _ in self.missing} | self.duplicates.keys()
        self.counted_datasets = [dataset for dataset in self.datasets if dataset not in left_out]

    @cached_property
    def configured_measures(self) -> list[Measure]:
        """The measures in the study's config, in order, except those that have no results."""
        measures = (measure_named(self.task, name) for name in self.study["measures"])
        return [measure for measure in measures if measure.column in self.results.folds]

    @cached_property
    def measures(self) -> list[Measure]:
        """The study's own measures, followed by those that its task always reports."""
        return list(dict.fromkeys([*self.configured_measures, *self.outline.measures]))

    @property
    def leading(self) -> Measure:
        """The measure that the report ranks by: the first of `measures`."""
        return self.measures[0]

    def runs_on(self, dataset: str) -> dict[str, pd.DataFrame]:
        """Return the folds of each method that has finished on the data set."""
        return {m: self.runs[dataset, m] for m in self.methods if (dataset, m) in self.runs}

    def table(self, aggregate: Callable[[pd.DataFrame], float]) -> pd.DataFrame:
        """Aggregate each run's folds into a table of data sets by methods. A missing run is NaN."""
        table = pd.DataFrame(np.nan, list(self.datasets), self.methods)
        for (dataset, method), folds in self.runs.items():
            table.loc[dataset, method] = aggregate(folds)
        return table

    def by_dataset(self, column: str) -> pd.DataFrame:
        """Return each run's mean over its folds. The mean is NaN if any fold's value is."""
        return self.table(lambda folds: folds[column].mean(skipna=False))

    def means(self, measures: Sequence[Measure], datasets: Sequence[str]) -> pd.DataFrame:
        """Return the means over `datasets`, as a table of methods by measures."""
        tables = {each.column: self.by_dataset(each.column).loc[datasets] for each in measures}
        return pd.DataFrame({column: table.mean(skipna=False) for column, table in tables.items()})

    def compare(self, measure: Measure, methods: Sequence[str] | None = None) -> Comparison:
        """Return the statistical tests of a measure, on the counted data sets."""
        key = measure, tuple(methods or self.methods)
        if key not in self._comparisons:
            scores = self.by_dataset(measure.column).loc[self.counted_datasets, list(key[1])]
            result = compare(scores, measure.lower_is_better, self.alpha, rope=measure.rope)
            self._comparisons[key] = result
        return self._comparisons[key]

    def score_table(self, measure: Measure, note: str = "") -> Table:
        deviations = self.table(lambda folds: folds[measure.column].std(skipna=False))
        note = f"Cells show the mean ± standard deviation over the folds. {note}".strip()
        means = self.by_dataset(measure.column)
        return score_table(means, measure, note, self.missing, deviations, self.counted_datasets)


def mean_curve(curves: pd.Series) -> np.ndarray | None:
    """Average a column of lists up to the length of the shortest. Return None if one is missing."""
    if curves.isna().any():
        return None
    length = min(map(len, curves))
    return np.mean([np.array(list(curve[:length]), float) for curve in curves], axis=0)


def _duplicates(datasets: list[dict[str, Any]]) -> dict[str, str]:
    """Map each data set entry that has the same rows as an earlier entry to that entry's name."""
    first: dict[str, str] = {}
    samples = {each["name"]: each.get("sample", each["table"]) for each in datasets}
    names = {name: first.setdefault(sample, name) for name, sample in samples.items()}
    return {name: earlier for name, earlier in names.items() if name != earlier}


def measure_named(task: Task, name: str) -> Measure:
    """Look up a measure by its name in a config.

    A task's default measure is stored under another name, such as test_accuracy for accuracy.
    """
    if name == next(iter(task.measures)):
        return task.report.measures[0]
    return {**{each.column: each for each in task.report.measures}, **task.measures}[name]


def with_chosen_measures(results: Results) -> Results:
    """Add a column to the folds for each configured measure that does not have one.

    The values are taken from the stored scores. If there are none, G-mean and RMSE are computed
    from other columns.
    """
    task, folds = find_task(results.study["task"]), results.folds
    for name in results.study["measures"]:
        if measure_named(task, name).column in folds:
            continue
        if results.scores is not None:
            folds = folds.assign(**{name: _by_first_classifier(results, name)})
        elif name == "gmean":
            folds = folds.assign(gmean=list(map(_gmean, folds.class_hits, folds.class_test_rows)))
        elif name == "rmse":
            folds = folds.assign(rmse=(folds.sse / folds.test_rows).map(lambda e: np.mean(e**0.5)))
    return replace(results, folds=folds)


def ranked_only_if_scored(results: Results, column: str) -> Results:
    """Take out of the ranking any method that a measure does not apply to.

    A classifier without probabilities never has a log loss, and would leave no data set to rank the
    others on. Where a study chooses the classifiers, an undefined score is a method's result.
    """
    has_values = results.folds.groupby("method")[column].count() > 0
    ranked = [each["name"] for each in results.study["methods"] if each.get("ranked", True)]
    if results.study["classifiers"] or not has_values.filter(ranked).any():
        return results
    methods = [
        each if has_values.get(each["name"], True) else each | {"ranked": False}
        for each in results.study["methods"]
    ]
    return replace(results, study=results.study | {"methods": methods})


def first_classifiers(study: dict[str, Any]) -> dict[str, str]:
    """Map each method to its first classifier. The result is empty for a regression study."""
    return {m["name"]: m["classifiers"][0] for m in study["methods"] if m["classifiers"]}


def scored_by(scores: pd.DataFrame, classifiers: dict[str, str]) -> pd.DataFrame:
    """Keep the scores that each method got from its classifier in `classifiers`."""
    if not classifiers:
        return scores
    return scores[scores["classifier"] == scores["method"].map(classifiers)]


def _by_first_classifier(results: Results, name: str) -> np.ndarray:
    """Return a measure's value in each fold, as scored by the method's first classifier."""
    assert results.scores is not None
    scores = results.scores[results.scores["measure"] == name]
    scores = scored_by(scores, first_classifiers(results.study))
    if "target" in scores:
        scores = scores[scores["target"].isna()]
    keys = ["dataset", "method", "noise", "repeat", "fold"]
    return results.folds[keys].merge(scores[[*keys, "value"]], "left")["value"].to_numpy()


def _gmean(hits: np.ndarray | None, rows: np.ndarray) -> float:
    return np.nan if hits is None else geometric_mean(hits[rows > 0] / rows[rows > 0])


def kept_rows(folds: pd.DataFrame) -> pd.Series:
    """Return the number of rows that a method kept or generated in each fold."""
    return (folds["train_rows"] * (1 - folds[REDUCTION.column] / 100)).round()
