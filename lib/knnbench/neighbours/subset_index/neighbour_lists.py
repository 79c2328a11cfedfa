"""Finding and sorting the first neighbours of a tile's rows, which are called its queries.

Each distance is rounded to a key of 15 bits, so that a larger distance never has a smaller key.
The keys give each query a limit within which its first neighbours lie, and only the rows within
that limit are sorted by their exact distances.
"""

from typing import NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.distance import Points, aligned_empty, as_tiles, measure_tile, padded
from knnbench.neighbours.exact_sums import expand, measure_expanded
from knnbench.neighbours.search.bounding_boxes import Boxes, bound_tile
from knnbench.neighbours.vectors.bits import lowest_bit, prefetch, signed
from knnbench.neighbours.vectors.lanes import (
    KEY_BITS,
    LANES,
    LAST_KEY,
    as_keys,
    bits_at_most,
    broadcast,
    largest,
    load,
    minimum,
    store,
    where_less,
)
from knnbench.neighbours.vectors.sorting import Sorter, make_sorter, sort

SORTED = LAST_KEY + 1
_OCTAVE = 1 << KEY_BITS  # the number of keys between a squared distance and its double
_MEDIAN_KEY = LAST_KEY - 10 * _OCTAVE  # the key of the median distance
_AHEAD = 8  # rows whose coordinates and results are fetched before they are measured
_SAMPLE = 8  # the number of rows from which the keys are planned
# The number of neighbours to sort for each row, if no two share a key. Sorting more takes longer,
# but leaves fewer prototypes that share a rank and have to be measured again. The best number grows
# with the square root of the number of rows that share a key.
_DEPTH = 160


class Plan(NamedTuple):
    """How distances are measured and rounded. It affects the time, but no result."""

    boxes: Boxes
    rows: Points  # the boxes' points, which are expanded if their sums are exact
    factors: np.ndarray  # [column, 1] what the `rows` are multiplied by in a tile
    floor: int  # the origin of the keys
    depth: int  # the least number of neighbours that are sorted for each query


class TileSorter:
    """One thread's memory for sorting the first neighbours of each query of a tile.

    After `fill_lists`, the `keys` of the rows that were sorted have been replaced by
    `SORTED + rank`. For each query, `counts` holds the number of those rows, and `limits` the
    highest key that they could have.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan, self._guess, rows = plan, 0, len(plan.rows.values)
        self._ends = np.flatnonzero(plan.rows.weights).astype(np.uint64)
        self.distances = aligned_empty((rows, LANES), np.float64)
        self.keys = aligned_empty((rows, LANES), np.uint16)
        self.counts, self.limits = aligned_empty((2, LANES), np.uint16)
        self.piles = aligned_empty((min(3 * plan.depth + 1, rows), LANES), np.uint16)
        self._bounds = aligned_empty((padded(rows),), np.uint16)
        self._bounds[:rows], self._bounds[rows:] = 0, LAST_KEY + 1
        self._near, self._lanes, self._chosen = np.empty((3, rows + 1), np.uint32)
        self._bits, self._sorter = np.empty(rows, np.uint64), make_sorter(rows)

    def skip_far_rows(self, tile: int, all_rows: np.ndarray) -> None:
        """Measure only the rows that may be near this tile's box. `all_rows` are given as tiles."""
        boxes, floor = self._plan.boxes, self._plan.floor
        _bound(boxes.lows[tile], boxes.highs[tile], all_rows, boxes.points, floor, self._bounds)

    def measure(self, queries: np.ndarray) -> int:
        """Measure from up to LANES rows, and return how many rows are within some limit."""
        boxes, rows, factors, floor, depth = self._plan
        tile = as_tiles(rows.values, queries)[0]
        tile *= factors
        count, self._guess = _measure(
            rows, self._ends, boxes.exact, floor, depth + 1, tile,
            self._bounds, self._guess, self.distances, self.keys, self.piles, self.limits,
            self._near, self._lanes,
        )  # fmt: skip
        return count

    def fill_lists(self, tile: int, labels: np.ndarray, lists: np.ndarray) -> None:
        """Fill in this tile's part of the `lists` of an `Index`."""
        queries = self._plan.boxes.order[tile * LANES : (tile + 1) * LANES]
        count = self.measure(queries)
        _sort_near(
            queries, labels, self._near[:count], self._lanes,
            self.distances.view(np.uint64), self._chosen, self._bits, self._sorter,
            self.keys, self.counts, lists[tile * LANES :],
        )  # fmt: skip


