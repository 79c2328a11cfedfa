"""Points as an ordinary matrix, for code that knows nothing of caps and weights."""

import numpy as np

from knnbench.neighbours.distance import Points


def as_plain(points: Points, values: np.ndarray) -> np.ndarray:
    """`values`, which are in the coordinates of `points`, with the metric worked into them.

    The textbook Euclidean or Manhattan distance between the rows is that of `points`, but for
    rounding. Each column starts at 0 in `points`, and a nominal one becomes a column for each
    level there. Any other level is equally far from all of those.
    """
    power = 1.0 if points.manhattan else 0.5
    group_ends = np.flatnonzero(points.weights)
    weights = np.repeat(points.weights[group_ends], np.diff(group_ends, prepend=-1))
    blocks = []
    for known, column, cap, weight in zip(
        points.values.T, values.T, points.caps, weights, strict=True
    ):
        if np.isinf(cap):
            blocks.append((column - known.min()) * weight**power)
        else:  # two levels differ in two of the new columns, so each holds half
            blocks.append((column[:, np.newaxis] == np.unique(known)) * (cap * weight / 2) ** power)
    return np.column_stack(blocks)
