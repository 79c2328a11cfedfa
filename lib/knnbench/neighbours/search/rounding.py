"""Rounding rows to 16-bit integers, between which distances are known to within a small error."""

from typing import Any, NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.distance import column_weights
from knnbench.neighbours.search.request import Request
from knnbench.neighbours.vectors.bits import signed
from knnbench.neighbours.vectors.dot_products import GROUP, STEP
from knnbench.neighbours.workers import Workers

RADIUS = 46_000  # the longest rounded row, which keeps every score within 32 bits
_REACH = 32_000  # the largest rounded value, which fits in 16 bits
MIDDLE, OUTSIDE = 2**30, 2**32 - 1  # added to every score, and the score of a row that is left out
_SAMPLE = 100  # rows, and as many queries, from which a grid is chosen
_PARTS = 16  # rounding errors are counted in this many parts of a unit
_NARROW = 7  # up to this many columns, `_round` is compiled for each width


class Grid(NamedTuple):
    """A row is rounded to `rint(row * factors) - centre`."""

    factors: np.ndarray
    centre: np.ndarray
    unit: float  # the squared distance between two adjacent points of the grid
    error: float  # how far the multiplication by `factors` can move a row, in units
    is_binary: bool  # whether the columns form one group, and their factor is a power of two


class Rounded(NamedTuple):
    """Rows on a grid, padded to whole groups. Rows that lie off it become zeros, like padding."""

    values: np.ndarray  # [row, column]
    offsets: np.ndarray  # [row] MIDDLE plus half the squared length, rounded down, or OUTSIDE
    outside: np.ndarray  # the numbers of the rows that lie off the grid
    error: float  # the farthest that a row has moved, in units
    is_exact: bool  # whether no multiplication, row or offset was rounded


def choose_grid(request: Request) -> Grid | None:
    """Fit a grid to nearly all rows and queries. Return None if they are extreme or all alike.

    If a power of two as the factor moves no sampled value, as with whole numbers, it is preferred.
    """
    points, queries = request.points, request.queries
    scales = np.sqrt(column_weights(points.weights) / points.weights[-1])
    sample = np.vstack([each[:: len(each) // _SAMPLE + 1] for each in (points.values, queries)])
    with np.errstate(all="ignore"):
        sample *= scales
        sample = _without_outliers(sample)
        mean = sample.mean(axis=0)
        lengths = np.sort(_lengths(centred := sample - mean))
        # The longer the tail of the lengths, the farther beyond the sample other rows will lie.
        radius = 1.1 * lengths[-1] * min(4, lengths[-1] / lengths[len(lengths) // 2])
    if not (1e-60 < radius < 1e60 and 1e-60 < points.weights[-1] < 1e60 and scales.max() < 1e30):
        return None
    # The grid can be finer if no single value makes up much of a row's length.
    finest = min(RADIUS, _REACH * max(1, lengths[-1] / (3 * np.abs(centred).max()))) / radius
    factor = 2.0 ** np.floor(np.log2(finest))
    is_binary = not points.weights[:-1].any() and not np.modf(sample[::8] * factor)[0].any()
    factor = factor if is_binary else finest
    centre = 2 * np.rint(mean * factor / 2)
    error = 1e-3 + 1e-15 * float(np.abs(centre).sum())
    return Grid(scales * factor, centre, points.weights[-1] / factor**2, error, is_binary)


def _without_outliers(sample: np.ndarray) -> np.ndarray:
    """Drop the farthest few rows, and up to an eighth if they would make the grid far coarser."""
    some, count = np.sort(sample[:: len(sample) // 9 + 1], axis=0), len(sample)
    lengths = _lengths(sample - some[len(some) // 2])
    order = lengths.argsort()
    far = int(np.sum(lengths > (30 * lengths[order[7 * count // 8]] or np.inf)))
    return sample[order[: count - max(far, 1 + count // 64)]]


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def round_rows(values: np.ndarray, grid: Grid, workers: Workers) -> Rounded:
    rows, columns = values.shape
    rounded = np.empty((rows + -rows % GROUP, columns + -columns % STEP), np.int16)
    offsets = np.empty(len(rounded), np.uint32)
    rounded[rows:], offsets[rows:] = 0, OUTSIDE
    # The length of a tuple is known to the compiler, which can then round many rows at once.
    factors, centre = (tuple(each) if columns <= _NARROW else each for each in grid[:2])

    def round_part(first: int, last: int) -> tuple[int, int]:
        part = slice(first, last)
        return _round(values[part].ravel(), factors, centre, rounded[part].ravel(), offsets[part])

    moved, odd = map(max, zip(*workers.share_out(round_part, rows), strict=True))
    outside = (offsets[:rows] == OUTSIDE).nonzero()[0]
    rounded[outside], is_exact = 0, grid.is_binary and not (moved or odd)
    return Rounded(rounded, offsets, outside, moved**0.5 / _PARTS + grid.error, is_exact)


def within_reach(rounded: Rounded, values: np.ndarray, grid: Grid, needed: int) -> np.ndarray:
    """Return the rows off the grid that can be among the `needed` nearest to a query on it.

    Rows on the grid are within two radii of the query, so none beyond three radii can be nearer.
    """
    outside = rounded.outside
    if not len(outside) or len(values) - len(outside) < needed:
        return outside
    lengths = _lengths(values[outside] * grid.factors - grid.centre)
    return outside[lengths < 4 * (RADIUS + grid.error)]


def without_copies(rounded: Rounded, values: np.ndarray, kept: int) -> Rounded:
    """Leave out all but the first `kept` copies of any row that makes up about 1 % of the rows."""
    offsets, surplus = rounded.offsets, []
    sampled = np.sort(offsets[:: len(values) // 512 + 1])
    for offset in set(sampled[4:][sampled[4:] == sampled[:-4]].tolist()) - {OUTSIDE}:
        alike = np.flatnonzero(offsets == offset)
        surplus.append(alike[(values[alike] == values[alike[0]]).all(axis=1)][kept:])
    if any(map(len, surplus)):
        dropped = np.concatenate(surplus)
        rounded = rounded._replace(values=rounded.values.copy(), offsets=offsets.copy())
        rounded.values[dropped], rounded.offsets[dropped] = 0, OUTSIDE
    return rounded


@kernel_in_place
def _round(
    values: np.ndarray, factors: Any, centre: Any, rounded: np.ndarray, offsets: np.ndarray
) -> tuple[int, int]:
    """Return the largest squared error of a row in _PARTS, and whether a squared length is odd.

    `values` and `rounded` are flattened.
    """
    columns, width, worst, odd = len(factors), len(factors) + -len(factors) % STEP, 0, 0
    for row in range(len(offsets)):
        length = moved = 0
        rounded[np.uint64(row * width + width - 1)] = 0
        for column in range(columns):
            scaled = values[np.uint64(row * columns + column)] * factors[column]
            whole = np.rint(scaled)
            shifted, parts = whole - centre[column], np.ceil(abs(scaled - whole) * _PARTS)
            value = np.int32(shifted if abs(shifted) <= _REACH else RADIUS + 1.0)
            rounded[np.uint64(row * width + column)] = value
            length += signed(np.int32(value * value))
            moved += signed(np.int32(parts * parts))
        if length <= RADIUS**2:
            worst, odd = max(worst, moved), odd | length & 1
        offsets[row] = MIDDLE + length // 2 if length <= RADIUS**2 else OUTSIDE
    return worst, odd
