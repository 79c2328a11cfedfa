"""`k_nearest` and each of its back ends, against a full sort of all distances."""

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

import twins
from knnbench import toolkit
from knnbench.neighbours.distance import Points, euclidean
from knnbench.neighbours.search import (
    choice,
    clusters,
    matrix_product,
    rounding,
    scan,
    sorted_scan,
    tree,
)
from knnbench.neighbours.search.nearest import NO_ROW, k_nearest
from knnbench.neighbours.search.request import Request
from knnbench.neighbours.workers import ONE_THREAD


def by_tree(request):
    return tree.search(request, tree.build(request.points, request.workers))[0]


def by_product(request):
    found = scan.search(request)
    if (product := matrix_product.prepare(request)) is not None:
        is_done = ~matrix_product.search(product, np.arange(len(found.rows)), request.workers)
        for ours, theirs in zip(found, product.found, strict=True):
            ours[is_done] = theirs[is_done]
    return found


def given_up(points, k, queries):
    product = matrix_product.prepare(request_for(points, k, queries))
    return matrix_product.search(product, np.arange(len(queries)), ONE_THREAD)


def by_product_if_it_applies(request):
    return by_product(request) if matrix_product.applies(request) else scan.search(request)


def use(search, monkeypatch):
    monkeypatch.setattr(choice, "_by_cheapest", lambda request, may_round: search(request))


def assert_exact(points, ks, queries=None, rows=None, among=None, n_jobs=1):
    count = len(points.values)
    own = np.arange(count) if rows is None else rows
    distances = twins.distance_matrix(points, points.values[own] if queries is None else queries)
    if queries is None:
        distances[np.arange(len(own)), own] = np.inf
    if among is not None:
        distances[:, ~among] = np.inf
    distances = np.pad(distances, [(0, 0), (0, max(ks))], constant_values=np.inf)
    order = np.argsort(distances, axis=1, kind="stable")
    for k in ks:
        found = k_nearest(points, k, queries, rows=rows, among=among, n_jobs=n_jobs)
        nearest = order[:, : k if among is not None else min(k, count - (queries is None))]
        shortest = np.take_along_axis(distances, nearest, 1)
        np.testing.assert_array_equal(found.rows, np.where(shortest < np.inf, nearest, NO_ROW))
        np.testing.assert_array_equal(found.squared_distances, shortest)


def request_for(points, k, queries):
    return Request(points, k, queries, np.full(len(queries), NO_ROW))


@pytest.mark.parametrize("kind", twins.KINDS)
@pytest.mark.parametrize(
    "search", [scan.search, sorted_scan.search, by_tree, by_product_if_it_applies]
)
def test_each_back_end_equals_a_full_sort(search, kind, monkeypatch):
    use(search, monkeypatch)
    for count, columns, n_jobs in [(1, 2, 1), (2, 1, 1), (64, 8, 1), (261, 5, 2)]:
        rng = np.random.default_rng([count, columns])
        points, _ = twins.awkward_data(rng, kind, count, columns)
        # The first equal the rows of the same numbers, which must not be left out for them.
        others = twins.awkward_data(rng, kind, 20, columns)[0].values
        queries = np.vstack([points.values[:9], others, others * 0.3])
        for among in (None, *(rng.permutation(count) < size for size in (0, 2, 33))):
            for asked in ({}, {"rows": rng.integers(count, size=50)}, {"queries": queries}):
                assert_exact(points, (1, 5, 70), among=among, n_jobs=n_jobs, **asked)


@pytest.mark.parametrize("kind", twins.KINDS)
@pytest.mark.parametrize(("count", "n_jobs"), [(1025, 1), (33_000, 3)])
def test_a_tree_of_several_levels(kind, count, n_jobs, monkeypatch):
    use(by_tree, monkeypatch)
    monkeypatch.setattr(tree, "_CACHE_BYTES", 0)
    rng = np.random.default_rng(count)
    points, _ = twins.awkward_data(rng, kind, count, 3)
    points.values[7] = 1e9
    queries = twins.awkward_data(rng, kind, 70, 3)[0].values * rng.choice([1, 0.5], (70, 1))
    found = k_nearest(points, 12, queries, n_jobs=n_jobs)
    np.testing.assert_array_equal(found, scan.search(request_for(points, 12, queries)))
    assert_exact(points, (1, 40), rows=np.array([0, 7, count - 1]), n_jobs=n_jobs)