def make_plan(boxes: Boxes, list_length: int) -> Plan:
    """Plan for a rank matrix, from the distances of a sample of rows."""
    rows, columns = boxes.points.values.shape
    points, factors = expand(boxes.points) if boxes.exact else (boxes.points, np.ones(columns))
    plan = Plan(boxes, points, factors[:, np.newaxis], 0, 0)
    sample, sorter = np.arange(0, rows, -(-rows // _SAMPLE)), TileSorter(plan)
    sorter.measure(sample)
    keys = sorter.distances.view(np.int64)[:, : len(sample)].T >> 52 - KEY_BITS
    keys = np.sort(keys.astype(np.int32, order="C"))
    median = np.sort(keys[:, rows // 2])[len(sample) // 2] or keys.max()
    beyond = keys[:, list_length : 4 * list_length]
    rows_per_key = beyond.size / (np.count_nonzero(np.diff(beyond)) + len(sample))
    depth = max(round(_DEPTH * rows_per_key**0.5), list_length)
    return plan._replace(floor=int(median) - _MEDIAN_KEY, depth=min(depth, rows - 1))


@kernel_in_place
def _bound(
    low: np.ndarray,
    high: np.ndarray,
    tiles: np.ndarray,
    points: Points,
    floor: int,
    bounds: np.ndarray,
) -> None:
    for tile in range(len(tiles)):
        distances = bound_tile(low, high, tiles[tile], tiles[tile], points)
        store(bounds, tile * LANES, as_keys(distances, floor))
    for spare in range(len(points.values), len(bounds)):
        bounds[spare] = LAST_KEY + 1


@kernel_in_place
def _measure(
    points: Points,
    ends: np.ndarray,
    exact: bool,
    floor: int,
    wanted: int,
    tile: np.ndarray,
    bounds: np.ndarray,
    guess: int,
    distances: np.ndarray,
    keys: np.ndarray,
    piles: np.ndarray,
    limits: np.ndarray,
    near: np.ndarray,
    lanes: np.ndarray,
) -> tuple[int, int]:
    """Find for each query a limit that the keys of at least `wanted` rows do not exceed.

    The rows within some query's limit are listed in `near`, in ascending order, with a bit for each
    such query in `lanes`. Return their number, and a `guess` at the next tile's highest limit. A
    row is measured only if its lower bound is within the highest limit.
    """
    for pile in range(len(piles)):
        store(piles, pile * LANES, broadcast(np.uint16(LAST_KEY)))
    values, inner, outer, step, pile = points.values, -1, guess, _OCTAVE // 2, 0
    together = 2 if exact else 1
    while True:
        count = fresh = 0  # Until the end, `lanes` lists the rows that have yet to be measured.
        for first in range(0, len(bounds), LANES):
            within = bits_at_most(load(bounds, first), broadcast(np.uint16(outer)))
            while within:
                row, within = np.uint32(first + lowest_bit(within)), within & (within - 1)
                near[np.uint64(count)], count = row, count + 1
                lanes[np.uint64(fresh)], fresh = row, fresh + (bounds[row] > inner)
        for place in range(0, fresh, together):
            for later in lanes[:fresh][place + _AHEAD : place + _AHEAD + together]:
                prefetch(values, later * values.shape[1])
                prefetch(values, later * values.shape[1] + 8)
                prefetch(keys, later * LANES)
                for line in range(0, LANES, 8):
                    prefetch(distances, later * LANES + line)
            row = lanes[place]
            if exact:
                other = lanes[np.uint64(min(place + 1, fresh - 1))]
                measured, others = measure_expanded(
                    values[row], values[other], tile, ends, points.weights
                )
                store(distances, other * LANES, others)
                store(keys, other * LANES, as_keys(others, floor))
            else:
                measured = measure_tile(values[row], tile, points)
            store(distances, row * LANES, measured)
            store(keys, row * LANES, as_keys(measured, floor))
        for place in range(fresh):
            lowest = minimum(load(keys, lanes[place] * LANES), load(piles, pile * LANES))
            store(piles, pile * LANES, lowest)
            pile = pile + 1 if pile + 1 < len(piles) else 0
        kth_smallest_keys(piles, wanted, limits)
        reach = signed(largest(load(limits, 0)))
        if reach <= outer or count == len(keys):
            break
        inner, outer, step = outer, min(reach, outer + step), 2 * step

    kept, limit = 0, load(limits, 0)
    for place in range(count):
        row = near[place]
        within = bits_at_most(load(keys, row * LANES), limit)
        near[np.uint64(kept)], lanes[np.uint64(kept)] = row, within
        kept += within != 0
    return kept, max(0, reach - _OCTAVE // 2)


@kernel_in_place
def kth_smallest_keys(piles: np.ndarray, k: int, out: np.ndarray) -> None:
    """Find the k-th smallest key in each lane, by bisection.

    The rows have been dealt into piles, and `piles` holds the lowest key of each. No row is in two
    piles, so at least k rows have a key that does not exceed the result.
    """
    limit, one, step = broadcast(np.uint16(0)), broadcast(np.uint16(1)), (LAST_KEY + 1) // 2
    while step:
        trial, below = limit + broadcast(np.uint16(step)), broadcast(np.uint16(0))
        for pile in range(len(piles)):
            below = where_less(load(piles, pile * LANES), trial, below + one, below)
        limit, step = where_less(below, broadcast(np.uint16(k)), trial, limit), step // 2
    store(out, 0, limit)


@kernel_in_place
def _sort_near(
    queries: np.ndarray,
    labels: np.ndarray,
    near: np.ndarray,
    lanes: np.ndarray,
    distances: np.ndarray,
    chosen: np.ndarray,
    bits: np.ndarray,
    sorter: Sorter,
    keys: np.ndarray,
    counts: np.ndarray,
    lists: np.ndarray,
) -> None:
    """Sort the rows within each query's limit, and fill in its list."""
    for lane in range(LANES):
        query, count = queries[lane], 0
        for place in range(len(near)):
            chosen[np.uint64(count)] = near[place]
            count += lanes[place] >> lane & 1
        others = 0
        for place in range(count):
            row = chosen[place]
            chosen[np.uint64(others)], bits[np.uint64(others)] = row, distances[row, lane]
            others += row != query
        # The rows are in ascending order, so a stable sort gives a tie to the lower row.
        sort(bits[:others], sorter)
        counts[lane] = others
        for rank in range(others):
            keys[chosen[sorter.order[rank]], lane] = SORTED + rank
        if lane < len(lists):
            for rank in range(lists.shape[1]):
                row = chosen[sorter.order[rank]]
                lists[lane, rank] = row << 1 | (labels[row] != labels[query])
