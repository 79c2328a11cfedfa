"""Rounding rows to 16-bit integers, between which distances are known to within a small error."""

from typing import NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.distance import column_weights
from knnbench.neighbours.search.request import Request
from knnbench.neighbours.vectors.bits import signed
from knnbench.neighbours.vectors.dot_products import GROUP, STEP
from knnbench.neighbours.workers import Workers

RADIUS = 32_000  # the longest rounded row, which keeps every score within 32 bits
MIDDLE, OUTSIDE = 2**30, 2**32 - 1  # added to every score, and the score of a row that is left out
_SAMPLE = 100  # rows, and as many queries, from which a grid is chosen
_PARTS = 16  # rounding errors are counted in this many parts of a unit


class Grid(NamedTuple):
    """A row is rounded to `rint(row * factors) - centre`."""

    factors: np.ndarray
    centre: np.ndarray
    unit: float  # the squared distance between two adjacent points of the grid
    error: float  # how far the multiplication by `factors` can move a row, in units
    is_binary: bool  # whether the columns form one group, and their factor is a power of two


class Rounded(NamedTuple):
    """Rows on a grid, padded to whole groups. Rows beyond RADIUS become zeros, as padding does."""

    values: np.ndarray  # [row, column]
    offsets: np.ndarray  # [row] MIDDLE plus half the squared length, rounded down, or OUTSIDE
    error: float  # the farthest that a row has moved, in units
    is_exact: bool  # whether no multiplication, row or offset was rounded


def choose_grid(request: Request) -> Grid | None:
    """Fit a grid to nearly all rows and queries. Return None if they are extreme or all alike.

    If a power of two as the factor moves no sampled value, as with whole numbers, it is preferred.
    """
    points, queries = request.points, request.queries
    scales = np.sqrt(column_weights(points) / points.weights[-1])
    sample = np.vstack([each[:: len(each) // _SAMPLE + 1] for each in (points.values, queries)])
    with np.errstate(all="ignore"):
        sample *= scales
        # A few far outliers must not make the grid coarse for all the other rows.
        sample = sample[_lengths(sample - sample.mean(axis=0)).argsort()[: -1 - len(sample) // 64]]
        mean = sample.mean(axis=0)
        lengths = np.sort(_lengths(sample - mean))
        # The longer the tail of the lengths, the farther beyond the sample other rows will lie.
        radius = 1.1 * lengths[-1] * min(4, lengths[-1] / lengths[len(lengths) // 2])
    if not (1e-60 < radius < 1e60 and 1e-60 < points.weights[-1] < 1e60 and scales.max() < 1e30):
        return None
    factor = 2.0 ** np.floor(np.log2(RADIUS / radius))
    is_binary = not points.weights[:-1].any() and not np.modf(sample[::8] * factor)[0].any()
    factor = factor if is_binary else RADIUS / radius
    centre = 2 * np.rint(mean * factor / 2)
    error = 1e-3 + 1e-15 * float(np.abs(centre).sum())
    return Grid(scales * factor, centre, points.weights[-1] / factor**2, error, is_binary)


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def round_rows(values: np.ndarray, grid: Grid, workers: Workers) -> Rounded:
    rows, columns = values.shape
    rounded = np.empty((rows + -rows % GROUP, columns + -columns % STEP), np.int16)
    offsets = np.empty(len(rounded), np.uint32)
    rounded[rows:], offsets[rows:] = 0, OUTSIDE

    def round_part(first: int, last: int) -> tuple[int, int]:
        part = slice(first, last)
        return _round(values[part], grid.factors, grid.centre, rounded[part], offsets[part])

    moved, odd = np.max(workers.share_out(round_part, rows), axis=0)
    return Rounded(
        rounded, offsets, moved**0.5 / _PARTS + grid.error, grid.is_binary and not (moved or odd)
    )


def without_copies(rounded: Rounded, values: np.ndarray, kept: int) -> Rounded:
    """Leave out all but the first `kept` copies of any row that makes up about 1 % of the rows."""
    offsets, surplus = rounded.offsets, np.zeros(len(rounded.offsets), bool)
    sampled, counts = np.unique(offsets[:: len(values) // 512 + 1], return_counts=True)
    for offset in sampled[(counts > 4) & (sampled != OUTSIDE)]:
        alike = np.flatnonzero(offsets == offset)
        surplus[alike[(values[alike] == values[alike[0]]).all(axis=1)][kept:]] = True
    if surplus.any():
        rounded = rounded._replace(values=rounded.values.copy(), offsets=offsets.copy())
        rounded.values[surplus], rounded.offsets[surplus] = 0, OUTSIDE
    return rounded


@kernel_in_place
def _round(
    values: np.ndarray,
    factors: np.ndarray,
    centre: np.ndarray,
    rounded: np.ndarray,
    offsets: np.ndarray,
) -> tuple[int, int]:
    """Return the largest squared error of a row in _PARTS, and whether a squared length is odd."""
    worst = odd = 0
    for row in range(len(values)):
        length = moved = 0
        rounded[row, rounded.shape[1] - 1] = 0
        for column in range(values.shape[1]):
            scaled = values[row, column] * factors[column]
            whole = np.rint(scaled)
            shifted, parts = whole - centre[column], np.ceil(abs(scaled - whole) * _PARTS)
            value = np.int32(shifted if abs(shifted) <= RADIUS else RADIUS + 1.0)
            rounded[row, column] = value
            length += signed(np.int32(value * value))
            moved += signed(np.int32(parts * parts))
        if length > RADIUS**2:
            offsets[row] = OUTSIDE
            for column in range(values.shape[1]):
                rounded[row, column] = 0
        else:
            offsets[row] = MIDDLE + length // 2
            worst, odd = max(worst, moved), odd | length & 1
    return worst, odd