@pytest.mark.parametrize("levels", [1, 2, 1000])
def test_a_tree_reads_few_leaves_however_many_rows_are_equal(levels):
    points = euclidean(np.random.default_rng(0).integers(levels, size=(20_000, 2)))
    request = request_for(points, 10, points.values[:100] + 0.25)
    assert tree.search(request, tree.build(points, request.workers))[1] < 100 * 20


@pytest.mark.parametrize("kind", ["continuous", "grid", "duplicates", "near ties"])
def test_the_product_in_many_chunks_and_batches(kind, monkeypatch):
    use(by_product, monkeypatch)
    monkeypatch.setattr(matrix_product, "_CHUNK", 64)
    monkeypatch.setattr(matrix_product, "_QUERIES", 64)
    monkeypatch.setattr(matrix_product, "_DEPTH", 4)
    points, _ = twins.awkward_data(np.random.default_rng(0), kind, 700, 13)
    points.values[::4] = points.values[0]
    points.values[[5, 650]] = 1e4
    queries = points.values[:150] + 0.5
    assert_exact(points, (1, 4, 11), n_jobs=2)
    assert_exact(points, (1, 4, 11), queries)
    assert np.flatnonzero(given_up(points, 4, queries)).tolist() == [5]


@pytest.mark.parametrize("scale", [1e-140, 1e-30, 1.0, 1e25, 1e100])
@pytest.mark.parametrize("apart", [0, 1e2, 1e4, 1e8])
def test_the_product_is_exact_where_its_grid_is_coarse(scale, apart, monkeypatch):
    use(by_product, monkeypatch)
    rng = np.random.default_rng(0)
    values = rng.integers(2, size=(400, 1)) * apart + rng.normal(size=(400, 4)) + 1e9
    points = Points(values * scale, np.full(4, np.inf), np.array([0, 0.3, 7, 0.01]))
    assert_exact(points, (1, 5))


@pytest.mark.parametrize("nudge", [0, 1e-20, 2.0**-12, 2.0**-13, 2.0**-14])
def test_the_product_breaks_the_ties_of_sparse_nominal_columns(nudge, monkeypatch):
    use(by_product, monkeypatch)
    values = (np.random.default_rng(0).random((600, 41)) < 0.02) / 2
    values[3::50, 0] = nudge
    points = Points(values, np.full(41, 0.25), np.append(np.zeros(40), 4 / 3))
    assert matrix_product.applies(request_for(points, 10, values))
    assert_exact(points, (1, 10))
    assert nudge or not given_up(points, 10, values).any()
    assert not matrix_product.applies(request_for(points, 10, values + 1))


@pytest.mark.parametrize(
    ("count", "dimensions", "columns", "queries", "expected"),
    [
        (1700, 10, 10, 1700, {scan}),
        (1700, 64, 64, 1700, {matrix_product}),
        (20_000, 2, 2, 1, {scan}),
        (20_000, 2, 2, 5000, {tree}),
        (20_000, 2, 30, 5000, {tree}),
        (20_000, 30, 30, 500, {matrix_product}),
    ],
)
def test_the_choice_follows_the_data(count, dimensions, columns, queries, expected, monkeypatch):
    used = set()

    def note(back_end, name):
        real = getattr(back_end, name)

        def noting(request, *others):
            if len(request.queries) == queries and not (others and back_end is scan):
                used.add(back_end)
            return real(request, *others)

        monkeypatch.setattr(back_end, name, noting)

    for back_end in (scan, sorted_scan, tree, matrix_product):
        note(back_end, "prepare" if back_end is matrix_product else "search")
    rng = np.random.default_rng(0)
    values = rng.normal(size=(count + queries, dimensions)) @ rng.normal(size=(dimensions, columns))
    k_nearest(euclidean(values[:count]), 3, values[count:])
    assert used == expected


def test_clusters_that_the_grid_is_too_coarse_for_are_searched_apart(monkeypatch):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=900)
    points = euclidean(rng.normal(size=(900, 30)) + 1e5 * rng.normal(size=(3, 30))[labels])
    parts = list(clusters.find_clusters(request_for(points, 4, points.values)))
    assert len(parts) == 3 and given_up(points, 4, points.values).all()
    for queries, among in parts:
        np.testing.assert_array_equal(among, labels == labels[queries[0]])
    monkeypatch.setattr(choice, "_MANY_ROWS", 0)
    monkeypatch.setattr(choice, "_SHORT", 0)
    monkeypatch.setattr(choice, "_tree_within", lambda *_: None)
    assert_exact(points, (1, 4))


