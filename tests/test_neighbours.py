import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

import twins
from knnbench.models.voting import leave_one_out, voters
from knnbench.neighbours.distance import euclidean
from knnbench.neighbours.majority import majority
from knnbench.neighbours.search import (
    branch_and_bound,
    few_rows,
    matrix_product,
    nearest,
    single_nearest,
)
from knnbench.neighbours.search.nearest import NO_ROW, k_nearest
from knnbench.neighbours.search.request import Request
from knnbench.neighbours.subset_index import index as index_module
from knnbench.neighbours.subset_index.index import build_index
from knnbench.neighbours.subset_index.rank_matrix import NO_RANK
from knnbench.neighbours.workers import Workers


def assert_k_nearest(points, k, queries):
    distances = twins.distance_matrix(points, queries)
    if queries is None:
        np.fill_diagonal(distances, np.inf)
    k_available = min(k, len(points.values) - (queries is None))
    expected = np.argsort(distances, axis=1, kind="stable")[:, :k_available]
    found = k_nearest(points, k, queries)
    np.testing.assert_array_equal(found.rows, expected)
    np.testing.assert_array_equal(
        k_nearest(points, k, queries, return_distance=False).rows, expected
    )
    np.testing.assert_array_equal(
        found.squared_distances, np.take_along_axis(distances, expected, 1)
    )


@pytest.mark.parametrize("kind", twins.KINDS)
@pytest.mark.parametrize(
    ("rows", "columns"), [(1, 2), (2, 1), (40, 3), (129, 5), (700, 4), (700, 30)]
)
def test_k_nearest_equals_a_full_sort(kind, rows, columns):
    rng = np.random.default_rng([rows, columns])
    points, _ = twins.awkward_data(rng, kind, rows, columns)
    queries = twins.awkward_data(rng, kind, 33, columns)[0].values
    for k in (1, 7, 100):
        assert_k_nearest(points, k, None)
        assert_k_nearest(points, k, queries)


@pytest.mark.parametrize("scale", [1e-30, 1e-9, 1.0, 1e12, 1e25])
def test_the_matrix_product_is_exact_where_float32_is_not(scale):
    rng = np.random.default_rng(0)
    # Two far clusters, so that centring cannot help, whose rows float32 cannot tell apart.
    values = rng.integers(2, size=(600, 1)) * 1e4 + rng.normal(size=(600, 40)) * 1e-4
    values[5] = 1e7
    points = euclidean(values * scale)
    assert_k_nearest(points, 5, None)
    assert_k_nearest(points, 5, np.vstack([points.values[:20] * 1.0001, np.full(40, 1e9 * scale)]))


@pytest.mark.parametrize("kind", ["continuous", "grid", "duplicates", "near ties"])
@pytest.mark.parametrize("both_ways_bytes", [0, 2**27])
def test_the_matrix_product_in_many_blocks(kind, both_ways_bytes, monkeypatch):
    monkeypatch.setattr(matrix_product, "_BLOCK", 96)
    monkeypatch.setattr(matrix_product, "_BOTH_WAYS_BYTES", both_ways_bytes)
    points, _ = twins.awkward_data(np.random.default_rng(0), kind, 500, 24)
    points.values[::3] = points.values[0]  # too many ties for some shortlists, and not for others
    request = Request(points, 4, points.values, np.arange(500), True)
    counts = np.concatenate([each.counts for _, each in matrix_product.shortlists(request)])
    assert (counts < 0).any() and (counts >= 4).any()
    assert_k_nearest(points, 4, None)
    assert_k_nearest(points, 4, points.values[:200] + 0.5)


def test_k_nearest_agrees_with_scikit_learn():
    values = np.random.default_rng(1).normal(size=(1500, 40))
    distances, rows = NearestNeighbors(n_neighbors=10).fit(values).kneighbors()
    found = k_nearest(euclidean(values), 10)
    np.testing.assert_array_equal(found.rows, rows)
    np.testing.assert_allclose(np.sqrt(found.squared_distances), distances)


