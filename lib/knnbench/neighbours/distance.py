"""Squared distances between rows.

Every kernel here does the same operations in the same order, so all give the same bits.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from knnbench.core.errors import InputError
from knnbench.neighbours.compiled import kernel, kernel_in_place, kernel_inlined
from knnbench.neighbours.vectors.lanes import LANES, absolute, broadcast, load, minimum, store


class Points(NamedTuple):
    """Rows, and the metric between them.

    Column j adds `min(difference ** 2, caps[j])` to a running sum; the cap makes a nominal column
    count the same for any two levels. A column with a weight above 0 ends a group: the sum is
    multiplied by that weight, added to the squared distance, and starts again from 0. Within a
    group of whole numbers the sum is exact, so equal distances come out equal. Under the Manhattan
    distance, columns add their absolute differences, and the total is squared.
    """

    values: np.ndarray
    caps: np.ndarray
    weights: np.ndarray
    manhattan: bool = False

    def take(self, rows: np.ndarray) -> "Points":
        return self._replace(values=self.values[rows])


def require_measurable(values: np.ndarray) -> None:
    """Refuse values whose distances could overflow, since infinity stands for "no neighbour"."""
    if values.size and not max(values.max(), -values.min()) < 1e150:
        raise InputError("a value is so far from the others that distances overflow")


def euclidean(values: np.ndarray) -> Points:
    """Return the rows as points under the plain Euclidean distance."""
    values = np.array(values, dtype=np.float64, order="C")
    require_measurable(values)
    weights = np.zeros(values.shape[1])
    weights[-1] = 1.0
    return Points(values, np.full(values.shape[1], np.inf), weights)


def column_weights(weights: np.ndarray) -> np.ndarray:
    """Return the weight of each column, which is that of its group, from the `Points.weights`."""
    group_ends = np.flatnonzero(weights)
    return weights[group_ends[group_ends.searchsorted(np.arange(len(weights)))]]


@kernel_inlined
def padded(rows: int) -> int:
    """Round a number of rows up to whole tiles."""
    return (rows + LANES - 1) // LANES * LANES


def aligned_empty(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Allocate an array at the start of a cache line, where vectors load twice as fast."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    skip = -memory.ctypes.data % 64
    return memory[skip : skip + size].view(dtype).reshape(shape)


@kernel
def aligned_zeros(size: int) -> np.ndarray:
    """Like `aligned_empty`, but zeroed, one-dimensional and callable from a kernel."""
    memory = np.zeros(size + 8)
    skip = -np.int64(memory.ctypes.data) % 64 // 8
    return memory[skip : skip + size]


def as_tiles(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Copy the given rows into tiles, as [tile, column, lane]. Spare lanes are 0."""
    tiles = aligned_empty((-(-len(rows) // LANES), values.shape[1], LANES), np.float64)
    _lay_out(values, rows.astype(np.intp), tiles)
    return tiles


@kernel_in_place
def _lay_out(values: np.ndarray, rows: np.ndarray, tiles: np.ndarray) -> None:
    for slot in range(len(tiles) * LANES):
        for column in range(values.shape[1]):
            value = values[rows[slot], column] if slot < len(rows) else 0.0
            tiles[slot // LANES, column, slot % LANES] = value


@kernel_inlined
def measure_tile(query: np.ndarray, tile: np.ndarray, metric: Points) -> Any:
    """Return the squared distances from `query` to a tile's rows, as lanes."""
    total = group = broadcast(0.0)
    for column in range(len(query)):
        difference = load(tile, column * LANES) - broadcast(query[column])
        step = absolute(difference) if metric.manhattan else difference * difference
        if metric.caps[column] < np.inf:
            step = minimum(step, broadcast(metric.caps[column]))
        group = group + step
        if metric.weights[column] != 0.0:
            total, group = total + broadcast(metric.weights[column]) * group, broadcast(0.0)
    return total * total if metric.manhattan else total


@kernel_in_place
def measure_block(queries: np.ndarray, tiles: np.ndarray, metric: Points, out: np.ndarray) -> None:
    """Fill `out[query, row]` with squared distances. Get `out` from `distance_buffer`."""
    for tile in range(len(tiles)):
        for query in range(len(queries)):
            store(out[query], tile * LANES, measure_tile(queries[query], tiles[tile], metric))


def distance_buffer(queries: int, tiles: np.ndarray) -> np.ndarray:
    """Allocate an `out` for `measure_block`, with its lines padded to whole tiles."""
    return aligned_empty((queries, len(tiles) * LANES), np.float64)


@kernel_in_place
def measure_pair(first: np.ndarray, second: np.ndarray, metric: Points) -> float:
    """Return the squared distance between two rows."""
    total = group = 0.0
    for column in range(len(first)):
        difference = first[column] - second[column]
        step = abs(difference) if metric.manhattan else difference * difference
        group += min(step, metric.caps[column])
        if metric.weights[column] != 0.0:
            total += metric.weights[column] * group
            group = 0.0
    return total * total if metric.manhattan else total
