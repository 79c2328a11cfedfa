"""Scoring a subset by how it differs from the most similar subset that was scored recently.

In a steady-state search, a child differs from its parent in only a few prototypes. The rank matrix
shows which rows an added prototype is nearest to. Only the rows whose nearest prototype was removed
have to look for another, which they do by following their neighbour lists.
"""

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place, kernel_inlined
from knnbench.neighbours.distance import Points, aligned_empty
from knnbench.neighbours.subset_index.index import Index
from knnbench.neighbours.subset_index.rank_matrix import NO_RANK, nearest_of
from knnbench.neighbours.subset_index.subset_accuracy import check_subsets, count_correct
from knnbench.neighbours.vectors.bits import (
    count_bits,
    lowest_bit,
    prefetch,
    signed,
    take_rows,
    word_of,
    words_for,
)
from knnbench.neighbours.vectors.lanes import (
    LANES,
    bits_at_most,
    bits_equal,
    broadcast,
    largest,
    load,
    minimum,
    store,
)
from knnbench.neighbours.workers import Workers

_SLOTS = 96  # the number of subsets that are remembered
_ROWS_PER_CHANGE = 20  # a changed prototype costs as much as the searches of this many rows
_LONGEST_GAP = 16  # with more rows than this for each prototype, it is faster to start afresh
_AHEAD = 8  # rows whose lists are fetched before they are read


class RecentSubsets:
    """Scores subsets, and remembers their nearest prototypes. The index must have ranks."""

    def __init__(self, index: Index, workers: Workers) -> None:
        (rows, width), tiles = index.ranks.shape, index.lowest.shape[1]
        # For each slot: each row's entry for its nearest prototype, then each tile's highest entry.
        best = aligned_empty((_SLOTS, width + tiles), np.uint16)
        best[:], best[:, width + width // LANES :] = NO_RANK, 0
        # The two lines after the slots' subsets are scratch space.
        packed, last_used = np.zeros((_SLOTS + 2, words_for(rows)), np.int64), np.arange(_SLOTS)
        self._index, self._workers = index, workers
        self._state = (
            index.points, index.order, index.names, index.lists, index.ranks, index.lowest,
            best, packed, last_used, np.empty((2, width), np.uint32),
        )  # fmt: skip

    def count_correct(self, subsets: np.ndarray) -> np.ndarray:
        """Return the number of correct rows for each subset, given as booleans [subset, row]."""
        subsets = check_subsets(self._index, subsets)
        if _LONGEST_GAP * np.count_nonzero(subsets) < subsets.size:
            return count_correct(self._index, subsets, self._workers)
        correct = np.empty(len(subsets), np.int64)
        _count(subsets, correct, *self._state)
        return correct


@kernel_in_place
def _count(
    subsets: np.ndarray,
    correct: np.ndarray,
    points: Points,
    order: np.ndarray,
    names: np.ndarray,
    lists: np.ndarray,
    ranks: np.ndarray,
    lowest: np.ndarray,
    remembered: np.ndarray,
    packed: np.ndarray,
    last_used: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Score each subset, and remember it in the slot that has gone unused for longest."""
    (rows, width), length, one = ranks.shape, lists.shape[1], broadcast(np.uint16(1))
    changed, searching, listed, prototypes = packed[-1], packed[-2], scratch[0], scratch[1]
    for subset in range(len(subsets)):
        selected, slot, now = subsets[subset], 0, 0
        for other in range(len(last_used)):
            slot = other if last_used[other] < last_used[slot] else slot
            now = max(now, last_used[other] + 1)
        for word in range(len(changed)):
            changed[word] = word_of(selected, word)
        parent, changes = _most_similar(packed[: len(last_used)], changed)
        last_used[parent] = last_used[slot] = now
        for word in range(len(changed)):
            packed[slot, word], changed[word] = changed[word], changed[word] ^ packed[parent, word]

        best, before, count = remembered[slot], remembered[parent], take_rows(changed, listed)
        if _ROWS_PER_CHANGE * changes < rows:
            for start in range(0, len(best), LANES):
                store(best, start, load(before, start))
            _apply(listed[:count], ranks, lowest, best, searching)
            count = take_rows(searching, listed)
        else:  # every row searches from the start of its list
            for position in range(width):
                listed[position], best[position], count = position, 0, rows

        members = 0
        for each in range(count):
            position, later = listed[each], listed[np.uint64(min(each + _AHEAD, count - 1))]
            prefetch(lists, later * length + (best[later] >> 1))
            prefetch(lists, later * length + (best[later] >> 1) + 16)
            for place in range(best[position] >> 1, length):
                entry = lists[position, np.uint64(place)]
                if selected[np.uint32(entry >> 1)]:
                    best[position] = place << 1 | entry & 1
                    break
            else:  # the list has no selected row, so all prototypes are compared
                if not members:
                    for word in range(len(changed)):
                        changed[word] = packed[slot, word]
                    members = take_rows(changed, prototypes)
                winner = nearest_of(
                    prototypes[:members], -1, signed(position), NO_RANK,
                    points, order, names, ranks, lowest,
                )  # fmt: skip
                best[position] = ranks[winner, position]

        right = 0
        for tile in range(width // LANES):
            nearest = load(best, tile * LANES)
            best[width + tile], wrong = largest(nearest) | 1, bits_equal(nearest | one, nearest)
            right += count_bits(~wrong & ~(-1 << min(LANES, rows - tile * LANES)))
        correct[subset] = right


@kernel_inlined
def _most_similar(packed: np.ndarray, bits: np.ndarray) -> tuple[int, int]:
    """Return the line of `packed` that differs from `bits` in the fewest bits, and their number."""
    closest, fewest = 0, 1 << 62
    for line in range(len(packed)):
        differences = 0
        for word in range(len(bits)):
            differences += count_bits(packed[line, word] ^ bits[word])
        if differences < fewest:
            closest, fewest = line, differences
    return closest, fewest


@kernel_inlined
def _apply(
    changed: np.ndarray,
    ranks: np.ndarray,
    lowest: np.ndarray,
    best: np.ndarray,
    searching: np.ndarray,
) -> None:
    """Lower `best` by the changed prototypes, and set a bit for each row that has to search.

    A row has to search if a changed prototype has the same rank as its nearest one. This means that
    its nearest prototype was removed, or that an added one ties with it. A removed prototype cannot
    have a lower rank than the nearest, so added and removed ones need not be told apart.
    """
    (rows, width), one = ranks.shape, broadcast(np.uint16(1))
    for prototype in changed:
        for first in range(0, lowest.shape[1], LANES):
            prefetch(lowest, prototype * lowest.shape[1] + first)
    for turn in range(2 * len(changed)):  # The first round only fetches the entries.
        prototype = changed[np.uint64(turn - len(changed) * (turn >= len(changed)))]
        for first in range(0, lowest.shape[1], LANES):
            tiles = bits_at_most(load(lowest[prototype], first), load(best, width + first))
            while tiles:
                start, tiles = (first + lowest_bit(tiles)) * LANES, tiles & (tiles - 1)
                if turn < len(changed):
                    prefetch(ranks[prototype], start)
                    continue
                entries, nearest = load(ranks[prototype], start), load(best, start)
                store(best, start, minimum(nearest, entries))
                equal = bits_equal(entries | one, nearest | one)
                searching[np.uint64(start >> 6)] |= equal << (start & LANES)
    searching[-1] &= ~(-2 << (rows - 1) % 64)  # the last tile's spare lanes have no lists
