"""Targets that are classes: one label for each row."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from knnbench.core.errors import Fix, InputError, Message
from knnbench.data.targets.continuous import are_too_many_classes, numeric_target
from knnbench.data.targets.kind import Options, Summary, TargetKind

if TYPE_CHECKING:
    import pandas as pd

    from knnbench.data.table import Table

_FOR_REGRESSION = Fix("For regression", "task", "multi-target")
_FOR_LABEL_SETS = Fix("For several labels in a row", "task", "multi-label")


class NotClasses(InputError):
    """The target has too many different values to hold classes."""


def by_class(targets: np.ndarray) -> np.ndarray:
    return targets


def minority_class(table: Table) -> int:
    """Return the positive class if there is one, and otherwise the last of the rarest classes."""
    if table.positive_class is not None:
        return table.positive_class
    counts = np.bincount(table.targets)
    return int(np.flatnonzero(counts == counts[counts > 0].min())[-1])


class Classes(TargetKind):
    outputs, cache_key, has_columns = "classes", True, False
    output = "class"
    features = frozenset({"hvdm", "noise", "positive"})
    stratify_by = staticmethod(by_class)

    def label_columns(self, names: Sequence[str]) -> Sequence[str]:
        return names

    def encode(self, columns: pd.DataFrame, options: Options) -> tuple[np.ndarray, list[str]]:
        if (count := columns.shape[1]) != 1:
            raise InputError(
                f"classes need one target column, not {count}", _FOR_REGRESSION, _FOR_LABEL_SETS
            )
        # Classes are numbered as they appear, so that renaming one changes no split.
        name, (labels, classes) = columns.columns[0], columns.iloc[:, 0].factorize()
        if len(classes) < 2:
            raise InputError(f"the target {name!r} has only one class, {str(classes[0])!r}")
        if are_too_many_classes(len(classes), len(labels)):
            raise NotClasses(
                f"the target {name!r} has {len(classes)} different values in {len(labels)} rows, "
                "so it does not hold classes",
                *(self.other_tasks(columns) or [_FOR_REGRESSION]),
            )
        return labels.astype(np.int32), [str(label) for label in classes]

    def decode(
        self, y: np.ndarray, targets: np.ndarray, columns: pd.DataFrame, options: Options
    ) -> dict[str, Any]:
        examples = np.unique(targets, return_index=True)[1]
        return {columns.columns[0]: columns.iloc[examples[y], 0].array}

    def summary(self, columns: pd.DataFrame, options: Options) -> Summary:
        counts = columns.iloc[:, 0].astype(object).value_counts().to_dict()
        return Summary({}, "Class", counts) if columns.shape[1] == 1 else Summary()

    def other_tasks(self, columns: pd.DataFrame) -> list[Fix]:
        from knnbench.data.readers.label_cells import looks_like_lists  # it imports pandas

        return [_FOR_LABEL_SETS] if looks_like_lists(columns.iloc[:, 0]) else []

    def warnings(self, columns: pd.DataFrame, options: Options) -> Iterator[Message]:
        for name, column in columns.items() if columns.shape[1] == 1 else ():
            if fixes := self.other_tasks(columns):
                yield Message(
                    f"The target {name!r} holds lists, and each counts as one class", *fixes
                )
            elif (target := numeric_target(column)) and target.looks_continuous:
                yield Message(
                    f"The target {name!r} looks continuous, but each of its {target.different:,} "
                    "numbers is taken for a class",
                    _FOR_REGRESSION,
                )

    def as_array(self, columns: pd.DataFrame, y: np.ndarray) -> np.ndarray:
        """Return integers if all the labels look like integers, and otherwise text."""
        y = np.array(list(map(str, columns.iloc[:, 0])))
        are_integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in y)
        return y.astype(np.int64) if are_integers else y

    def prediction_columns(
        self, rows: np.ndarray, y_true: np.ndarray, outcome: Any, names: list[str]
    ) -> dict[str, Any]:
        labels = np.array(names, object)
        predicted = outcome and labels[outcome.y_pred]
        return {"row": rows, "truth": labels[y_true], "predicted": predicted}

    def unseen(self, y_train: np.ndarray, y_test: np.ndarray) -> np.ndarray:
        return y_test[~np.isin(y_test, y_train)]

    def example(self, values: np.ndarray) -> np.ndarray:
        return np.digitize(values[:, 0], [-0.5, 0.5])

    def awkward_examples(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "one class": np.zeros_like(y),
            "a class with one row": np.append(y[1:], 3),
            "a class that is absent": 2 * y,
        }
