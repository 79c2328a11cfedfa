"""The exhibits about kept rows."""

from typing import Any

import numpy as np
import pandas as pd

from knnbench.measures.columns import REDUCTION, SECONDS, TEST_ACCURACY
from knnbench.report.document import Block, Cell, Table
from knnbench.report.figures import selection as figures
from knnbench.report.figures.cost import time_against_size
from knnbench.report.score_tables import MISSING, number_cell
from knnbench.report.summary import Summary, mean_curve
from knnbench.report.wording import listed
from knnbench.stats.ranking import differences_of


def trade_off(summary: Summary) -> list[Block]:
    if not (datasets := list(summary.compare(TEST_ACCURACY).scores.index)):
        return []
    means = summary.means([TEST_ACCURACY, REDUCTION], datasets)
    return [figures.trade_off(means, pareto_front(means), summary.looks)]


def pareto_front(means: pd.DataFrame) -> list[str]:
    """The methods that no other matches in both accuracy and reduction and beats in one."""
    points = means[["test_accuracy", "reduction"]].to_numpy(float)
    gains = differences_of(points[None], points[:, None])  # [method, rival, measure]
    dominated = np.any((gains.min(axis=2) >= 0) & (gains.max(axis=2) > 0), axis=1)
    return list(means.index[~dominated])


def selection_time(summary: Summary) -> list[Block]:
    seconds, note = summary.by_dataset("seconds"), summary.outline.timing
    # The microseconds of a method that selects nothing would flatten all the others.
    idle = seconds.columns[summary.by_dataset("reduction").max() == 0]
    if 0 < len(idle) < len(seconds.columns):
        seconds = seconds.drop(columns=idle)
        note += f" Not shown, as no row is removed: {listed(idle)}."
    return [*time_against_size(seconds, summary.train_rows, summary.looks, note)]


def convergence(summary: Summary) -> list[Block]:
    curves = {}
    for method in summary.methods if summary.counted else []:
        runs = (summary.runs[dataset, method] for dataset in summary.counted)
        known = [curve for run in runs if (curve := mean_curve(run["convergence"])) is not None]
        if len(known) == len(summary.counted) and len(set(map(len, known))) == 1:
            curves[method] = np.mean(known, axis=0)
    return [figures.convergence(curves, summary.looks)] if curves else []


def stratification_pairs(study: dict[str, Any]) -> list[tuple[str, str]]:
    """The entries that run the same test folds with a classic and with a stratified split."""
    return [
        (whole["name"], cut["name"])
        for whole in study["datasets"]
        for cut in study["datasets"]
        if all(whole[key] == cut[key] for key in ("table", "distance", "nominal", "scale"))
        and (whole["split"]["kind"], cut["split"]["kind"]) == ("classic", "stratified")
        and all(whole["split"][key] == cut["split"][key] for key in ("folds", "seed", "repeats"))
    ]


def stratification(summary: Summary) -> list[Block]:
    if not (pairs := stratification_pairs(summary.study)):
        return []
    tables = {each: summary.by_dataset(each.column) for each in (TEST_ACCURACY, REDUCTION, SECONDS)}
    rows = []
    for pair in pairs:
        for method in summary.methods:
            row = [Cell(pair[1]), Cell(method)]
            for measure, table in tables.items():
                before, after = table.loc[list(pair), method]
                if measure is not SECONDS:
                    change = number_cell(after - before, 2, "+")
                else:  # a ratio of times too short to measure would be noise
                    change = number_cell(after / before, 2) if before >= 0.005 else Cell("")
                cells = [number_cell(before, 2), number_cell(after, 2), change]
                absent = [(dataset, method) in summary.missing for dataset in pair]
                row += [
                    MISSING if gone else cell
                    for gone, cell in zip([*absent, any(absent)], cells, strict=True)
                ]
            rows.append(row)
    header = ["Data set", "Method"] + [
        f"{measure.title}: {part}"
        for measure in tables
        for part in ("whole", "strata", "ratio" if measure is SECONDS else "change")
    ]
    note = (
        "A stratified fold's time is the sum over the strata that it trains on, each with a full "
        "evaluation budget. The folds share those selections: with ten strata and ten folds, the "
        "whole cross-validation takes a ninth of the sum of its folds' times."
    )
    return [Table("stratification", "What stratification costs and saves", header, rows, note)]
