"""Keeping each query's nearest rows so far in order, while further rows are offered to it.

Rows are compared by distance and then by number, so they may be offered in any order.
"""

from typing import Any

import numpy as np

from knnbench.neighbours.compiled import kernel_inlined
from knnbench.neighbours.search.request import NO_ROW, Neighbours
from knnbench.neighbours.vectors.bits import count_bits, lowest_bit
from knnbench.neighbours.vectors.lanes import (
    LANES,
    bits_at_most,
    bits_equal,
    broadcast,
    broadcast_row,
    load,
    smallest,
    where_bit,
)

ALL_LANES = 2**LANES - 1


@kernel_inlined
def lay_out(values: np.ndarray, rows: np.ndarray, tile: np.ndarray) -> None:
    """Copy LANES rows into a tile. Spare lanes at the end, marked NO_ROW, keep what they hold."""
    count = LANES - count_bits(bits_equal(load(rows, 0), broadcast_row(NO_ROW)))
    for column in range(values.shape[1]):
        for lane in range(count):
            tile[column, lane] = values[rows[lane], column]


@kernel_inlined
def improvements(distances: Any, rows: Any, found: Neighbours, query: int) -> int:
    """Return a bit for each lane that does not come after the query's last neighbour."""
    last = found.rows.shape[1] - 1
    limit = broadcast(found.squared_distances[query, last])
    within = bits_at_most(distances, limit)
    if within:  # NO_ROW is the highest of the unsigned row numbers
        is_lower = bits_at_most(rows, broadcast_row(found.rows[query, last]))
        within &= is_lower | ~bits_equal(distances, limit)
    return within


@kernel_inlined
def nearest_lane(distances: Any, lanes: int) -> tuple[int, float]:
    """Return the first of the nearest lanes among the set bits, and its distance."""
    shortest = smallest(where_bit(lanes, distances, broadcast(np.inf)))
    return lowest_bit(bits_equal(distances, broadcast(shortest)) & lanes), shortest


@kernel_inlined
def offer(
    distances: Any, rows: np.ndarray, lanes: int, own: int, found: Neighbours, query: int
) -> None:
    """Insert the rows in some lanes among the query's neighbours, except for `own` and NO_ROW.

    `rows` holds their numbers as uint32. The nearest goes first, so that few are inserted in vain.
    """
    numbers = load(rows, 0)
    waiting = lanes & improvements(distances, numbers, found, query)
    if waiting:
        waiting &= ~bits_equal(numbers, broadcast_row(own))
        waiting &= ~bits_equal(numbers, broadcast_row(NO_ROW))
    best, shortest = found.rows[query], found.squared_distances[query]
    while waiting:
        lane, distance = nearest_lane(distances, waiting)
        row, place, one = rows[np.uint64(lane)], np.uint64(len(best) - 1), np.uint64(1)
        while place and (
            shortest[place - one] > distance
            or (shortest[place - one] == distance and np.uint32(best[place - one]) > row)
        ):
            best[place], shortest[place] = best[place - one], shortest[place - one]
            place -= one
        best[place], shortest[place] = row, distance
        waiting &= improvements(distances, numbers, found, query) & ~(1 << lane)
