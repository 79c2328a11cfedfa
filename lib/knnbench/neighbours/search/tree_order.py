"""Ordering rows as the leaves of a k-d tree whose nodes hold a power of LANES rows.

Every run of LANES rows, LANES ** 2 rows and so on is one cell of the tree, if it starts at a
multiple of its length. The order affects only the time of a search.
"""

from collections.abc import Callable

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place, kernel_inlined
from knnbench.neighbours.distance import Points, column_weights
from knnbench.neighbours.vectors.bits import signed
from knnbench.neighbours.vectors.lanes import LANES
from knnbench.neighbours.workers import Workers

ROW_BITS = 2**32 - 1  # a key has a row's number in these bits, and a coordinate above them
_MAX_DEPTH = 256  # a split leaves at least a quarter of the cells on either side
_PART = 4096  # rows that are too few to be shared between threads


def order_rows(
    points: Points, leaf: int, workers: Workers, finish: Callable[[np.ndarray, int], object]
) -> None:
    """Split the rows until at most `leaf` stay together.

    `finish(keys, first)` is called for each part of the order, with the position of its start.
    """
    weights, caps = column_weights(points.weights), points.caps
    if points.manhattan:
        weights, caps = weights**2, caps**2
    keys = np.arange(len(points.values))

    def split(first: int, last: int, largest: int) -> int:
        sums, waiting = np.empty((2, len(caps))), np.empty(_MAX_DEPTH, int)
        return first + _split(
            points.values, weights, caps, keys[first:last], largest, sums, waiting
        )

    def halve(first: int, last: int) -> list[int]:
        return [first, split(first, last, last - first - 1)] if last - first > share else [first]

    def complete(first: int, last: int) -> None:
        split(first, last, leaf)
        finish(keys[first:last], first)

    # The top of the tree is split one level at a time, until each thread has a few parts.
    share = len(keys) if workers.threads == 1 else max(len(keys) // (6 * workers.threads), _PART)
    cuts = [0, len(keys)]
    while np.diff(cuts).max() > share:
        cuts = [cut for some in workers.map(halve, cuts[:-1], cuts[1:]) for cut in some] + cuts[-1:]
    workers.map(complete, cuts[:-1], cuts[1:])


@kernel_in_place
def _split(
    values: np.ndarray,
    weights: np.ndarray,
    caps: np.ndarray,
    keys: np.ndarray,
    largest: int,
    sums: np.ndarray,
    waiting: np.ndarray,
) -> int:
    """Split `keys` into parts of at most `largest` rows, and return the start of the last part.

    Each split is near the mean of the column that varies most. Equal values are split by the rows'
    numbers, so that a search among many copies of a row needs only the first leaf of them.
    """
    first, depth, waiting[0] = 0, 0, len(keys)
    while True:
        part = keys[first : waiting[depth]]
        if len(part) <= largest:
            if not depth:
                return first
            first, depth = waiting[depth], depth - 1
            continue

        column, mean, deviation = _widest_column(values, weights, caps, part, sums)
        scale, below = 2.0**25 / (deviation + 1e-200), 0
        for place in range(len(part)):
            row = part[place] & ROW_BITS
            position = (values[np.uint64(row), column] - mean) * scale
            position = position if position > -(2.0**29) else -(2.0**29)
            part[place] = np.int64(position if position < 2.0**29 else 2.0**29) << 32 | row
            below += position < 0

        cell = LANES
        while cell * LANES < len(part):
            cell *= LANES
        cells = (len(part) + cell - 1) // cell
        least = (cells + 3) // 4
        cut = cell * min(max((below + cell // 2) // cell, least), cells - least)
        _partition(part, cut)
        depth += 1
        waiting[depth] = first + cut


@kernel_inlined
def _widest_column(
    values: np.ndarray, weights: np.ndarray, caps: np.ndarray, keys: np.ndarray, sums: np.ndarray
) -> tuple[np.uint64, float, float]:
    """Return the column that varies most in a sample, and its mean and standard deviation."""
    size = min(16 + len(keys) // 64, 256)
    stride, totals, squares = len(keys) // size, sums[0], sums[1]
    origin = values[keys[stride // 2] & ROW_BITS]
    for column in range(len(origin)):
        totals[column] = squares[column] = 0.0
    for sampled in range(1, size):
        row = values[keys[stride // 2 + sampled * stride] & ROW_BITS]
        for column in range(len(origin)):
            difference = row[column] - origin[column]
            totals[column] += difference
            squares[column] += difference * difference

    widest, most, share = 0, -1.0, 1 / size
    for column in range(len(origin)):
        squares[column] = abs(squares[column] * share - (totals[column] * share) ** 2)
        spread = weights[column] * min(squares[column], caps[column] / 2)
        if spread > most:
            widest, most = column, spread
    return np.uint64(widest), origin[widest] + totals[widest] * share, np.sqrt(squares[widest])


@kernel_inlined
def _partition(keys: np.ndarray, cut: int) -> None:
    """Move the `cut` lowest keys to the front, by a quickselect. No two keys may be equal."""
    low, high, pivot = 0, len(keys), 0
    while low < cut < high:
        # Every key is swapped, which is faster than a branch that cannot be predicted.
        part, below = keys[low:high], np.uint64(0)
        for place in range(len(part)):
            key = part[place]
            part[place] = part[below]
            part[below] = key
            below += np.uint64(key < pivot)
        middle = low + signed(below)
        low, high = (middle, high) if middle <= cut else (low, middle)
        quarter = (high - low) // 4
        pivot = (keys[low + quarter] + keys[high - 1 - quarter] + 1) >> 1
