"""The rank matrix, which orders all rows by their distance from each row.

A row's first neighbours have the ranks 0, 1, 2 and so on. Beyond them, a rank is made from the
leading bits of the distance. A farther row never has a lower rank, but rows at almost the same
distance may share one. Those have to be measured to find the nearer.
"""

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.distance import Points, measure_pair
from knnbench.neighbours.vectors.bits import prefetch, signed
from knnbench.neighbours.vectors.lanes import (
    LANES,
    LAST_KEY,
    bits_equal,
    broadcast,
    broadcast_row,
    load,
    minimum,
    smallest,
    store,
    where_bit,
)

# A row's entry for itself. It is higher than any other, and it is odd, so a row that has no
# neighbour counts as misclassified.
NO_RANK = 0xFFFF

_AHEAD = 32  # rows whose entries are fetched before they are written


@kernel_in_place
def write_ranks(
    keys: np.ndarray,
    shifts: np.ndarray,
    order: np.ndarray,
    classes: np.ndarray,
    labels: np.ndarray,
    tile: int,
    ranks: np.ndarray,
    lowest: np.ndarray,
) -> None:
    """Write a `TileSorter`'s result to an `Index`. `classes` must be `labels[order]`."""
    start = tile * LANES
    shift, own, own_classes = load(shifts, 0), load(order, start), load(classes, start)
    one, highest = broadcast(np.uint16(1)), broadcast(np.uint16(LAST_KEY - 1))
    for row in range(len(ranks)):
        prefetch(ranks, (row + _AHEAD) * ranks.shape[1] + start)
        rank = minimum(load(keys, row * LANES) + shift, highest)
        alike = bits_equal(own_classes, broadcast_row(labels[row]))
        entries = where_bit(alike, rank + rank, rank + rank + one)
        itself = bits_equal(own, broadcast_row(row))
        entries = where_bit(itself, broadcast(np.uint16(NO_RANK)), entries)
        store(ranks, row * ranks.shape[1] + start, entries)
        lowest[row, tile] = smallest(entries)


@kernel_in_place
def nearest_of(
    prototypes: np.ndarray,
    barred: int,
    position: int,
    bound: int,
    points: Points,
    order: np.ndarray,
    ranks: np.ndarray,
    lowest: np.ndarray,
) -> int:
    """Return the prototype, other than `barred`, that is nearest to the row at `position`.

    Only entries up to `bound` are considered. If there is none, the row itself is returned.
    """
    winner, shortest, bound = signed(order[position]), np.inf, min(bound | 1, NO_RANK - 1)
    query, tile = points.values[winner], np.uint64(position // LANES)
    for prototype in prototypes:
        if lowest[prototype, tile] > bound or prototype == barred:
            continue
        entry = signed(ranks[prototype, position])
        if entry <= bound:
            distance, bound = measure_pair(query, points.values[prototype], points), entry | 1
            if distance < shortest or (distance == shortest and prototype < winner):
                winner, shortest = signed(prototype), distance
    return winner
