"""Scoring subsets by a part of the rank matrix, for an index that has no room for all of it.

The subsets of a search soon consist of the same few prototypes. The matrix's lines for those are
kept, so that their distances are measured only once.
"""

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.distance import aligned_empty
from knnbench.neighbours.search.bounding_boxes import Boxes, measure_within
from knnbench.neighbours.subset_index.count_by_ranks import count_by_ranks
from knnbench.neighbours.subset_index.rank_matrix import NO_RANK, as_entries
from knnbench.neighbours.vectors.bits import pack
from knnbench.neighbours.vectors.lanes import LANES, as_keys, load, smallest, store
from knnbench.neighbours.workers import Workers

CACHE_MB = 256
_BLOCK = 2 * LANES  # tiles that are scored together, so that their entries stay in the CPU's cache
_RECENT = 12  # a prototype that was seen within this many calls is expected to stay in use


class RankCache:
    """The lines of the rank matrix for recent prototypes. All their ranks are rounded keys."""

    def __init__(self, boxes: Boxes, labels: np.ndarray, floor: int) -> None:
        self._boxes, self._labels, self._floor = boxes, labels, floor
        self._classes, rows = labels[boxes.order].astype(np.uint32), len(labels)
        blocks = -(-len(boxes.tiles) // _BLOCK)
        self._lines = min(rows, CACHE_MB * 2**20 // (2 * blocks * _BLOCK * (LANES + 1)))
        self._ranks = [  # for each block, [line, position]
            aligned_empty((self._lines, min(_BLOCK, len(boxes.tiles) - first) * LANES), np.uint16)
            for first in range(0, len(boxes.tiles), _BLOCK)
        ]
        self._lowest = aligned_empty((blocks, self._lines, _BLOCK), np.uint16)
        self._reach = np.zeros((blocks, _BLOCK), np.uint16)
        self._names = np.zeros(0, np.uint32)  # [line] the prototype
        self._batch, self._last_batch = _RECENT, np.zeros(rows, np.int64)

    def note(self, subsets: np.ndarray) -> float:
        """Note a batch's prototypes. Return how many are new, or infinity if they would not fit."""
        is_used, self._batch = subsets.any(axis=0), self._batch + 1
        is_new = is_used & (self._last_batch < self._batch - _RECENT)
        is_new[self._names], self._last_batch[is_used] = False, self._batch
        return int(is_new.sum()) if np.count_nonzero(is_used) <= self._lines else np.inf

    def count(self, subsets: np.ndarray, correct: np.ndarray, workers: Workers) -> None:
        """Add the subsets' counts to `correct`. Their prototypes must fit in the cache."""
        self._last_batch[subsets.any(axis=0)] = self._batch = self._batch + 1
        boxes, fresh = self._boxes, self._make_room()
        held = subsets.take(self._names, axis=1)
        shared = held.all(axis=0)
        parts = pack(np.vstack([held & ~shared, shared]))

        def count_block(block: int, _: int) -> np.ndarray:
            first, counts = block * _BLOCK, np.zeros_like(correct)
            ranks, lowest = self._ranks[block], self._lowest[block]
            _fill(
                boxes, self._floor, self._labels, self._classes, self._names, fresh, first,
                ranks, lowest,
            )  # fmt: skip
            order = boxes.order[first * LANES : min((first + _BLOCK) * LANES, len(self._labels))]
            matrix = (boxes.points, order, self._names, ranks, lowest)
            count_by_ranks(*matrix, self._reach[block], parts.copy(), counts)
            return counts

        correct += sum(workers.share_out(count_block, len(self._ranks), 1))

    def _make_room(self) -> np.ndarray:
        """Give a line to each of the batch's prototypes that has none, and return those lines."""
        is_missing = self._last_batch == self._batch
        is_missing[self._names] = False
        missing, taken = np.flatnonzero(is_missing), len(self._names)
        spare = np.arange(taken, min(taken + len(missing), self._lines))
        oldest = self._last_batch[self._names].argsort()[: len(missing) - len(spare)]
        fresh, self._names = np.append(spare, oldest), np.pad(self._names, (0, len(spare)))
        self._names[fresh] = missing
        return fresh


@kernel_in_place
def _fill(
    boxes: Boxes,
    floor: int,
    labels: np.ndarray,
    classes: np.ndarray,
    names: np.ndarray,
    lines: np.ndarray,
    first: int,
    ranks: np.ndarray,
    lowest: np.ndarray,
) -> None:
    """Fill in some lines of the block that begins with the tile `first`."""
    tiles = ranks.shape[1] // LANES
    for line in lines:
        row = names[line]
        for tile in range(tiles):
            keys = as_keys(measure_within(boxes, row, first + tile), floor)
            start = (first + tile) * LANES
            entries = as_entries(keys, load(boxes.order, start), load(classes, start), row, labels)
            store(ranks[line], tile * LANES, entries)
            lowest[line, tile] = smallest(entries)
        for tile in range(tiles, lowest.shape[1]):
            lowest[line, tile] = NO_RANK
