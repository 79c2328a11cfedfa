"""Scoring up to 64 subsets at once, by following each row's list to its first selected entry."""

import numpy as np

from knnbench.neighbours.compiled import kernel, kernel_for_threads, kernel_inlined
from knnbench.neighbours.vectors.bits import prefetch

_STRIDE = 8  # list entries that are read before checking whether a row is finished
_BLOCK = 256  # rows whose next entries wait in the first-level cache


@kernel
def members_of(subsets: np.ndarray) -> np.ndarray:
    """Return a word for each row, whose bit s says that subset s holds the row."""
    members, byte = np.zeros(subsets.shape[1], np.int64), np.zeros(subsets.shape[1], np.uint8)
    for subset in range(len(subsets)):  # Eight subsets at a time are collected in bytes.
        bit, selected = np.uint8(1 << subset % 8), subsets[subset]
        for row in range(len(members)):
            byte[row] |= bit * selected[row]
        if subset % 8 == 7 or subset == len(subsets) - 1:
            for row in range(len(members)):
                members[row], byte[row] = members[row] | np.int64(byte[row]) << (subset & -8), 0
    return members


@kernel_for_threads
def walk(
    lists: np.ndarray,
    members: np.ndarray,
    positions: np.ndarray,
    pending: np.ndarray,
    correct: np.ndarray,
) -> int:
    """Count the rows at `positions` into `correct`, each for the subsets in its `pending` bits.

    Rows whose lists ran out move to the front of both arrays, and their number is returned.
    """
    count, depth = len(positions), lists.shape[1]
    if depth < _STRIDE:
        return count
    right, waiting = np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.uint32)
    unsettled = 0
    for start in range(0, count, _BLOCK):
        some, bits = positions[start : start + _BLOCK], pending[start : start + _BLOCK]
        left = _walk_block(lists, members, some, bits, right, waiting)
        for subset in range(len(correct)):
            total = 0
            for place in range(len(some)):
                total += right[place] >> subset & 1
            correct[subset] += total
        for place in waiting[:left]:
            positions[unsettled], pending[unsettled] = some[place], bits[place]
            unsettled += 1
    return unsettled


@kernel_inlined
def _walk_block(
    lists: np.ndarray,
    members: np.ndarray,
    positions: np.ndarray,
    pending: np.ndarray,
    right: np.ndarray,
    waiting: np.ndarray,
) -> int:
    count, depth = len(positions), lists.shape[1]
    for place in range(count):
        right[place], waiting[place] = 0, place
    # Entries are read in strides of a fixed length, without branching on what they hold. A
    # mispredicted branch costs more than a stride, and keeps the CPU from fetching several lists.
    for start in range(0, depth, _STRIDE):
        first, left = min(start, depth - _STRIDE), 0
        for place in waiting[:count]:
            entries, unsettled, good = lists[positions[place]][first:], pending[place], right[place]
            prefetch(entries, 2 * _STRIDE if start else 0)
            for step in range(_STRIDE):
                hit = members[entries[step] >> 1] & unsettled
                good |= hit & ((entries[step] & 1) - 1)
                unsettled ^= hit
            pending[place], right[place], waiting[np.uint64(left)] = unsettled, good, place
            left += unsettled != 0
        count = left
    return count
