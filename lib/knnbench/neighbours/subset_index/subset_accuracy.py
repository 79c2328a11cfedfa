"""Leave-one-out scoring of subsets of the training rows as prototypes for 1-NN.

A subset's score is the number of training rows whose nearest prototype, other than the row itself,
has the same class. There are three strategies, which give the same counts for up to 64 subsets at
once. Which is fastest depends on whether the subsets select few rows (sparse) or many (dense):

- BY_RANKS takes the minimum over the selected rows of the rank matrix (sparse or few subsets);
- BY_LISTS follows each row's neighbour list to its first selected entry (many dense subsets);
- BY_BOXES measures distances (sparse subsets, where the index has no ranks).

An index without ranks can use BY_RANKS too, if its cache has room for the batch's prototypes.
"""

import math

import numpy as np

from knnbench.neighbours.compiled import kernel, kernel_in_place
from knnbench.neighbours.distance import Points
from knnbench.neighbours.subset_index.count_by_boxes import count_by_boxes
from knnbench.neighbours.subset_index.count_by_lists import members_of, walk
from knnbench.neighbours.subset_index.count_by_ranks import count_by_ranks
from knnbench.neighbours.subset_index.index import TYPICAL_SIZE, Index
from knnbench.neighbours.subset_index.rank_matrix import NO_RANK, nearest_of
from knnbench.neighbours.vectors.bits import (
    WORD,
    count_bits,
    signed,
    take_rows,
    word_of,
    words_for,
)
from knnbench.neighbours.vectors.lanes import LANES
from knnbench.neighbours.workers import ONE_THREAD, Workers

BY_RANKS, BY_LISTS, BY_BOXES = range(3)


def check_subsets(index: Index, subsets: np.ndarray) -> np.ndarray:
    """Return the subsets in the layout that the kernels assume, since they check no bounds."""
    subsets = np.ascontiguousarray(subsets, dtype=np.bool_)
    if subsets.ndim != 2 or subsets.shape[1] != len(index.labels):
        raise ValueError(f"expected subsets of {len(index.labels)} rows, not {subsets.shape}")
    return subsets


def count_correct(index: Index, subsets: np.ndarray, workers: Workers = ONE_THREAD) -> np.ndarray:
    """Return the number of correct rows for each subset, given as booleans [subset, row]."""
    subsets = check_subsets(index, subsets)
    correct = np.zeros(len(subsets), np.int64)
    if 0 < len(subsets) <= WORD:  # on small data, slicing would be a tenth of the time
        score_batch(index, subsets, correct, workers)
        return correct
    for start in range(0, len(subsets), WORD):
        score_batch(index, subsets[start : start + WORD], correct[start : start + WORD], workers)
    return correct


def score_batch(
    index: Index,
    subsets: np.ndarray,
    correct: np.ndarray,
    workers: Workers,
    strategy: int | None = None,
) -> None:
    """Add the counts of up to 64 subsets to `correct`, by default with the fastest strategy."""
    (count, rows), lists = subsets.shape, index.lists
    parts = np.empty((count + 1, words_for(rows)), np.int64)
    by_lists, otherwise, rank_rows = _estimate_costs(
        subsets, parts, lists.shape[1], index.boxes is None, index.search_cost
    )
    if strategy is None:
        strategy = BY_LISTS if by_lists < otherwise else BY_BOXES if index.boxes else BY_RANKS
        if index.cache and _cache_is_cheaper(index, subsets, rank_rows, min(by_lists, otherwise)):
            strategy = BY_RANKS
    if strategy == BY_RANKS:
        if index.cache:
            index.cache.count(subsets, correct, workers)
        else:
            count_by_ranks(
                index.points, index.order[:rows], index.names, index.ranks, index.lowest,
                index.reach, parts, correct,
            )  # fmt: skip
        return

    # `members` and `pending` have a word for each row, with a bit for each subset. The bit says
    # that the subset contains the row, or that the row has yet to be classified by the subset.
    members = members_of(subsets)
    positions = np.arange(rows, dtype=np.uint32)
    pending = np.full(rows, ~(np.int64(-2) << (count - 1)))
    if strategy == BY_LISTS:
        positions, pending = _walk_all(lists, members, positions, pending, correct, workers)
    if not len(positions):
        return
    if index.boxes is None:
        matrices = (index.points, index.order, index.names, index.ranks, index.lowest)
        _count_pending_by_ranks(*matrices, parts, positions, pending, correct)
    else:
        count_by_boxes(index.boxes, index.labels, members, positions, pending, correct, workers)


