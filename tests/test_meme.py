import numpy as np
import pytest

import twins
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.methods.selection.common.local_search import meme
from knnbench.methods.selection.common.search import Search
from knnbench.neighbours.distance import euclidean
from knnbench.neighbours.subset_index import next_nearest, removal
from knnbench.neighbours.subset_index.index import Index
from knnbench.neighbours.subset_index.rank_matrix import NO_RANK
from knnbench.neighbours.subset_index.removal import ShrinkingSubset, remove
from knnbench.neighbours.subset_index.subset_accuracy import count_correct


def test_figure_4_of_the_paper():
    labels = np.array([0] * 7 + [1] * 6, np.int32)
    subset = np.array([bit == "1" for bit in "0110110100010"])
    before = [3, 5, 8, 8, 3, 2, 6, 2, 8, 8, 3, 2, 3]
    after = [12, 5, 8, 8, 2, 2, 6, 2, 8, 8, 8, 2, 8]
    # No set of points has these neighbours, so the order is written out. The paper counts from 1.
    order = np.array(
        [
            [other - 1 for other in dict.fromkeys([old, new, *range(1, 14)]) if other != row]
            for row, (old, new) in enumerate(zip(before, after, strict=True), 1)
        ]
    )
    index = index_of_order(order, labels)

    shrinking = ShrinkingSubset(index)
    shrinking.start(subset)
    gains = shrinking.gains
    assert (gains.first[:13] + 1).tolist() == before
    assert f"{gains.right[0, 0]:013b}"[::-1] == "1100111011000"
    assert shrinking.correct == count_correct(index, subset[None]) == 7
    assert (gains.gain[3 - 1], gains.served[3 - 1]) == (+1, 4)  # it costs 4/13

    take_out(shrinking, 3 - 1)
    assert "".join(str(int(bit)) for bit in shrinking.selected) == "0100110100010"
    assert (gains.first[:13] + 1).tolist() == after
    assert correct_in(shrinking) == count_correct(index, shrinking.selected[None]) == 8


def index_of_order(order, labels):
    """For at most a tile of rows, each with all the others in its order."""
    rows, wrong = len(labels), labels[order] != labels[:, None]
    positions = np.minimum(np.arange(32, dtype=np.uint32), rows - 1)
    ranks = np.full((rows, rows), NO_RANK, np.uint16)
    ranks[order, np.arange(rows)[:, None]] = np.arange(rows - 1) << 1 | wrong
    lowest = np.full((rows, 32), NO_RANK, np.uint16)
    lowest[:, 0] = ranks.min(axis=1)
    lists, reach = (order << 1 | wrong).astype(np.uint32), np.zeros(32, np.uint16)
    points, ranks = euclidean(np.zeros((rows, 1))), ranks.take(positions, 1)
    return Index(
        points, labels, positions, lists, positions[:rows], ranks, lowest, reach, None, 1.0
    )


def take_out(subset, prototype):
    place = subset.gains.prototypes[: subset.size].tolist().index(prototype)
    subset.size -= 1
    remove(subset.gains, subset.by_ranks, subset.by_distance, subset.size, place)


def correct_in(subset):
    return np.bitwise_count(subset.gains.right[0]).sum()


def each_index(points, labels):
    """Indexes with few and many shared ranks. Of the others, some whose rows walk, and some not."""
    ranked, rounded, *others = twins.all_indexes(points, labels)
    yield from (ranked, rounded)
    for index in (each for each in others if each.boxes):
        yield index._replace(search_cost=1e9)
        if index.lists.shape[1] > 12 or len(labels) < 14:
            yield index._replace(search_cost=0.0)


@pytest.mark.parametrize("kind", [*twins.KINDS, "single ties"])
@pytest.mark.parametrize(
    ("rows", "size"), [(2, 2), (9, 9), (70, 20), (400, 12), (400, 97), (330, 290)]
)
def test_prices_stay_right_down_to_the_last_prototype(kind, rows, size, monkeypatch):
    monkeypatch.setattr(next_nearest, "_CACHED_BOUNDS", 0)  # tiles must share lines
    rng = np.random.default_rng([rows, len(kind)])
    points, labels = twins.awkward_data(rng, kind, rows)
    distances = twins.distance_matrix(points)
    np.fill_diagonal(distances, np.inf)
    start = rng.permutation(rows) < size

    def two_nearest(subset):
        # Column `rows` is "no prototype": further than any, nearer than an unselected row.
        masked = np.column_stack([np.where(subset, distances, np.inf), np.full((rows, 2), 1e300)])
        return np.minimum(np.argsort(masked, axis=1, kind="stable")[:, :2], rows).T

    indexes = list(each_index(points, labels))
    states, subset = [ShrinkingSubset(index) for index in indexes], start.copy()
    for state in states:
        state.start(~start)  # what an earlier subset leaves behind must not matter
        state.start(start)
    for prototype in rng.permutation(np.flatnonzero(start)):
        first, second = two_nearest(subset)
        right = np.append(labels, -1)[[first, second]] == labels
        gain = np.bincount(first, right[1] * 1 - right[0], minlength=rows)[:rows]
        served, order = np.bincount(first, minlength=rows)[:rows], indexes[0].order[:rows]
        expected = [first[order], second[order], gain[subset], served[subset]]
        for state in states:
            gains = state.gains
            found = [gains.first[:rows], gains.second[:rows]]
            found += [gains.gain[:rows][subset], gains.served[:rows][subset]]
            assert all(map(np.array_equal, found, expected))
            assert correct_in(state) == right[0].sum()
            take_out(state, prototype)
        subset[prototype] = False


@pytest.mark.parametrize("kind", twins.KINDS)
@pytest.mark.parametrize(
    ("threshold", "evaluations"), [(0, 1000), (0, 2), (-1, 5), (1, 9), (-99, 99)]
)
def test_meme_equals_its_twin(kind, threshold, evaluations, monkeypatch):
    monkeypatch.setattr(removal, "_FEW", 4)  # so that the prototypes are lined up again
    rng = np.random.default_rng([evaluations, len(kind)])
    points, labels = twins.awkward_data(rng, kind, 45)
    start, distances, budget = rng.random(45) < 0.5, twins.distance_matrix(points), evaluations * 45
    expected, spent = twins.meme(
        distances, labels, start, np.random.default_rng(7),
        lambda spent: threshold - (spent >= budget / 2), 10, budget,
    )  # fmt: skip
    correct = twins.correct(distances, labels, expected)
    assert expected.any()
    for index in each_index(points, labels):
        search, subset = (
            Search(TrainingSet(points, labels), evaluations, 1.0),
            ShrinkingSubset(index),
        )
        search.spent = 10
        subset.start(start)
        meme(search, np.random.default_rng(7), subset, threshold, threshold - 1, 0.5)
        assert (subset.selected.tolist(), search.spent, subset.correct) == (
            expected.tolist(),
            spent,
            correct,
        )
        assert search.spent <= budget
