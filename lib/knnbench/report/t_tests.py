"""The table of corrected resampled t-tests, which compare methods within each data set."""

import math
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knnbench.measures.columns import BALANCE, REDUCTION
from knnbench.measures.measure import Measure
from knnbench.report.document import Cell, Table
from knnbench.report.score_tables import MISSING
from knnbench.report.study_means import Summary, kept_rows
from knnbench.report.wording import number, p_value
from knnbench.stats.resampled_t_test import corrected_t_test


def resampled_datasets(summary: Summary) -> list[str]:
    """Return the data sets that have several exchangeable splits, as the test assumes.

    Repeats of a fixed split differ only in their seed, and folds in time order differ in size and
    period, so neither qualifies.
    """
    splits = {name: dataset["split"] for name, dataset in summary.datasets.items()}
    return [
        name
        for name, split in splits.items()
        if split["folds"] * split["repeats"] > 1
        and "train_rows" not in split
        and split["kind"] != "time"
        and len(summary.runs_on(name)) > 1
    ]


def t_tests_by_dataset(summary: Summary, measure: Measure) -> list[Table]:
    if not (datasets := resampled_datasets(summary)):
        return []
    by_dataset = [_folds(summary, measure, dataset) for dataset in datasets]
    rows = [
        [*map(Cell, pair), *(_cell(folds, pair, measure, summary.alpha) for folds in by_dataset)]
        for pair in combinations(summary.methods, 2)
    ]
    note = (
        f"Each cell shows the difference in {measure.name} (first method minus second), with the "
        f"unadjusted two-sided p-value below it. Differences significant at {summary.alpha:g} are "
        "bold. No test is possible on a single split, on folds in time order, or if the "
        "difference in score or in number of rows is the same in every fold."
    )
    name, header = f"{measure.slug}-within", ["Method", "Against", *datasets]
    title = f"Corrected resampled t-tests within each data set: {measure.name}"
    return [Table(name, title, header, rows, note, stacked=True, key_columns=2)]


def _repeats_share_folds(dataset: dict[str, Any]) -> bool:
    split = dataset["split"]
    return split["kind"] == "given" or split["folds"] in (dataset.get("groups"), dataset["rows"])


class _Folds(NamedTuple):
    """One method's folds on one data set."""

    scores: np.ndarray
    test_to_train: float
    counts: dict[str, np.ndarray]  # the row counts behind the scores, indexed by [fold, count]


def _counts(run: pd.DataFrame, measure: Measure) -> dict[str, np.ndarray]:
    if measure == REDUCTION:
        return {"kept": kept_rows(run).to_numpy()}
    counts = {}
    if "test_accuracy" in run:
        counts["correct"] = (run["test_accuracy"] * run["test_rows"] / 100).to_numpy()
    if measure == BALANCE:
        return {"correct and kept": np.column_stack([counts["correct"], kept_rows(run)])}
    if "class_hits" in run and run["class_hits"].notna().all():
        counts["correct by class"] = np.array(run["class_hits"].tolist())
    return counts


def _folds(summary: Summary, measure: Measure, dataset: str) -> dict[str, _Folds]:
    """Return each method's folds. Repeats that use the same folds are averaged."""
    folds, is_repeated = {}, _repeats_share_folds(summary.datasets[dataset])
    for method, run in summary.runs_on(dataset).items():
        count = run["fold"].nunique() if is_repeated else len(run)
        scores = run[measure.column].to_numpy(float).reshape(-1, count).mean(axis=0)
        counts = {
            name: values.reshape(len(run) // count, count, -1).mean(axis=0)
            for name, values in _counts(run, measure).items()
        }
        folds[method] = _Folds(scores, run["test_rows"].sum() / run["train_rows"].sum(), counts)
    return folds


def _cell(folds: dict[str, _Folds], pair: tuple[str, str], measure: Measure, alpha: float) -> Cell:
    if any(method not in folds for method in pair):
        return MISSING
    first, second = (folds[method] for method in pair)
    shared = first.counts.keys() & second.counts.keys()
    gaps = [(first.counts[name] - second.counts[name]).round(6) for name in shared]
    difference, p = corrected_t_test(first.scores, second.scores, first.test_to_train, gaps)
    text = number(difference, measure.decimals, "+")
    if p is None or math.isnan(p):
        return Cell(text, difference, ["no test"])
    return Cell(text, difference, [p_value(p, alpha)], {"p": p}, p <= alpha)
