"""The neighbour index of a training set, from which its subsets are scored."""

from typing import NamedTuple

import numpy as np

from knnbench.neighbours.distance import Points, aligned_empty, as_tiles, padded
from knnbench.neighbours.search import matrix_product
from knnbench.neighbours.search.bounding_boxes import Boxes, make_boxes, spatial_order
from knnbench.neighbours.search.nearest import k_nearest
from knnbench.neighbours.subset_index.branch_and_bound import (
    PrototypeSets,
    make_prototype_sets,
    share_measured,
)
from knnbench.neighbours.subset_index.count_by_cache import RankCache
from knnbench.neighbours.subset_index.neighbour_lists import Plan, TileSorter, make_plan
from knnbench.neighbours.subset_index.rank_matrix import NO_RANK, write_ranks
from knnbench.neighbours.vectors.lanes import LANES
from knnbench.neighbours.workers import ONE_THREAD, Workers

# The number of entries in a row's neighbour list. They fill an odd number of cache lines, since
# otherwise all lists would start in the same cache set.
LIST_LENGTH = 272
# The rank matrix grows with the square of the rows: above this size the index does without it.
RANK_BUDGET_MB = 1024
# Without the rank matrix, lists are longer. A shrinking subset resumes each list where it stopped,
# so it gains from still longer ones if `search_cost` is above _SLOW_SEARCH.
_LENGTH_WITHOUT_RANKS, _LENGTH_FOR_SHRINKING, _SLOW_SEARCH = 528, 2064, 12
TYPICAL_SIZE = 250  # prototypes in the subset from which costs are estimated
_SAMPLED_TILES = 50


class Index(NamedTuple):
    """For each row, the other rows in order of distance, with ties going to the lower row.

    A row that looks for neighbours is identified by its position in `order`, where the rows of a
    tile are near each other. A neighbour is identified by its row number. In the packed entries,
    `wrong` is 1 if the two rows have different classes.
    """

    points: Points
    labels: np.ndarray  # [row]
    order: np.ndarray  # [position] the row number; the last is repeated to fill its tile
    lists: np.ndarray  # [position, place] the first neighbours, as `row << 1 | wrong`
    names: np.ndarray  # [line of `ranks`] its row; the two differ only in a `RankCache`
    # If the rank matrix would not fit, the next three are empty, and `boxes` and `cache` are set.
    # Only the ranks of the rows in a list are sure to be unique: see `rank_matrix`.
    ranks: np.ndarray  # [row, position] the row's rank as a neighbour, as `rank << 1 | wrong`
    lowest: np.ndarray  # [row, tile] the lowest of those entries within the tile
    reach: np.ndarray  # [tile] the highest rank that recent subsets needed; only a hint for speed
    boxes: Boxes | None
    search_cost: float  # nanoseconds that a prototype adds to a tile's search, on average
    cache: RankCache | None = None


def has_ranks(rows: int, budget_mb: float = RANK_BUDGET_MB) -> bool:
    return 2 * rows * rows <= budget_mb * 2**20 and rows <= NO_RANK >> 1


def longest_list(rows: int) -> int:
    """Return the greatest length that the lists may have in an index without ranks."""
    fits = 8 * rows * _LENGTH_FOR_SHRINKING <= RANK_BUDGET_MB * 2**20
    return _LENGTH_FOR_SHRINKING if fits else _LENGTH_WITHOUT_RANKS


def build_index(
    points: Points,
    labels: np.ndarray,
    budget_mb: float = RANK_BUDGET_MB,
    list_length: int | None = None,
    workers: Workers = ONE_THREAD,
    for_shrinking: bool = False,
) -> Index:
    """Build the index of the rows. The options affect time and memory, but never a result."""
    (rows, columns), ranked = points.values.shape, has_ranks(len(labels), budget_mb)
    labels = np.array(labels, dtype=np.int32)
    boxes = make_boxes(points, spatial_order(points))
    order, tiles, names = boxes.order, len(boxes.tiles), np.arange(rows, dtype=np.uint32)
    length = min(list_length or LIST_LENGTH, rows - 1)
    plan = make_plan(boxes, length)
    if ranked:
        lists = np.empty((rows, length), np.uint32)
        ranks = aligned_empty((rows, len(order)), np.uint16)
        lowest = aligned_empty((rows, padded(tiles)), np.uint16)
        lowest[:, tiles:] = NO_RANK
        _fill(plan, labels, lists, workers, (ranks, lowest))
        share = np.mean(lowest[:: rows // TYPICAL_SIZE + 1, :tiles] < 8 * rows / TYPICAL_SIZE)
        reach, cost = np.zeros(lowest.shape[1], np.uint16), 12 * float(share)
        return Index(points, labels, order, lists, names, ranks, lowest, reach, None, cost)

    cost = 6 * columns * (0.05 + share_measured(boxes, _typical_subset(boxes), _SAMPLED_TILES))
    # On many wide rows, boxes rule out little and a matrix product is the fastest search.
    is_wide = matrix_product.suits(points, _LENGTH_WITHOUT_RANKS) and not has_ranks(rows)
    is_slow = cost > _SLOW_SEARCH and not is_wide
    length = list_length or (
        longest_list(rows) if for_shrinking and is_slow else _LENGTH_WITHOUT_RANKS
    )
    lists, nothing = np.empty((rows, min(length, rows - 1)), np.uint32), np.empty((0, 0), np.uint16)
    if is_wide:
        found = k_nearest(points, length, return_distance=False, n_jobs=workers.threads).rows
        lists[:] = (found << 1 | (labels[found] != labels[:, np.newaxis]))[order[:rows]]
    else:
        _fill(plan._replace(depth=lists.shape[1]), labels, lists, workers)
    cache, reach = RankCache(boxes, labels, plan.floor), nothing.ravel()
    return Index(points, labels, order, lists, names, nothing, nothing, reach, boxes, cost, cache)


def _fill(
    plan: Plan,
    labels: np.ndarray,
    lists: np.ndarray,
    workers: Workers,
    matrices: tuple[np.ndarray, np.ndarray] | None = None,
) -> None:
    """Fill in the `lists` of an `Index`, and its `ranks` and `lowest` if they are given."""
    boxes, rows = plan.boxes, len(labels)
    classes = labels[boxes.order].astype(np.uint32)
    all_rows = None if matrices else as_tiles(boxes.points.values, np.arange(rows))

    def fill_part(first: int, last: int) -> None:
        sorter, scratch = TileSorter(plan), np.empty(LANES, np.uint16)
        for tile in range(first, last):
            if all_rows is not None:
                sorter.skip_far_rows(tile, all_rows)
            sorter.fill_lists(tile, labels, lists)
            if matrices:
                found = (sorter.keys, sorter.piles, sorter.limits, sorter.counts, scratch)
                write_ranks(*found, boxes.order, classes, labels, tile, *matrices)

    workers.share_out_uneven(fill_part, len(boxes.tiles), 1)


def _typical_subset(boxes: Boxes) -> PrototypeSets:
    members = np.zeros(len(boxes.points.values), np.int64)
    members[boxes.order[:: len(members) // TYPICAL_SIZE + 1]] = 1
    return make_prototype_sets(boxes.points, members)