@pytest.mark.parametrize("kind", twins.KINDS)
@pytest.mark.parametrize("rows", [1, 2, 31, 32, 33, 300, 1100])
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
            ranks = np.argsort(order, axis=1) << 1 | wrong
            np.fill_diagonal(ranks, NO_RANK)
            np.testing.assert_array_equal(index.ranks, ranks[index.order].T)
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


def assert_k_nearest_among(points, k, among, distances, **asked):
    """`distances` are [query, row], and infinite for a row that is left out."""
    padded = np.pad(np.where(among, distances, np.inf), [(0, 0), (0, k)], constant_values=np.inf)
    order = np.argsort(padded, axis=1, kind="stable")[:, :k]
    shortest = np.take_along_axis(padded, order, 1)
    expected = np.where(shortest < np.inf, order, NO_ROW)
    found = k_nearest(points, k, among=among, **asked)
    np.testing.assert_array_equal(found.rows, expected)
    np.testing.assert_array_equal(found.squared_distances, shortest)
    found = k_nearest(points, k, among=among, return_distance=False, **asked)
    np.testing.assert_array_equal(found.rows, expected)
    assert found.squared_distances.shape == (len(expected), 0)


@pytest.mark.parametrize("kind", twins.KINDS)
@pytest.mark.parametrize("rows", [1, 2, 64, 601])
@pytest.mark.parametrize(
    ("back_end", "k", "columns"),
    [
        (single_nearest, 1, 3),
        (branch_and_bound, 1, 3),
        (matrix_product, 1, 24),
        (matrix_product, 3, 24),
        (few_rows, 1, 3),
        (few_rows, 3, 3),
        (None, 1, 3),
        (None, 3, 3),
    ],
)
def test_each_back_end_searches_among_a_subset(kind, rows, back_end, k, columns, monkeypatch):
    answers = []

    def search(request):
        answers.append(back_end.search(request))
        return answers[-1]

    monkeypatch.setattr(nearest, "BACK_ENDS", [search] if back_end else [])
    monkeypatch.setattr(branch_and_bound, "_MIN_SIZE", 1)
    monkeypatch.setattr(branch_and_bound, "_MAX_SHARE", 1)
    monkeypatch.setattr(matrix_product, "_MIN_VALUES", 0)
    monkeypatch.setattr(few_rows, "_MAX_ROWS", 1000)
    rng = np.random.default_rng(rows)
    points, _ = twins.awkward_data(rng, kind, rows, columns)
    # The first equal the rows of the same numbers, which must not be left out for them.
    others = twins.awkward_data(rng, kind, 90, columns)[0].values
    queries = np.vstack([points.values[:9], others, others * 0.3])
    distances, from_queries = twins.distance_matrix(points), twins.distance_matrix(points, queries)
    np.fill_diagonal(distances, np.inf)
    some = rng.integers(rows, size=50)
    for size in (0, 1, 2, 40, 200, rows):
        among = rng.permutation(rows) < size
        assert_k_nearest_among(points, k, among, distances)
        assert_k_nearest_among(points, k, among, distances[some], rows=some)
        assert_k_nearest_among(points, k, among, from_queries, queries=queries)
    if back_end and (back_end is not matrix_product or matrix_product.suits(points, k)):
        assert answers[-1] is not None


def test_a_back_end_may_decline_after_a_sample(monkeypatch):
    monkeypatch.setattr(branch_and_bound, "_MIN_SIZE", 1)
    points = euclidean(np.random.default_rng(0).normal(size=(300, 20)))
    assert branch_and_bound.search(Request(points, 1, points.values, np.arange(300), True)) is None
    assert_k_nearest(points, 1, None)


def test_the_trial_of_boxes_tells_flat_data_from_data_that_fills_its_columns():
    rng = np.random.default_rng(0)
    full = euclidean(rng.normal(size=(2000, 30)))
    flat = euclidean(rng.normal(size=(2000, 2)) @ rng.normal(size=(2, 30)))
    shares = [branch_and_bound._share_in_trial(each, each.values) for each in (flat, full)]
    assert shares[0] < branch_and_bound._MAX_SHARE_IN_TRIAL < shares[1]


def test_queries_and_rows_exclude_each_other():
    with pytest.raises(ValueError, match="queries or rows"):
        k_nearest(euclidean(np.eye(3)), 1, np.eye(3), rows=np.arange(3))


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
