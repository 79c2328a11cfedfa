"""Tests within each data set, from its folds."""

import math
from itertools import combinations
from typing import Any

import pandas as pd

from knnbench.measures.measure import Measure
from knnbench.report.document import Block, Cell, Folded, Table
from knnbench.report.score_tables import MISSING
from knnbench.report.summary import Summary
from knnbench.report.wording import number, p_value
from knnbench.stats.resampled import corrected_t_test


def resampled_datasets(summary: Summary) -> list[str]:
    """Those with several splits that could stand in for each other, as the test assumes.

    Repeats of a fixed split vary the seed alone. Folds in time order differ in size and period.
    """
    splits = {name: dataset["split"] for name, dataset in summary.datasets.items()}
    return [
        name
        for name, split in splits.items()
        if split["folds"] * split["repeats"] > 1
        and "train_rows" not in split
        and split["kind"] != "time"
        and sum((name, method) in summary.runs for method in summary.methods) > 1
    ]


def within_datasets(summary: Summary, measure: Measure) -> list[Block]:
    if not (datasets := resampled_datasets(summary)):
        return []
    rows = [
        [*map(Cell, pair), *(_cell(summary, measure, dataset, pair) for dataset in datasets)]
        for pair in combinations(summary.methods, 2)
    ]
    note = (
        f"The first method's {measure.name} minus the second's, with the two-sided p below; bold "
        f"if significant at {summary.alpha:g}, unadjusted. There is no test on a single split, "
        "on folds in time order, or where the difference is the same in every fold."
    )
    title, header = "Corrected resampled t-tests", ["Method", "Against", *datasets]
    table = Table(f"{measure.slug}-within", title, header, rows, note, stacked=True)
    return [Folded("Within each data set: the corrected resampled t-test", [table])]


def _repeats_share_folds(dataset: dict[str, Any]) -> bool:
    split = dataset["split"]
    return split["kind"] == "given" or split["folds"] in (dataset.get("groups"), dataset["rows"])


def _mean(scores: pd.Series) -> float:
    return scores.mean(skipna=False)


def _cell(summary: Summary, measure: Measure, dataset: str, pair: tuple[str, str]) -> Cell:
    if any((dataset, method) not in summary.runs for method in pair):
        return MISSING
    first, second = (summary.runs[dataset, method] for method in pair)
    if _repeats_share_folds(summary.datasets[dataset]):
        columns = [measure.column, "test_rows", "train_rows"]
        first, second = (run.groupby("fold")[columns].agg(_mean) for run in (first, second))
    difference, p = corrected_t_test(
        first[measure.column].to_numpy(float),
        second[measure.column].to_numpy(float),
        first["test_rows"].sum() / first["train_rows"].sum(),
    )
    text = number(difference, measure.decimals, "+")
    if p is None or math.isnan(p):
        return Cell(text, difference, ["no test"])
    return Cell(text, difference, [p_value(p, summary.alpha)], {"p": p}, p <= summary.alpha)
