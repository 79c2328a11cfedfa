"""The rank matrix, which orders all rows by their distance from each row.

A row's first neighbours have the ranks 0, 1, 2 and so on. Beyond them, a rank is made from the
leading bits of the distance. A farther row never has a lower rank, but rows at almost the same
distance may share one. Those have to be measured to find the nearer.
"""

from typing import Any

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place, kernel_inlined
from knnbench.neighbours.distance import Points, measure_pair
from knnbench.neighbours.subset_index.neighbour_lists import SORTED, kth_smallest_keys
from knnbench.neighbours.vectors.bits import prefetch, signed
from knnbench.neighbours.vectors.lanes import (
    LANES,
    LAST_KEY,
    bits_equal,
    broadcast,
    broadcast_row,
    load,
    minimum,
    scale_keys,
    smallest,
    store,
    where_bit,
    where_less,
)

# A row's entry for itself. It is higher than any other, and it is odd, so a row that has no
# neighbour counts as misclassified.
NO_RANK = 0xFFFF

_AHEAD = 32  # rows whose entries are fetched before they are written


@kernel_in_place
def write_ranks(
    keys: np.ndarray,
    piles: np.ndarray,
    limits: np.ndarray,
    counts: np.ndarray,
    factors: np.ndarray,
    order: np.ndarray,
    classes: np.ndarray,
    labels: np.ndarray,
    tile: int,
    ranks: np.ndarray,
    lowest: np.ndarray,
) -> None:
    """Write a `TileSorter`'s result to an `Index`. `classes` must be `labels[order]`.

    Each query's keys are stretched so that they grow about as fast as those of the others. The
    lowest entry of a tile then rules out as many prototypes as it would with exact ranks.
    """
    # About twice as many rows as there are piles lie within this key.
    kth_smallest_keys(piles, 6 * len(piles) // 7 + 1, factors)
    for lane in range(LANES):
        span = max(signed(factors[lane]) - signed(limits[lane]), 1)
        factors[lane] = min(max(256 * 3 * len(piles) // span, 256 // 4), 256 * 8)
    start, first_far = tile * LANES, load(limits, 0) + broadcast(np.uint16(1))
    own, own_classes, mark = load(order, start), load(classes, start), broadcast(np.uint16(SORTED))
    count, factor = load(counts, 0), load(factors, 0)
    for row in range(len(ranks)):
        prefetch(ranks, (row + _AHEAD) * ranks.shape[1] + start)
        key = load(keys, row * LANES)
        rank = where_less(key, mark, count + scale_keys(key - first_far, factor), key - mark)
        entries = as_entries(rank, own, own_classes, row, labels)
        store(ranks, row * ranks.shape[1] + start, entries)
        lowest[row, tile] = smallest(entries)


@kernel_inlined
def as_entries(ranks: Any, queries: Any, classes: Any, row: int, labels: np.ndarray) -> Any:
    """Pack the ranks that a tile's queries give to `row`. The first three arguments are lanes."""
    ranks = minimum(ranks, broadcast(np.uint16(LAST_KEY - 1)))
    alike = bits_equal(classes, broadcast_row(labels[row]))
    entries = where_bit(alike, ranks + ranks, ranks + ranks + broadcast(np.uint16(1)))
    return where_bit(
        bits_equal(queries, broadcast_row(row)), broadcast(np.uint16(NO_RANK)), entries
    )


@kernel_in_place
def nearest_of(
    prototypes: np.ndarray,
    barred: int,
    position: int,
    bound: int,
    points: Points,
    order: np.ndarray,
    names: np.ndarray,
    ranks: np.ndarray,
    lowest: np.ndarray,
) -> int:
    """Return the prototype, other than `barred`, that is nearest to the row at `position`.

    Prototypes are lines of the matrix, and `names` gives their rows. Only entries up to `bound` are
    considered. If there is none, the row itself is returned.
    """
    winner, shortest, bound = signed(order[position]), np.inf, min(bound | 1, NO_RANK - 1)
    query, tile = points.values[winner], np.uint64(position // LANES)
    for prototype in prototypes:
        if lowest[prototype, tile] > bound or prototype == barred:
            continue
        entry = signed(ranks[prototype, position])
        if entry <= bound:
            distance, bound = (
                measure_pair(query, points.values[names[prototype]], points),
                entry | 1,
            )
            if distance < shortest or (distance == shortest and names[prototype] < names[winner]):
                winner, shortest = signed(prototype), distance
    return winner
