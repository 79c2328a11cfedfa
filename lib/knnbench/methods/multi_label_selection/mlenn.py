"""MLeNN: remove the rows whose label sets differ from their neighbours', unless a label is rare.

F. Charte, A. J. Rivera, M. J. del Jesus and F. Herrera, "MLeNN: A first approach to heuristic
multilabel undersampling", Intelligent Data Engineering and Automated Learning (2014).

All rows are judged before any is removed. If that would remove every row, all are kept.
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Count, Probability
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.editing import all_if_empty
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.search.nearest import k_nearest

REFERENCES = ["charte2014mlenn"]
job_cost = costs.all_pairs(4)


def select(
    train: TrainingSet, rng: Generator, *, k: Count = 3, threshold: Probability = 0.75
) -> np.ndarray:
    """Select rows by MLeNN.

    Parameters
    ----------
    k
        The number of neighbours. A row is removed if it clashes with at least half of them.
    threshold
        Two rows clash if the number of labels that only one of them has, divided by the sum of
        their numbers of labels, is above this value. Two rows without labels do not clash.
    """
    y, sizes = train.y, train.y.sum(axis=1)
    neighbours = k_nearest(train.points, k, return_distance=False).rows
    clashes = np.zeros(len(y), int)
    for others in neighbours.T:
        clashes += (y != y[others]).sum(axis=1) / np.maximum(sizes + sizes[others], 1) > threshold
    return all_if_empty(_has_rare_label(y) | (2 * clashes < neighbours.shape[1]))


def _has_rare_label(y: np.ndarray) -> np.ndarray:
    """Mark the rows that have a label whose imbalance is above the mean of the labels that occur.

    A label's imbalance is the frequency of the commonest label divided by its own.
    """
    y = y[:, y.any(axis=0)]
    if not y.size:
        return np.zeros(len(y), bool)
    imbalance = y.sum(axis=0).max() / y.sum(axis=0)
    is_rare = imbalance > imbalance.mean() * (1 + 1e-12)  # a rounding error does not count as above
    return y @ is_rare > 0
