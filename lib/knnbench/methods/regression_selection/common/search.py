"""The local search of `regswap`, for numeric targets and for label sets."""

import logging

import numpy as np
from numpy.random import Generator

from knnbench.methods.regression_selection.common import residuals
from knnbench.methods.regression_selection.common.distances import (
    distances_by_block,
    distances_by_row,
)
from knnbench.neighbours.distance import Points

# The share of the price in each pass. It rises so that rows are removed gradually.
PASSES = (0.3, 0.6, 1.0, 1.0)
# The search uses a sample of this many rows, or of twice the `size` if that is more.
MAX_ROWS = 30_000
CANDIDATES = 2000  # a pass tries this many rows, or an eighth of them if that is more
_log = logging.getLogger(__name__)


def sample_rows(rows: int, wanted: int, rng: Generator) -> np.ndarray:
    """Return the rows that the search should use, in ascending order."""
    return np.sort(rng.permutation(rows)[: max(MAX_ROWS, 2 * wanted)])


def swap_search(
    points: Points,
    y: np.ndarray,
    aims: np.ndarray,
    rng: Generator,
    *,
    k: int,
    wanted: int,
    price: float,
) -> np.ndarray:
    """Mark the rows to keep, so that the mean `y` of each row's k nearest comes close to its aims.

    It keeps `wanted` rows or, if that is 0, those that save `price` times a row's mean error.
    """
    rows = len(y)
    fewest = wanted or min(k + 1, rows)  # a kept row is predicted by k others
    state = residuals.no_prototypes(points, y, aims, min(k, max(fewest - 1, 1)))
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
    return state.is_kept
