"""Targets that are label sets: each row has any number of labels, as a row of zeros and ones."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from knnbench.core.errors import InputError
from knnbench.data.targets.kind import TargetKind

if TYPE_CHECKING:
    import pandas as pd


def by_label(targets: np.ndarray) -> np.ndarray:
    return targets.astype(bool)


class LabelSets(TargetKind):
    output, outputs, cache_key = "label", "labels", "label sets"
    stratify_by = staticmethod(by_label)

    def row_counts(self, targets: np.ndarray) -> np.ndarray:
        return targets.sum(axis=0)

    def encode(self, columns: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
        y = columns.astype(float).to_numpy()
        if not np.isin(y, [0, 1]).all():
            raise InputError("a label's column must hold only 0 and 1")
        return y.astype(np.int32), list(columns)

    def prediction_columns(
        self, rows: np.ndarray, y_true: np.ndarray, outcome: Any, names: list[str]
    ) -> dict[str, Any]:
        columns = super().prediction_columns(rows, y_true, outcome, names)
        return columns | {"score": outcome and outcome.y_score.ravel()}

    def unseen(self, y_train: np.ndarray, y_test: np.ndarray) -> np.ndarray:
        return np.nonzero(y_test * ~y_train.any(axis=0))[1]

    def example(self, values: np.ndarray) -> np.ndarray:
        return (np.column_stack([values, values.sum(axis=1) - 1]) > 0).astype(np.int32)

    def awkward_examples(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "one label": y[:, :1],
            "a label that no row has, and one that all have": (y * [1, 0, 0] + [0, 0, 1]),
            "no row with a label": np.zeros_like(y),
        }
