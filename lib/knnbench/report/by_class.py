"""Results by class: the classes that methods dropped, and the recall of each class."""

from collections import Counter

import numpy as np
import pandas as pd

from knnbench.measures.measure import Measure
from knnbench.report.document import Block, Cell, Table, collapsed
from knnbench.report.score_tables import method_cells, number_cell
from knnbench.report.study_means import Summary

_RECALL = Measure("recall", "recall", "Recall %", 2)
_MAX_CLASSES = 200  # per data set; more would make the page too large to open


def dropped_by_run(summary: Summary) -> dict[tuple[str, str], Counter[str]]:
    """Count the folds in which each class was dropped, by data set and method."""
    counts = {
        (dataset, method): Counter(folds["dropped_classes"].explode().dropna())
        for dataset in summary.datasets
        for method, folds in summary.runs_on(dataset).items()
        if "dropped_classes" in folds
    }
    return {run: classes for run, classes in counts.items() if classes}


def dropped_classes(summary: Summary) -> list[Block]:
    rows = [
        [*map(Cell, (*run, name)), number_cell(folds, 0), number_cell(len(summary.runs[run]), 0)]
        for run, classes in dropped_by_run(summary).items()
        for name, folds in classes.most_common(_MAX_CLASSES)
    ]
    header = ["Data set", "Method", "Class", "Folds without it", "Folds"]
    note = "Each class was in the training rows, but the method kept none of its rows."
    table = Table("dropped-classes", "Classes that were dropped", header, rows, note, key_columns=2)
    return [collapsed(table)] if rows else []


def _totals(folds: pd.DataFrame, column: str) -> np.ndarray | None:
    return None if folds[column].isna().any() else np.sum(folds[column].tolist(), axis=0)


def recall_by_class(summary: Summary) -> list[Block]:
    rows = []
    for name, dataset in summary.datasets.items():
        runs = summary.runs_on(name)
        hits = {m: h for m, run in runs.items() if (h := _totals(run, "class_hits")) is not None}
        if not hits:
            continue
        tested = _totals(runs[next(iter(hits))], "class_test_rows")
        assert tested is not None
        recalls = pd.DataFrame(hits).reindex(columns=list(runs)).div(tested, axis=0) * 100
        for label in np.sort(np.argsort(tested, kind="stable")[:_MAX_CLASSES]):
            keys = [Cell(name), Cell(dataset["output_names"][label]), number_cell(tested[label], 0)]
            rows.append([*keys, *method_cells(recalls.loc[label], summary.methods, _RECALL)])
    note = (
        "The percentage of each class's test rows, over all folds, that the first classifier "
        "predicted correctly. The best score in each complete row is bold. Only the "
        f"{_MAX_CLASSES} rarest classes of a data set are shown."
    )
    header = ["Data set", "Class", "Test rows", *summary.methods]
    table = Table("recall-by-class", "Recall by class", header, rows, note, key_columns=2)
    return [collapsed(table)] if rows else []
