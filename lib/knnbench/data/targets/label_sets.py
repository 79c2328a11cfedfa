"""Targets that are label sets: each row has any number of labels, as a row of zeros and ones."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from knnbench.core.errors import InputError, Message
from knnbench.data.targets.kind import Options, Summary, TargetKind

if TYPE_CHECKING:
    import pandas as pd


def by_label(targets: np.ndarray) -> np.ndarray:
    return targets.astype(bool)


class LabelSets(TargetKind):
    output, outputs, cache_key = "label", "labels", "label sets"
    parses_cells = guards_inputs = True
    stratify_by = staticmethod(by_label)

    def row_counts(self, targets: np.ndarray) -> np.ndarray:
        return targets.sum(axis=0)

    def encode(self, columns: pd.DataFrame, options: Options) -> tuple[np.ndarray, list[str]]:
        from knnbench.data.readers.label_cells import label_matrix  # it imports pandas

        return label_matrix(columns, options)

    def decode(
        self, y: np.ndarray, targets: np.ndarray, columns: pd.DataFrame, options: Options
    ) -> dict[str, Any]:
        from knnbench.data.readers.label_cells import label_cells

        return label_cells(y, targets, columns, options)

    def summary(self, columns: pd.DataFrame, options: Options) -> Summary:
        y, names = self.encode(columns, options)
        sizes, empty = y.sum(axis=1), np.sum(~y.any(axis=1))
        facts = {
            "Labels": f"{len(names):,} (different sets of them: {len(set(map(bytes, y > 0))):,})",
            "Cardinality": f"{sizes.mean():.3f} labels in a row (rows with none: {empty:,})",
        }
        return Summary(facts, "Label", dict(zip(names, y.sum(axis=0).tolist(), strict=True)))

    def warnings(self, columns: pd.DataFrame, options: Options) -> Iterator[Message]:
        from knnbench.data.readers.label_cells import list_warnings

        with suppress(InputError):  # `encode` raises it later
            yield from list_warnings(columns, options)

    def as_array(self, columns: pd.DataFrame, y: np.ndarray) -> np.ndarray:
        return y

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
