"""Results by class or by label: those that methods dropped, and how well each is predicted."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from knnbench.measures.measure import Measure
from knnbench.report.document import Block, Cell, Table, collapsed
from knnbench.report.score_tables import method_cells, number_cell
from knnbench.report.study_means import Summary

_RECALL = Measure("recall", "recall", "Recall %", 2)
_F1 = Measure("f1", "F1", "F1", 3)
_CLASS_COUNTS = "class_hits", "class_test_rows"
_LABEL_COUNTS = "label_hits", "label_test_rows", "label_predictions"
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
    noun, plural = summary.noun, summary.task.target_kind.outputs
    header = ["Data set", "Method", noun.title(), "Folds without it", "Folds"]
    note = f"Each {noun} was in the training rows, but none of the method's prototypes had it."
    title = f"{plural.title()} that were dropped"
    table = Table(f"dropped-{plural}", title, header, rows, note, key_columns=2)
    return [collapsed(table)] if rows else []


def f1_by_label(summary: Summary) -> list[Block]:
    def f1(folds: pd.DataFrame) -> np.ndarray:
        hits, tested, predicted = (np.sum(folds[each].tolist(), axis=0) for each in _LABEL_COUNTS)
        return 2 * hits / np.where(tested + predicted, tested + predicted, np.nan)

    note = (
        "Each label's F1 over the test rows of all folds together. The best score in each complete "
        f"row is bold. Only the {_MAX_CLASSES} rarest labels of a data set are shown."
    )
    return _by_output(summary, _F1, "label_test_rows", f1, note)


def recall_by_class(summary: Summary) -> list[Block]:
    def recall(folds: pd.DataFrame) -> np.ndarray:
        hits, tested = (np.sum(folds[each].tolist(), axis=0) for each in _CLASS_COUNTS)
        return 100 * hits / np.where(tested, tested, np.nan)

    note = (
        "The percentage of each class's test rows, over all folds, that the first classifier "
        "predicted correctly. The best score in each complete row is bold. Only the "
        f"{_MAX_CLASSES} rarest classes of a data set are shown."
    )
    return _by_output(summary, _RECALL, "class_test_rows", recall, note)


def _by_output(
    summary: Summary,
    measure: Measure,
    column: str,
    score: Callable[[pd.DataFrame], np.ndarray],
    note: str,
) -> list[Block]:
    """Tabulate a run's `score` of each class or label, whose test rows `column` counts."""
    rows = []
    for name, dataset in summary.datasets.items():
        runs = summary.runs_on(name)
        if not (scored := {m: folds for m, folds in runs.items() if folds[column].notna().all()}):
            continue
        tested = np.sum(next(iter(scored.values()))[column].tolist(), axis=0)
        scores = pd.DataFrame({m: score(f) for m, f in scored.items()}).reindex(columns=list(runs))
        for label in np.sort(np.argsort(tested, kind="stable")[:_MAX_CLASSES]):
            keys = [Cell(name), Cell(dataset["output_names"][label]), number_cell(tested[label], 0)]
            rows.append([*keys, *method_cells(scores.loc[label], summary.methods, measure)])
    header = ["Data set", summary.noun.title(), "Test rows", *summary.methods]
    title = f"{measure.title.removesuffix(' %')} by {summary.noun}"
    table = Table(title.lower().replace(" ", "-"), title, header, rows, note, key_columns=2)
    return [collapsed(table)] if rows else []
