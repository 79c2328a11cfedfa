"""k-NN on the kept rows, with the study's own distance and its rule for ties."""

import numpy as np

from knnbench.neighbours.boxed import nearest_among_many
from knnbench.neighbours.distance import Points
from knnbench.neighbours.majority import NO_CLASS, majority
from knnbench.neighbours.nearest import k_nearest
from knnbench.neighbours.sweep import NOBODY


def voters(
    points: Points, labels: np.ndarray, selected: np.ndarray, k: int, queries: np.ndarray
) -> np.ndarray:
    """The classes of each query's k nearest selected rows, or of all if there are fewer."""
    if k == 1:
        return labels[nearest_among_many(points, selected, queries)][:, np.newaxis]
    return labels[selected][k_nearest(points.take(selected), k, queries).rows]


def classify(
    points: Points,
    labels: np.ndarray,
    selected: np.ndarray,
    k: int,
    queries: np.ndarray | None = None,
) -> np.ndarray:
    """The class of each query.

    Without queries, of each row with itself left out; NO_CLASS where that leaves no neighbour.
    """
    if queries is not None:
        return majority(voters(points, labels, selected, k, queries))
    if k == 1:
        nearest = nearest_among_many(points, selected)
        return np.where(nearest == NOBODY, NO_CLASS, labels[nearest])
    predicted = np.empty(len(labels), np.int64)
    predicted[selected] = majority(labels[selected][k_nearest(points.take(selected), k).rows])
    predicted[~selected] = classify(points, labels, selected, k, points.values[~selected])
    return predicted


def votes(classes: np.ndarray, count: int) -> np.ndarray:
    """From voters as [query, rank], their number as [query, class]."""
    tally = np.zeros((len(classes), count), np.int32)
    np.add.at(tally, (np.arange(len(classes))[:, np.newaxis], classes), 1)
    return tally
