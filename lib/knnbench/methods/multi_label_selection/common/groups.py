"""Groups of rows with label sets, and the prototype that replaces a group."""

from collections.abc import Iterable

import numpy as np

from knnbench.methods.selection.common.interface import Prototypes, TrainingSet


def is_pure(y: np.ndarray) -> bool:
    """Whether a group with these label sets has one row, or a label that all its rows have."""
    return len(y) == 1 or bool(y.all(axis=0).any())


def median_of(X: np.ndarray) -> np.ndarray:
    """Return the median of each column. For a few wide rows, this is faster than `np.median`."""
    ordered = np.sort(X, axis=0) if len(X) > 2 else X
    return (ordered[(len(X) - 1) // 2] + ordered[len(X) // 2]) / 2


def medians_of(train: TrainingSet, groups: Iterable[np.ndarray]) -> Prototypes:
    """Return each group's median, with the labels that more than half of its rows have.

    The prototypes are in the order of their groups' first rows.
    """
    ordered = sorted(groups, key=lambda rows: rows[0])
    X = [median_of(train.X[rows]) for rows in ordered]
    y = [2 * train.y[rows].sum(axis=0) > len(rows) for rows in ordered]
    return Prototypes(np.array(X), np.array(y, train.y.dtype))
