"""The k-NN classifier that scores a selection."""

import numpy as np

from knnbench.neighbours.distance import Points
from knnbench.neighbours.nearest import k_nearest
from knnbench.neighbours.sweep import NOBODY, nearest_prototypes


def classify(
    points: Points,
    labels: np.ndarray,
    selected: np.ndarray,
    k: int,
    queries: np.ndarray | None = None,
) -> np.ndarray:
    """The class of each query by its k nearest selected rows, or by all if there are fewer.

    Without queries, of each row with itself left out; NOBODY where that leaves no neighbour.
    """
    if k == 1:
        nearest = nearest_prototypes(points, selected, queries)
        return np.where(nearest == NOBODY, NOBODY, labels[nearest])
    prototypes, classes = points.take(selected), labels[selected]
    if queries is not None:
        return _vote(classes[k_nearest(prototypes, k, queries).rows])
    predicted = np.empty(len(labels), np.int64)
    predicted[selected] = _vote(classes[k_nearest(prototypes, k).rows])
    predicted[~selected] = _vote(classes[k_nearest(prototypes, k, points.values[~selected]).rows])
    return predicted


def _vote(classes: np.ndarray) -> np.ndarray:
    """The commonest class in each row of [query, rank]; of equals, the one with the nearest."""
    if not classes.shape[1]:
        return np.full(len(classes), NOBODY)
    votes = np.stack([(classes == each[:, np.newaxis]).sum(axis=1) for each in classes.T])
    return classes[np.arange(len(classes)), votes.argmax(axis=0)]
