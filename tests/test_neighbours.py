import numpy as np
import pytest

import twins
from knnbench.models.voting import leave_one_out, voters
from knnbench.neighbours.majority import majority
from knnbench.neighbours.search.nearest import NO_ROW
from knnbench.neighbours.subset_index import index as index_module
from knnbench.neighbours.subset_index.index import build_index
from knnbench.neighbours.subset_index.rank_matrix import NO_RANK
from knnbench.neighbours.workers import Workers


@pytest.mark.parametrize("kind", twins.KINDS + twins.ROUNDED_KINDS)
@pytest.mark.parametrize("rows", [1, 2, 31, 32, 33, 300, 700])
def test_index_holds_the_exact_order(kind, rows):
    points, labels = twins.awkward_data(np.random.default_rng(rows), kind, rows)
    distances = twins.distance_matrix(points)
    np.fill_diagonal(distances, np.inf)
    order = np.argsort(distances, axis=1, kind="stable")
    wrong = labels[:, None] != labels
    threaded = [build_index(points, labels, mb, workers=Workers(3)) for mb in (0, 99)]
    for index in twins.all_indexes(points, labels) + threaded:
        assert sorted(index.order[:rows]) == list(range(rows))
        first = order[:, : index.lists.shape[1]]
        lists = first << 1 | np.take_along_axis(wrong, first, 1)
        np.testing.assert_array_equal(index.lists, lists[index.order[:rows]])
        if len(index.ranks):
            entries = np.take_along_axis(index.ranks.T, order[index.order], 1).astype(int)
            assert (entries[:, -1] == NO_RANK).all() and (entries[:, :-1] < NO_RANK).all()
            assert (entries & 1 == np.take_along_axis(wrong, order, 1)[index.order])[:, :-1].all()
            steps, length = np.diff(entries >> 1, prepend=-1), first.shape[1]
            assert (steps[:, :length] == 1).all()  # the rows of a list have their exact ranks
            assert (steps[:, length] > 0).all() and (steps >= 0).all()
            lowest = index.ranks.reshape(rows, -1, 32).min(axis=2)
            np.testing.assert_array_equal(index.lowest[:, : lowest.shape[1]], lowest)


def test_many_columns_without_ranks():
    points, labels = twins.awkward_data(np.random.default_rng(0), "grid", 400, 30)
    screened, ranked = (build_index(points, labels, mb, list_length=9) for mb in (0, 99))
    np.testing.assert_array_equal(screened.lists, ranked.lists)


def test_above_the_budget_the_index_grows_linearly():
    def size(rows):
        points, labels = twins.awkward_data(np.random.default_rng(0), "continuous", rows)
        index = build_index(points, labels, budget_mb=1)
        return index.lists.nbytes + index.ranks.nbytes

    assert size(4000) == 2 * size(2000)
    assert index_module.has_ranks(20_000)
    assert not index_module.has_ranks(40_700)
    assert not index_module.has_ranks(40_700, budget_mb=1e6)  # such ranks overflow 15 bits


@pytest.mark.parametrize("kind", twins.KINDS)
@pytest.mark.parametrize("k", [1, 2, 3, 6])
@pytest.mark.parametrize("kept", [1, 2, 25, 60])
def test_the_classifier_equals_a_count_of_votes(kind, k, kept):
    rng = np.random.default_rng([k, kept])
    points, labels = twins.awkward_data(rng, kind, 60, 3)
    queries = twins.awkward_data(rng, kind, 20, 3)[0].values
    selected = rng.permutation(60) < kept

    def vote(distances, own=None):
        order = np.argsort(distances, kind="stable")
        near = [labels[row] for row in order if selected[row] and row != own][:k]
        return max(near, key=near.count, default=NO_ROW)  # of equals, the first

    left_out = [vote(row, own) for own, row in enumerate(twins.distance_matrix(points))]
    assert leave_one_out(points, labels, selected, k).tolist() == left_out
    expected = [vote(row) for row in twins.distance_matrix(points, queries)]
    assert (
        majority(voters(points.take(selected), labels[selected], k, queries)).tolist() == expected
    )