def _walk_all(
    lists: np.ndarray,
    members: np.ndarray,
    positions: np.ndarray,
    pending: np.ndarray,
    correct: np.ndarray,
    workers: Workers,
) -> tuple[np.ndarray, np.ndarray]:
    """Count by the neighbour lists, and return the rows whose lists were too short.

    Those rows are returned as their positions and their remaining `pending` bits.
    """

    def walk_part(start: int, stop: int) -> tuple[np.ndarray, ...]:
        part, bits, counts = positions[start:stop], pending[start:stop], np.zeros_like(correct)
        left = walk(lists, members, part, bits, counts)
        return part[:left], bits[:left], counts

    unfinished, bits, counts = zip(
        *workers.share_out_uneven(walk_part, len(positions), LANES), strict=True
    )
    correct += sum(counts)
    return np.concatenate(unfinished), np.concatenate(bits)


def _cache_is_cheaper(index: Index, subsets: np.ndarray, rank_rows: int, rival: float) -> bool:
    """Return whether the cached ranks should cost less than `rival`, in nanoseconds per row.

    The estimate counts the distances only of prototypes that have not been seen lately. The others
    are likely to be used again, which makes up for the cost of caching them.
    """
    assert index.cache
    columns = index.points.values.shape[1]
    reading = len(subsets) / 5 + rank_rows * index.search_cost / columns / 50
    return reading < rival and reading + index.cache.note(subsets) * (columns + 2) / 8 < rival


@kernel_in_place
def _estimate_costs(
    subsets: np.ndarray, parts: np.ndarray, list_length: int, ranked: bool, search_cost: float
) -> tuple[float, float, int]:
    """Estimate the cost by lists and by the index's other strategy, and pack the subsets as bits.

    The costs are nanoseconds per row, measured on one machine. A poor estimate only costs time.
    The number of lines of the rank matrix that would be read is returned too.

    `parts[-1]` gets the rows that all subsets share, and `parts[i]` gets the other rows of subset
    i. Similar subsets differ in few rows, so their shared rows are then read only once.
    """
    count, rows = subsets.shape
    total = shared = union = 0
    for word in range(parts.shape[1]):
        in_all, in_any = -1, 0
        for subset in range(count):
            bits = parts[subset, word] = word_of(subsets[subset], word)
            in_all, in_any, total = in_all & bits, in_any | bits, total + count_bits(bits)
        for subset in range(count):
            parts[subset, word] ^= in_all
        parts[count, word] = in_all
        shared, union = shared + count_bits(in_all), union + count_bits(in_any)

    gap = count * rows / (total + 1)  # the mean number of list entries per selected row
    rank_rows = total - (count - 1) * shared
    # A list is followed until every subset has a hit, which takes longer for unrelated subsets.
    # Prototypes tend to cluster, so only half of the list's length is counted.
    unrelated = count * (union + 1) / (total + 1)
    walking = 6 + 1.5 * min(list_length, gap * (1 + math.log(unrelated)))
    exhausted = math.exp(-list_length / 2 / gap)
    if ranked:  # the sparser a subset is, the more tiles each prototype reaches
        reading = search_cost / LANES * math.sqrt(gap * TYPICAL_SIZE / rows)
        by_ranks = rank_rows * (20 / rows + 0.005 + reading)
        return walking + exhausted * total / 2, by_ranks, rank_rows
    by_boxes = count + search_cost / LANES * (union + total / 8)
    return walking + min(1.0, unrelated * exhausted) * by_boxes, by_boxes, rank_rows


@kernel
def _count_pending_by_ranks(
    points: Points,
    order: np.ndarray,
    names: np.ndarray,
    ranks: np.ndarray,
    lowest: np.ndarray,
    parts: np.ndarray,
    positions: np.ndarray,
    pending: np.ndarray,
    correct: np.ndarray,
) -> None:
    """Count a few rows by the rank matrix, each for the subsets whose bit is set in `pending`."""
    prototypes = np.empty(len(names), np.uint32)
    shared = take_rows(parts[-1], prototypes)
    for subset in range(len(correct)):
        some = prototypes[: shared + take_rows(parts[subset], prototypes[shared:])]
        for place in range(len(positions)):
            if pending[place] >> subset & 1:
                position = signed(positions[place])
                winner = nearest_of(
                    some, -1, position, NO_RANK, points, order, names, ranks, lowest
                )
                correct[subset] += ranks[winner, position] & 1 == 0  # an even entry is right
