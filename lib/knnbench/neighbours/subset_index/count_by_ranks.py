"""Scoring subsets by the rank matrix: a row's nearest prototype is the one of lowest rank.

A prototype matters only to the tiles near it. Each tile has a reach, which is a guess at the
highest rank that its rows will need, and it reads only the prototypes that have a rank within that
reach. If the guess proves too low, it reads the others too.
"""

import numpy as np

from knnbench.neighbours.compiled import kernel_for_threads, kernel_in_place, kernel_inlined
from knnbench.neighbours.distance import Points
from knnbench.neighbours.subset_index.rank_matrix import NO_RANK, nearest_of
from knnbench.neighbours.vectors.bits import count_bits, lowest_bit, prefetch, signed, take_rows
from knnbench.neighbours.vectors.lanes import (
    LANES,
    bits_at_most,
    bits_equal,
    broadcast,
    largest,
    load,
    minimum,
    store,
    where_bit,
)

_WIDEST_MARGIN = 400  # the most that a reach exceeds the need by; far ranks have large gaps


@kernel_for_threads
def count_by_ranks(
    points: Points,
    order: np.ndarray,
    names: np.ndarray,
    ranks: np.ndarray,
    lowest: np.ndarray,
    reach: np.ndarray,
    parts: np.ndarray,
    correct: np.ndarray,
) -> None:
    """Add each subset's count to `correct`, and update `reach` for the next call.

    `parts` holds each subset's own rows as bits, and then the rows that all subsets share.
    `order` must not include the last tile's spare lanes.
    """
    rows, width = len(order), ranks.shape[1]
    prototypes, one = np.empty(len(names), np.uint32), broadcast(np.uint16(1))
    memory = np.empty(4 * width + 2 * len(reach) + LANES, np.uint16)
    memory = memory[-np.int64(memory.ctypes.data) % 64 // 2 :]
    base, best = memory[:width], memory[width : 2 * width]
    base_ties, ties = memory[2 * width : 3 * width], memory[3 * width : 4 * width]
    guess, needed = memory[4 * width :][: len(reach)], memory[4 * width + len(reach) :]
    for tile in range(len(reach)):
        guess[tile], needed[tile] = reach[tile], 0
    for start in range(0, width, LANES):
        store(base, start, broadcast(np.uint16(NO_RANK)))
        store(base_ties, start, broadcast(np.uint16(NO_RANK)))
    shared = take_rows(parts[-1], prototypes)
    _take_minimum(base, base_ties, ranks, lowest, guess, prototypes[:shared])
    for tile in range(width // LANES):  # no subset needs more than the shared prototypes do
        guess[tile] = min(guess[tile], largest(load(base, tile * LANES)) | 1)

    for subset in range(len(correct)):
        size, right = shared + take_rows(parts[subset], prototypes[shared:]), 0
        members = prototypes[:size]
        for start in range(0, width, LANES):
            store(best, start, load(base, start))
            store(ties, start, load(base_ties, start))
        _take_minimum(best, ties, ranks, lowest, guess, members[shared:])
        for tile in range(width // LANES):
            start = tile * LANES
            highest = largest(load(best, start)) | 1
            if highest > guess[tile]:
                for prototype in members:
                    if guess[tile] < lowest[prototype, tile] <= highest:
                        _lower(best, ties, ranks, prototype, tile)
                highest = largest(load(best, start)) | 1
            needed[tile], nearest = max(needed[tile], highest), load(best, start)
            wrong = bits_equal(nearest | one, nearest)
            good = ~wrong & ~(-1 << min(LANES, rows - start))
            # If a right and a wrong prototype share a rank, the right one has the lower entry.
            # Such a row has been counted as right, and is taken off if the wrong one is nearer.
            unsure = good & bits_equal(load(ties, start) | one, nearest | one)
            right += count_bits(good)
            while unsure:
                position, unsure = start + lowest_bit(unsure), unsure & (unsure - 1)
                bound = signed(best[position])
                winner = nearest_of(
                    members, -1, position, bound, points, order, names, ranks, lowest
                )
                right -= ranks[winner, position] & 1
        correct[subset] += right
    for tile in range(width // LANES):
        margin = min(needed[tile] // 4, _WIDEST_MARGIN)
        reach[tile] = min(max(needed[tile] + margin, reach[tile] * 63 // 64), NO_RANK - 1)


@kernel_in_place
def _take_minimum(
    best: np.ndarray,
    ties: np.ndarray,
    ranks: np.ndarray,
    lowest: np.ndarray,
    reach: np.ndarray,
    prototypes: np.ndarray,
) -> None:
    """Lower `best` to each prototype's ranks, in the tiles that have it within their reach."""
    for place, prototype in enumerate(prototypes):
        later = prototypes[np.uint64(min(place + 3, len(prototypes) - 1))]
        for first in range(0, len(reach), LANES):
            prefetch(lowest, later * len(reach) + first)
            tiles = bits_at_most(load(lowest, prototype * len(reach) + first), load(reach, first))
            while tiles:
                _lower(best, ties, ranks, prototype, first + lowest_bit(tiles))
                tiles &= tiles - 1


@kernel_inlined
def _lower(
    best: np.ndarray, ties: np.ndarray, ranks: np.ndarray, prototype: int, tile: int
) -> None:
    """Lower one tile of `best` to a prototype's entries.

    If the prototype has the same rank as a row's nearest so far, and only one of the two has the
    row's class, that entry is noted in `ties`. The tie matters only if no lower rank follows.
    """
    entries, nearest = load(ranks[prototype], tile * LANES), load(best, tile * LANES)
    store(best, tile * LANES, minimum(nearest, entries))
    tied = bits_equal(entries ^ broadcast(np.uint16(1)), nearest)
    if tied:
        store(ties, tile * LANES, where_bit(tied, nearest, load(ties, tile * LANES)))
