"""Points as an ordinary matrix, for code that knows nothing of caps and weights, and back."""

import numpy as np

from knnbench.neighbours.distance import Points


def _columns(points: Points) -> zip:
    """For each, its training values, its cap and its group's weight."""
    group_ends = np.flatnonzero(points.weights)
    weights = np.repeat(points.weights[group_ends], np.diff(group_ends, prepend=-1))
    return zip(points.values.T, points.caps, weights, strict=True)


def as_plain(points: Points, values: np.ndarray, from_minimum: bool = True) -> np.ndarray:
    """`values`, which are in the coordinates of `points`, with the metric worked into them.

    The textbook Euclidean or Manhattan distance between the rows is that of `points`, but for
    rounding. With `from_minimum`, each column starts at 0 in `points`. A nominal one becomes a
    column for each level there, and any other level is equally far from all of those.
    """
    power, blocks = 1.0 if points.manhattan else 0.5, []
    for column, (known, cap, weight) in zip(values.T, _columns(points), strict=True):
        if np.isinf(cap):
            blocks.append((column - known.min() if from_minimum else column) * weight**power)
        else:  # two levels differ in two of the new columns, so each holds half
            blocks.append((column[:, np.newaxis] == np.unique(known)) * (cap * weight / 2) ** power)
    return np.column_stack(blocks)


def from_plain(points: Points, X: np.ndarray, from_minimum: bool = True) -> np.ndarray:
    """The reverse. A nominal column gets the level with the highest value; of equals, the first."""
    power, columns, start = 1.0 if points.manhattan else 0.5, [], 0
    for known, cap, weight in _columns(points):
        if np.isinf(cap):
            columns.append(X[:, start] / weight**power + (known.min() if from_minimum else 0))
            start += 1
        else:
            levels = np.unique(known)
            columns.append(levels[X[:, start : start + len(levels)].argmax(axis=1)])
            start += len(levels)
    return np.column_stack(columns)
