"""The search of `regswap` with label sets as its targets, which `regswap-lvq` also starts from.

Between rows of zeros and ones, the squared error is the number of wrong labels. So the search for
regression, with one neighbour, minimises the Hamming loss of 1-NN.
"""

from typing import Annotated

import numpy as np
from numpy.random import Generator

from knnbench.methods.multi_label.common.counts import count_labels
from knnbench.methods.regression_selection.common.search import swap_search
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.search.nearest import k_nearest

Price = Annotated[float, {"exclusiveMinimum": 0}]
NEIGHBOUR_COUNTS = (1, 2, 4, 8, 16, 32)


def label_aims(train: TrainingSet, smoothing: float, threshold: float) -> np.ndarray:
    """Return what should be predicted for each row. A label is worth predicting above one half.

    Each row's labels are moved toward their shares among its neighbours, so that fitting noise
    gains less. The number of neighbours is the one whose shares have the lowest squared error.
    """
    y = train.y.astype(float)
    if len(y) > 1:
        near = k_nearest(train.points, max(NEIGHBOUR_COUNTS), return_distance=False).rows
        counts = (k for k in NEIGHBOUR_COUNTS if k <= near.shape[1])
        shares = (count_labels(train.y, near[:, :k]) / k for k in counts)
        y += smoothing * (min(shares, key=lambda each: np.square(each - y).sum()) - y)
    return y + (0.5 - threshold)


def select_rows(
    train: TrainingSet, aims: np.ndarray, rng: Generator, wanted: int, price: float
) -> np.ndarray:
    """Return the numbers of `wanted` rows or, if that is 0, of the rows that are worth `price`."""
    if len(train.y) in (1, wanted):
        return np.arange(len(train.y))
    y = train.y.astype(float)
    return np.flatnonzero(swap_search(train.points, y, aims, rng, k=1, wanted=wanted, price=price))
