"""RegSwap: select rows by local search on the squared error of k-NN plus a price for each row.

The method is our own, and applies `swap` to a squared loss. Scoring all swaps of a candidate in one
sweep is from E. Schubert and P. J. Rousseeuw, "Fast and eager k-medoids clustering", Information
Systems 101 (2021).
"""

import logging
import math
from typing import Annotated

import numpy as np
from numpy.random import Generator

from knnbench.methods.metric_learning.representations import StandardisedInputs
from knnbench.methods.parameters import Probability, Size, count_of
from knnbench.methods.regression import ibkmtrcv
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.methods.regression.common.outliers import replace_outliers
from knnbench.methods.regression_selection.common import costs, residuals
from knnbench.methods.regression_selection.common.distances import (
    distances_by_block,
    distances_by_row,
)
from knnbench.methods.regression_selection.common.targets import standardised
from knnbench.neighbours.search.nearest import k_nearest

REFERENCES = ["schubert2021fasterpam"]
job_cost = costs.all_pairs(12)

# The share of the price in each pass. It rises so that rows are removed gradually.
PASSES = (0.3, 0.6, 1.0, 1.0)
# The search uses a sample of this many rows, or of twice the `size` if that is more.
MAX_ROWS = 30_000
CANDIDATES = 2000  # a pass tries this many rows, or an eighth of them if that is more
_log = logging.getLogger(__name__)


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
    sample = np.sort(rng.permutation(len(train.y))[: max(MAX_ROWS, 2 * wanted)])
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
    fewest = wanted or min(k + 1, rows)  # a kept row is predicted by k others
    state = residuals.no_prototypes(points, y, smoothed, min(k, max(fewest - 1, 1)))
    # Start from many rows. A search from a few would not grow, because any row that is added to a
    # few well placed ones raises the error.
    for row, distances in distances_by_row(points, rng.permutation(rows)[: max(fewest, rows // 2)]):
        residuals.add(state, points, row, distances)

    count = min(rows, max(CANDIDATES, rows // 8, 2 * wanted))
    order = np.concatenate([rng.permutation(rows) for _ in PASSES])
    for number, share in enumerate(PASSES):
        cost = np.inf if wanted else share * price * np.square(state.residuals).sum() / rows
        for some, distances in distances_by_block(
            points, order[number * count : (number + 1) * count]
        ):
            residuals.try_candidates(state, points, some, distances, cost, fewest)
            _log.info("pass %d of %d: %d rows", number + 1, len(PASSES), state.size[0])
    return sample[state.is_kept]
