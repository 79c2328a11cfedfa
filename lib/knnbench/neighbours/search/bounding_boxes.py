"""Tiles of nearby rows with their bounding boxes, so that one bound rules out many distances."""

from typing import Any, NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_inlined
from knnbench.neighbours.distance import Points, as_tiles, column_weights
from knnbench.neighbours.exact_sums import measure_tile_fast, sums_are_exact
from knnbench.neighbours.vectors.lanes import (
    LANES,
    broadcast,
    broadcast_row,
    load,
    minimum,
    where_equal,
    where_less,
)

_SAMPLE = 64  # rows that are sampled to choose each split


class Boxes(NamedTuple):
    """Rows in their `spatial_order`, and the bounding box of each tile."""

    points: Points
    exact: bool  # the result of `sums_are_exact`
    order: np.ndarray  # [position] the number of the row at each position
    tiles: np.ndarray  # the rows' coordinates, in that order
    lows: np.ndarray  # [tile, column]
    highs: np.ndarray


def make_boxes(points: Points, order: np.ndarray) -> Boxes:
    tiles = as_tiles(points.values, order)
    return Boxes(points, sums_are_exact(points), order, tiles, tiles.min(axis=2), tiles.max(axis=2))


def spatial_order(points: Points) -> np.ndarray:
    """Order the rows so that those of a tile are near each other, as the leaves of a k-d tree are.

    The last row is repeated to fill its tile.
    """
    values, order = points.values, np.arange(len(points.values), dtype=np.uint32)
    weights, waiting = column_weights(points.weights), [order]
    while waiting:
        rows = waiting.pop()
        tiles = -(-len(rows) // LANES)
        if tiles < 2:
            continue
        sample = values[rows[:: len(rows) // _SAMPLE + 1]]
        centre = sample.sum(axis=0) / len(sample)
        steps = np.abs(sample - centre) if points.manhattan else (sample - centre) ** 2
        widest = (np.minimum(steps, points.caps).sum(axis=0) * weights).argmax()
        # Split at the mean, which finds the gap in a column of few values, but not too near an end.
        column, least = values[rows, widest], tiles // 16 + 1
        below = round(np.count_nonzero(column < centre[widest]) / LANES)
        cut = LANES * min(max(below, least), tiles - least)
        rows[:] = rows[column.argpartition(cut)]
        waiting += [rows[:cut], rows[cut:]]
    return np.append(order, order[-1:].repeat(-len(order) % LANES))


@kernel_inlined
def measure_within(boxes: Boxes, row: int, tile: int) -> Any:
    """Return the squared distances from a row to a tile's rows. That to itself is infinite."""
    points = boxes.points
    distances = measure_tile_fast(points.values[row], boxes.tiles[tile], points, boxes.exact)
    return where_equal(
        broadcast_row(row), load(boxes.order, tile * LANES), broadcast(np.inf), distances
    )


@kernel_inlined
def bound_tile(
    low: np.ndarray, high: np.ndarray, lows: np.ndarray, highs: np.ndarray, metric: Points
) -> Any:
    """Return the squared distances from one box to a tile of boxes, as lanes.

    A single row can be passed as a box whose corners are equal. These are the operations of
    `measure_tile`, on numbers that are no larger. Rounding keeps that order, so no distance between
    rows of two boxes comes out below their bound.
    """
    total = group = zero = broadcast(0.0)
    for column in range(len(low)):
        above = load(lows, column * LANES) - broadcast(high[column])
        below = broadcast(low[column]) - load(highs, column * LANES)
        gap = where_less(above, below, below, above)
        gap = where_less(gap, zero, zero, gap)
        step = gap if metric.manhattan else gap * gap
        if metric.caps[column] < np.inf:
            step = minimum(step, broadcast(metric.caps[column]))
        group = group + step
        if metric.weights[column] != 0.0:
            total, group = total + broadcast(metric.weights[column]) * group, zero
    return total * total if metric.manhattan else total