@pytest.mark.parametrize("seed", range(5))
def test_a_cluster_holds_the_neighbours_of_all_its_queries(seed):
    rng = np.random.default_rng(seed)
    points, queries = euclidean(rng.standard_cauchy((60, 2))), rng.normal(size=(500, 2))
    nearest = twins.distance_matrix(points, queries).argsort(axis=1)[:, :3]
    parts = list(clusters.find_clusters(request_for(points, 2, queries)))
    assert parts and all(among[nearest[some]].all() for some, among in parts)


def test_k_nearest_agrees_with_scikit_learn_on_queries_that_the_product_gives_up():
    values = np.random.default_rng(1).normal(size=(700, 120))
    values[17] *= 30
    distances, rows = NearestNeighbors(n_neighbors=10).fit(values).kneighbors()
    found = toolkit.k_nearest(euclidean(values), 10, n_jobs=-1)
    np.testing.assert_array_equal(found.rows, rows)
    np.testing.assert_allclose(np.sqrt(found.squared_distances), distances)


@pytest.mark.parametrize("columns", [3, 400])
def test_the_product_at_the_edge_of_its_grid(columns, monkeypatch):
    """Opposite rows of the greatest length have the highest score, and equal ones the lowest."""
    use(by_product, monkeypatch)
    grid = rounding.Grid(np.ones(columns), np.zeros(columns), 1.0, 1e-3, False)
    monkeypatch.setattr(matrix_product, "choose_grid", lambda request: grid)
    rng = np.random.default_rng(0)
    values = (rounding.RADIUS / columns**0.5) * rng.uniform(0.999, 1.0005, (200, columns))
    values[:6] = 0
    values[:6, 0] = [32_000, 32_001, 32_768, 40_000, rounding.RADIUS, 65_536]
    assert given_up(euclidean(values), 1, values)[1:6].all()
    assert_exact(euclidean(values[6:]), (1, 5), -values)
    assert_exact(euclidean(values), (1, 5))


@pytest.mark.parametrize("on_grid", [1, 2, 40])
def test_a_row_far_off_the_grid_can_be_a_neighbour(on_grid, monkeypatch):
    use(by_product, monkeypatch)
    grid = rounding.Grid(np.ones(2), np.zeros(2), 1.0, 1e-3, False)
    monkeypatch.setattr(matrix_product, "choose_grid", lambda request: grid)
    diagonal = np.append(np.full(on_grid, -32_000), [95_000, 1e6, 1e7])
    points = euclidean(np.column_stack([diagonal, diagonal]))
    assert_exact(points, (1, 3), np.full((1, 2), 32_000))
    assert_exact(points, (2,))


def test_far_outliers_leave_the_grid_fine_for_the_other_rows():
    values = np.random.default_rng(0).normal(size=(900, 30))
    outliers = np.arange(7, 900, 19)
    values[outliers, outliers % 30] = -9999
    assert np.flatnonzero(given_up(euclidean(values), 3, values)).tolist() == outliers.tolist()


def test_ties_that_later_rows_beat_are_not_measured():
    values = 0.3 * np.eye(200)[np.append(np.arange(1100) % 199, 199)]
    assert not given_up(euclidean(values), 1, values[-1:]).any()


@pytest.mark.parametrize("kind", [np.float32, np.int64])
def test_rows_of_any_type_and_layout_are_measured_in_double_precision(kind, monkeypatch):
    use(by_product, monkeypatch)
    values = (np.random.default_rng(0).normal(size=(13, 400)) * 1e3).astype(kind).T[::2]
    points = euclidean(values)
    np.testing.assert_array_equal(
        k_nearest(points._replace(values=values), 2), k_nearest(points, 2)
    )


def test_no_rows_have_no_neighbours():
    assert k_nearest(euclidean(np.empty((0, 3))), 2).rows.shape == (0, 0)


@pytest.mark.parametrize("shape", [(5, 2), (5, 4), (3,)])
def test_queries_of_another_width_are_refused(shape):
    with pytest.raises(ValueError, match="3 columns"):
        k_nearest(euclidean(np.eye(3)), 1, np.zeros(shape))


def test_distances_can_be_left_out():
    found = k_nearest(euclidean([[0], [1], [3]]), 1, return_distance=False)
    assert found.rows.tolist() == [[1], [0], [1]] and found.squared_distances.shape == (3, 0)


def test_queries_and_rows_exclude_each_other():
    with pytest.raises(ValueError, match="queries or rows"):
        k_nearest(euclidean(np.eye(3)), 1, np.eye(3), rows=np.arange(3))
