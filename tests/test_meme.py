import numpy as np
import pytest

import twins
from knnbench.methods.selection.common.meme import meme
from knnbench.methods.selection.common.problem import TrainingSet
from knnbench.methods.selection.common.search import Search
from knnbench.neighbours.distance import euclidean
from knnbench.neighbours.index import Index
from knnbench.neighbours.removal import price_removals, remove
from knnbench.neighbours.scorer import count_correct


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
    lists = (order << 1 | (labels[order] != labels[:, None])).astype(np.uint32)
    index = Index(euclidean(np.zeros((13, 1))), labels, lists, np.empty((0, 0), np.uint16))

    removals = price_removals(index, subset)
    assert ((removals.first >> 1) + 1).tolist() == before
    assert (1 - (removals.first & 1)).tolist() == [1, 1, 0, 0, 1, 1, 1, 0, 1, 1, 0, 0, 0]
    assert count_correct(index, subset[None]) == 7
    assert (removals.gain[3 - 1], removals.served[3 - 1]) == (+1, 4)  # it costs 4/13

    remove(index, removals, 3 - 1)
    assert "".join(str(int(bit)) for bit in subset) == "0100110100010"
    assert ((removals.first >> 1) + 1).tolist() == after
    assert count_correct(index, subset[None]) == 8


@pytest.mark.parametrize("kind", twins.KINDS)
@pytest.mark.parametrize(
    ("rows", "size"), [(2, 2), (9, 9), (70, 20), (400, 12), (400, 97), (330, 290)]
)
def test_prices_stay_right_down_to_the_last_prototype(kind, rows, size):
    rng = np.random.default_rng([rows, len(kind)])
    points, labels = twins.awkward_data(rng, kind, rows)
    distances = twins.distance_matrix(points)
    np.fill_diagonal(distances, np.inf)
    start = rng.permutation(rows) < size

    def two_nearest(subset):
        # Column `rows` is "no prototype": further than any, nearer than an unselected row.
        masked = np.column_stack([np.where(subset, distances, np.inf), np.full((rows, 2), 1e300)])
        return np.minimum(np.argsort(masked, axis=1, kind="stable")[:, :2], rows).T

    indexes = twins.all_indexes(points, labels)
    states = [price_removals(index, start.copy()) for index in indexes]
    subset = start.copy()
    for prototype in rng.permutation(np.flatnonzero(start)):
        first, second = two_nearest(subset)
        right = np.append(labels, -1)[[first, second]] == labels
        gain = np.bincount(first, right[1] * 1 - right[0], minlength=rows)[:rows]
        for index, state in zip(indexes, states, strict=True):
            np.testing.assert_array_equal(state.first >> 1, first)
            np.testing.assert_array_equal(state.gain[:rows][subset], gain[subset])
            served = np.bincount(first, minlength=rows)[:rows]
            np.testing.assert_array_equal(state.served[:rows][subset], served[subset])
            remove(index, state, prototype)
        subset[prototype] = False


@pytest.mark.parametrize("kind", twins.KINDS)
@pytest.mark.parametrize(
    ("threshold", "evaluations"), [(0, 1000), (0, 2), (-1, 5), (1, 9), (-99, 99)]
)
def test_meme_equals_its_twin(kind, threshold, evaluations):
    rng = np.random.default_rng([evaluations, len(kind)])
    points, labels = twins.awkward_data(rng, kind, 45)
    start, distances, budget = rng.random(45) < 0.5, twins.distance_matrix(points), evaluations * 45
    expected, spent = twins.meme(
        distances, labels, start, np.random.default_rng(7),
        lambda spent: threshold - (spent >= budget / 2), 10, budget,
    )  # fmt: skip
    change = twins.correct(distances, labels, expected) - twins.correct(distances, labels, start)
    assert expected.any()
    for index in twins.all_indexes(points, labels):
        search, subset = Search(TrainingSet(points, labels), evaluations, 1.0), start.copy()
        search.index, search.spent = index, 10
        gain = meme(search, np.random.default_rng(7), subset, threshold, threshold - 1, 0.5)
        assert (subset.tolist(), search.spent, gain) == (expected.tolist(), spent, change)
        assert search.spent <= budget
