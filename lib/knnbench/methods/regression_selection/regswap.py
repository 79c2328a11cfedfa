"""RegSwap: select rows by local search on the squared error of k-NN plus a price for each row.

The method is our own, and applies `swap` to a squared loss. Scoring all swaps of a candidate in one
sweep is from E. Schubert and P. J. Rousseeuw, "Fast and eager k-medoids clustering", Information
Systems 101 (2021).
"""

import math
from typing import Annotated

import numpy as np
from numpy.random import Generator

from knnbench.methods.metric_learning.representations import StandardisedInputs
from knnbench.methods.parameters import Probability, Size, count_of
from knnbench.methods.regression import ibkmtrcv
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.methods.regression.common.outliers import replace_outliers
from knnbench.methods.regression_selection.common import costs
from knnbench.methods.regression_selection.common.search import sample_rows, swap_search
from knnbench.methods.regression_selection.common.targets import standardised
from knnbench.neighbours.search.nearest import k_nearest

REFERENCES = ["schubert2021fasterpam"]
job_cost = costs.all_pairs(12)


def select_for_regression(
    train: TrainingSet,
    rng: Generator,
    *,
    size: Size = 0,
    price: Annotated[float, {"exclusiveMinimum": 0}] = 3.0,
    k: Annotated[int, {"minimum": 0, "maximum": 100}] = 0,
    smoothing: Probability = 0.5,
) -> np.ndarray:
    """Select rows by RegSwap.

    Parameters
    ----------
    size
        The number of rows to keep or, as a float, their share. At 0, `price` decides.
    price
        The squared error that a row must save in order to be kept, as a multiple of the mean error
        of a row. It is ignored if `size` is set.
    k
        The number of neighbours that predict a row during the search. At 0, it is chosen from
        `size` and the data.
    smoothing
        The share of the way by which the search moves each target toward its prediction from all
        other rows, so that it fits less noise. The kept rows keep their own targets.
    """
    wanted = count_of(size, len(train.y))
    if len(train.y) in (1, wanted):
        return np.arange(len(train.y))
    sample = sample_rows(len(train.y), wanted, rng)
    # An outlier's squared error would set the price of every row, so the search leaves it out.
    cleaned = replace_outliers(
        StandardisedInputs(train.points.take(sample)).points, train.y[sample]
    )
    is_ordinary = (cleaned == train.y[sample]).all(axis=1)
    if is_ordinary.sum() > max(wanted, 1):
        sample, cleaned = sample[is_ordinary], cleaned[is_ordinary]
    points, y, rows = train.points.take(sample), standardised(cleaned), len(sample)

    # Move each target toward its prediction from the other rows, so that fitting noise gains less.
    unreduced_k = ibkmtrcv.fit(TrainingSet(points, y, sample), rng).k
    predicted = sum(y[each] for each in k_nearest(points, unreduced_k).rows.T) / unreduced_k
    smoothed = y + smoothing * (predicted - y)

    k = k or max(3, min(unreduced_k, round(math.log2(wanted or rows / 8)) - 2))
    return sample[swap_search(points, y, smoothed, rng, k=k, wanted=wanted, price=price)]
