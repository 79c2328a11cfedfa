"""`swap` and `swap-lvq`: the kernels against slow twins, and what their parameters promise."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit

from knnbench.measures.classification import ClassPredictions, gmean
from knnbench.methods.generation.common import descent
from knnbench.methods.selection.common import margins, swapping
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.methods.selection.common.rough_distances import RoughDistances
from knnbench.neighbours.distance import euclidean
from knnbench.neighbours.workers import Workers
from knnbench.tasks.common.lookup import find_method

FAMILY = ["swap", "swap-lvq", "kmeans", "glvq"]


def metric(manhattan):
    return "cityblock" if manhattan else "euclidean"


@pytest.mark.parametrize("manhattan", [False, True])
@pytest.mark.parametrize(("columns", "outlier"), [(1, 1), (7, 1e3), (70, 1), (70, 1e5)])
@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_blocks_are_the_distances_for_any_number_of_threads(columns, outlier, manhattan, unit):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(2100, columns)) + 50) * unit
    X[-1] *= outlier
    rough = RoughDistances(X, manhattan, Workers())
    found, expected = rough.measure(X[:9]), cdist(X[:9] / unit, X / unit, metric(manhattan))
    distances = np.sqrt(found.astype(float) * (rough.unit / unit / unit))
    np.testing.assert_allclose(distances, expected, rtol=0.01, atol=1e-3)
    with Workers(4) as workers:
        np.testing.assert_array_equal(RoughDistances(X, manhattan, workers).measure(X[:9]), found)


@pytest.mark.parametrize("manhattan", [False, True])
@pytest.mark.parametrize("columns", [5, 70])
@pytest.mark.parametrize("far", [np.arange(300) % 3 * 5e4, np.append(np.zeros(299), 3.4e38)])
def test_blocks_tell_neighbours_apart_beside_a_column_that_dwarfs_the_rest(far, columns, manhattan):
    X = np.column_stack([far, np.random.default_rng(0).normal(size=(300, columns))])
    rough = RoughDistances(X, manhattan, Workers())
    found = np.sqrt(rough.measure(X).astype(float) * rough.unit)
    np.testing.assert_allclose(found[:-1, :-1], cdist(X[:-1], X[:-1], metric(manhattan)), rtol=0.01)
    assert 1e4 < found[0, -1] < np.inf


def test_the_product_of_wide_rows_is_exact():
    X = np.random.default_rng(0).random((600, 300))
    rough = RoughDistances(X, False, Workers())
    assert rough._by_product
    whole = rough._values.astype(np.int64)
    np.testing.assert_array_equal(rough._values @ rough._values.T, whole @ whole.T)


def slow_loss(squared, labels, weights, is_single, kept, tau):
    total = 0.0
    for row, label in enumerate(labels):
        usable = [each for each in kept if each != row or not is_single[row]]
        a, b = (
            min(
                [np.sqrt(squared[p, row]) for p in usable if (labels[p] == label) == own]
                or [np.inf]
            )
            for own in (True, False)
        )
        margin = 1 if a == np.inf else -1 if b == np.inf else 0 if a == b else (a - b) / (a + b)
        total += weights[row] * np.clip(0.5 + float(margin) / (2 * tau), 0, 1)
    return total


@pytest.mark.parametrize("seed", range(12))
def test_the_gain_of_every_move_is_the_change_in_the_loss(seed):
    rng = np.random.default_rng(seed)
    rows, tau = int(rng.choice([12, 90])), rng.choice([0.02, 0.3])
    X = rng.integers(4, size=(rows, 2)) if seed % 3 == 0 else rng.normal(size=(rows, 2))
    labels = np.sort(rng.integers(1 + seed % 4, size=rows)) * (1 + seed % 2)
    given = labels, rng.uniform(0.5, 2, rows), rng.random(rows) < 0.8
    squared = (cdist(X, X) ** 2).astype(np.float32)
    state, kept = margins.no_prototypes(*given, 12, tau), {}
    change, found = np.zeros(13), np.empty(rows + 1, np.int64)

    def loss(rows):
        return slow_loss(squared, *given, rows, tau)

    for _ in range(14):
        candidate = rng.choice(np.setdiff1d(np.arange(rows), list(kept)))
        now, added = loss(kept), loss([*kept, candidate])
        gain = margins.gain_of_adding(state, candidate, squared[candidate], change, found)
        assert gain == pytest.approx(added - now, abs=1e-3)
        for row, slot in kept.items():
            assert state.removal[slot] == pytest.approx(loss(kept.keys() - {row}) - now, abs=1e-3)
            swapped = loss([*kept.keys() - {row}, candidate]) - added
            assert state.removal[slot] + change[slot] == pytest.approx(swapped, abs=1e-3)
        margins.add(state, candidate, squared[candidate], found)
        kept[candidate] = state.row_of.tolist().index(candidate)
        if len(kept) > 9:
            margins.remove(state, kept.pop(rng.choice(list(kept))), found)


@pytest.mark.parametrize("seed", range(3))
def test_a_candidate_saves_what_was_foreseen_and_never_raises_the_loss(seed):
    rng = np.random.default_rng(seed)
    labels = np.sort(rng.integers(3, size=60))
    X, given = rng.normal(size=(60, 2)) + labels[:, None], (labels, np.ones(60), np.ones(60, bool))
    squared, state = (cdist(X, X) ** 2).astype(np.float32), margins.no_prototypes(*given, 61, 0.05)
    totals, saving = [slow_loss(squared, *given, [], 0.05)], np.empty(1)
    for candidate in rng.permutation(60)[:, None]:
        margins.find_savings(state, candidate, squared[candidate], 0.6, saving, 0, 1)
        margins.try_candidates(state, candidate, squared[candidate], 0.6, np.arange(1))
        kept = state.row_of[state.row_of != margins.FREE]
        totals.append(slow_loss(squared, *given, kept, 0.05) + 0.6 * len(kept))
        assert totals[-2] - totals[-1] > max(saving[0], 0) - 1e-4
    assert totals[-1] < 0.6 * totals[1]


@pytest.mark.parametrize("manhattan", [False, True])
@pytest.mark.parametrize("columns", [3, 9])
def test_the_gradient_by_finite_differences(manhattan, columns):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(50, columns)), rng.integers(3, size=50), rng.random(50)
    prototypes, classes = rng.normal(size=(11, columns)), np.arange(11) % 3

    def loss(prototypes):
        distances, is_own = cdist(X, prototypes, metric(manhattan)), y[:, None] == classes
        a, b = (np.where(mask, distances, np.inf).min(axis=1) for mask in (is_own, ~is_own))
        return weights @ expit((a - b) / (a + b) / descent.SOFTNESS)

    steps = 1e-6 * np.eye(prototypes.size).reshape(-1, *prototypes.shape)
    expected = [(loss(prototypes + step) - loss(prototypes - step)) / 2e-6 for step in steps]
    problem = swapping.WeightedRows(X, y, weights, manhattan, Workers(3))
    listed, _ = descent._shortlists(
        problem, RoughDistances(X, manhattan, Workers()), prototypes, classes
    )
    found = descent.gradient(problem, np.arange(50), prototypes, listed, descent.SOFTNESS)
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-6)


def blobs(rows, columns=4, shares=(0.5, 0.3, 0.2), seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), rows, p=shares)
    return rng.normal(size=(rows, columns)) + 2 * np.eye(columns)[y], y


def reduced(name, X, y, sample_weight=None, **params):
    train = TrainingSet(euclidean(X), y, from_minimum=False, sample_weight=sample_weight)
    result = find_method(name).function(train, np.random.default_rng(0), **params)
    if isinstance(result, Prototypes):
        return tuple(result)
    return X[result.selected], y[result.selected]


def predicted(prototypes, X):
    places, classes = prototypes
    return classes[cdist(X, places).argmin(axis=1)]


@pytest.mark.parametrize("name", FAMILY)
def test_size_is_met_exactly(name):
    X, y = blobs(200)
    X[100:], y[100:] = X[:100], y[:100]
    for size, count in [(1, 1), (3, 3), (17, 17), (0.1, 20), (0.9, 180), (500, 200)]:
        labels = reduced(name, X, y, size=size)[1]
        assert (len(labels), len(set(labels))) == (count, min(count, 3))


@pytest.mark.parametrize("name", ["swap", "swap-lvq"])
@pytest.mark.parametrize("columns", [4, 60])
def test_threads_change_no_result_even_on_a_sample(name, columns, monkeypatch):
    monkeypatch.setattr(swapping, "MAX_ROWS", 1100)
    monkeypatch.setattr(descent, "BATCH", 1100)
    X, y = blobs(1500, columns, (0.6, 0.398, 0.002))
    one, three = (reduced(name, X, y, n_jobs=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one[0], three[0])
    assert set(one[1]) == {0, 1, 2}


def test_a_higher_price_keeps_fewer_and_moving_helps():
    (X, y), (tests, truth) = blobs(600, 10), blobs(3000, 10, seed=1)
    assert len(reduced("swap", X, y, price=3)[1]) < len(reduced("swap", X, y, price=0.3)[1])
    real, moved = (reduced(name, X, y, size=3) for name in ("swap", "swap-lvq"))
    assert np.mean(predicted(moved, tests) == truth) > np.mean(predicted(real, tests) == truth)


@pytest.mark.parametrize("name", ["swap", "swap-lvq"])
def test_balanced_weights_serve_the_g_mean(name):
    (X, y), (tests, truth) = (blobs(n, 2, (0.96, 0.04), n) for n in (1000, 5000))
    uniform, balanced = (
        gmean(ClassPredictions(truth, predicted(reduced(name, X, y, class_weight=each), tests), 2))
        for each in ("uniform", "balanced")
    )
    assert balanced > uniform + 3


def test_a_class_within_another_is_not_lost():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=6000)
    X = rng.normal(size=(6000, 20)) * (2 - y[:, None])
    # One prototype bears the whole pull of the inner class, and many share that of the outer.
    rows = np.append(np.flatnonzero(y == 0)[:200], np.flatnonzero(y == 1)[0])
    start = Prototypes(X[rows] * np.where(y[rows], 0.3, 0.8)[:, None], y[rows])
    with swapping.weighted_rows(TrainingSet(euclidean(X), y, False), "uniform", 1) as problem:
        moved = descent.descend(problem, start, rng)
    assert np.mean(predicted(moved, X) == y) > max(0.9, np.mean(predicted(start, X) == y))


def test_in_a_large_set_a_descent_that_does_harm_is_undone(monkeypatch):
    # The wide loss draws the border from the crowd at its edge into the other class.
    X = np.concatenate([np.full(1500, 0.499), np.linspace(0.501, 1, 500)])[:, None]
    y, start = np.repeat([0, 1], [1500, 500]), Prototypes(np.array([[0.0], [1.0]]), np.arange(2))
    accuracies = []
    for batch in (2000, 1999):
        monkeypatch.setattr(descent, "BATCH", batch)
        with swapping.weighted_rows(TrainingSet(euclidean(X), y, False), "uniform", 1) as problem:
            moved = descent.descend(problem, start, np.random.default_rng(0))
        accuracies.append(np.mean(predicted(moved, X) == y))
    assert accuracies[0] < accuracies[1] == 1


def test_the_search_of_a_large_set_does_not_stall_at_a_coarse_border(test_data):
    skin = np.loadtxt(test_data / "data/large/skin.csv.gz", delimiter=",", skiprows=1)
    X, y = skin[:, :3] / 255, (skin[:, 3] > skin[:, 3].min()).astype(int)
    rng = np.random.default_rng(104)  # from two rows of each class, this ended at 99.23 %
    test, train = np.split(rng.permutation(len(y)), [24_505])
    train = np.sort(train)
    problem = swapping.WeightedRows(X[train], y[train], np.ones(len(train)), False, Workers())
    kept = train[swapping.swap_search(problem, rng, 0, 0, moved=True)]
    assert np.mean(predicted((X[kept], y[kept]), X[test]) == y[test]) > 0.998


def test_with_many_classes_the_sample_stays_within_its_bound(monkeypatch):
    monkeypatch.setattr(swapping, "MAX_ROWS", 400)
    X, y = np.arange(3000.0)[:, None], np.arange(3000) % 100
    with swapping.weighted_rows(TrainingSet(euclidean(X), y), "uniform", 1) as problem:
        rows = swapping._distinct_rows(problem, np.random.default_rng(0))[0]
    assert np.bincount(y[rows]).tolist() == [4] * 100


def test_a_size_beyond_the_sample_does_not_favour_the_first_rows(monkeypatch):
    monkeypatch.setattr(swapping, "MAX_ROWS", 100)
    X, y = blobs(1000, shares=(0.5, 0.5))
    labels = reduced("swap", X[np.argsort(y)], np.sort(y), size=0.5)[1]
    assert 0.4 < labels.mean() < 0.6


def test_prototypes_stay_on_the_sphere_only_if_every_row_does():
    X, y = blobs(1030, shares=(0.5, 0.5))
    X[:1000] /= np.linalg.norm(X[:1000], axis=1, keepdims=True)
    X[1000:], y[1000:] = X[1000:] + 9, 2
    assert np.linalg.norm(reduced("swap-lvq", X, y)[0], axis=1).max() > 5
    on_sphere = reduced("swap-lvq", X[:1000], y[:1000])[0]
    np.testing.assert_allclose(np.linalg.norm(on_sphere, axis=1), 1)


def board(rows, cells, seed):
    X = np.random.default_rng(seed).random((rows, 2))
    return X, (X * cells).astype(int).sum(axis=1) % 2


def accuracy(prototypes, X, y):
    return 100 * np.mean(predicted(prototypes, X) == y)


@pytest.mark.parametrize("params", [{}, {"size": 120}])
@pytest.mark.parametrize(("name", "allowed"), [("swap", 4), ("swap-lvq", 2), ("glvq", 2)])
@pytest.mark.parametrize("seed", range(2))
def test_a_checkerboard_is_learned_about_as_well_as_by_all_rows(name, allowed, params, seed):
    train, test = board(1200, 7, seed), board(3000, 7, 99)
    prototypes = reduced(name, *train, **params)
    assert accuracy(prototypes, *test) > accuracy(train, *test) - allowed
    assert len(prototypes[1]) < 300


def test_parity_is_learned_from_repeated_rows_with_some_wrong_labels():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(2000, 6)).astype(float)
    truth = X.sum(axis=1).astype(int) % 2
    assert accuracy(reduced("swap", X, truth ^ (rng.random(2000) < 0.1)), X, truth) == 100


def test_wrong_labels_do_not_start_a_second_search(monkeypatch):
    monkeypatch.delattr(swapping._Search, "thinned")
    X, y = board(1000, 2, 0)
    prototypes = reduced("swap", X, y ^ (np.random.default_rng(1).random(1000) < 0.2))
    assert accuracy(prototypes, *board(3000, 2, 99)) > 90


@pytest.mark.parametrize("seed", range(4))
def test_the_errors_of_all_rows_are_those_of_a_plain_leave_one_out(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(5, size=(40, 2)).astype(float), np.sort(rng.integers(3, size=40))
    weights, is_single, expected = rng.uniform(0.5, 2, 40), rng.random(40) < 0.7, []
    for row, distances in enumerate(cdist(X, X)):
        distances[row] = np.inf if is_single[row] else 0
        tied = distances == distances.min()
        expected.append(np.average(y[tied] != y[row], weights=weights[tied]))
    search = swapping._Search(
        swapping.WeightedRows(X, y, weights, False, Workers()), is_single, 0, 40
    )
    np.testing.assert_allclose(search._leave_one_out_errors(np.arange(40)), expected)


@pytest.mark.parametrize(("price", "most"), [(0.7, 30), (0.0, 5), (0.0, 1)])
def test_dropping_removes_the_cheapest_prototype_each_time(price, most):
    rng = np.random.default_rng(0)
    labels = np.sort(rng.integers(2, size=50))
    X, given = rng.normal(size=(50, 2)), (labels, rng.uniform(0.5, 2, 50), np.ones(50, bool))
    squared, state = (cdist(X, X) ** 2).astype(np.float32), margins.no_prototypes(*given, 17, 0.5)
    kept, found = set(range(0, 50, 3)), np.empty(51, np.int64)
    for row in kept:
        margins.add(state, row, squared[row], found)
    margins.drop(state, price, most, found)

    def loss(rows):
        return slow_loss(squared, *given, rows, 0.5)

    while spare := [row for row in kept if np.sum(labels[list(kept)] == labels[row]) > 1]:
        cost, row = min((loss(kept - {row}) - loss(kept), row) for row in spare)
        if cost >= price and len(kept) <= most:
            break
        kept.remove(row)
    assert set(state.row_of) - {margins.FREE} == kept
    assert margins.total_loss(state) == pytest.approx(loss(kept), abs=1e-3)


def test_the_descent_throws_no_prototype_out_of_its_cluster():
    rng = np.random.default_rng(0)
    centres, classes, cluster = rng.random((150, 4)), np.arange(150) % 3, np.arange(1500) % 150
    X, y = centres[cluster] + rng.normal(scale=0.02, size=(1500, 4)), classes[cluster]
    start = Prototypes(X[:150], y[:150])
    with swapping.weighted_rows(TrainingSet(euclidean(X), y, False), "uniform", 1) as problem:
        assert accuracy(descent.descend(problem, start, rng), X, y) >= accuracy(start, X, y)


@pytest.mark.parametrize("is_mended", [False, True])
def test_a_second_search_runs_only_if_moving_leaves_the_gap_open(is_mended, monkeypatch):
    monkeypatch.setattr(swapping, "SMALL_SET", 1000)
    runs, run = [], swapping._Search.run
    monkeypatch.setattr(swapping._Search, "run", lambda *given: runs.append(1) or run(*given))
    X, y = board(1200, 7, 0)
    cells = np.argwhere(np.ones((7, 7)))
    centres = Prototypes((cells + 0.5) / 7, cells.sum(axis=1) % 2)

    def move(rows):
        return centres if is_mended else Prototypes(X[rows], y[rows])

    data = swapping.WeightedRows(X, y, np.ones(1200), False, Workers())
    swapping.swap_search(data, np.random.default_rng(0), 0, 0, moved=True, move=move)
    assert len(runs) == (1 if is_mended else 2)


@pytest.mark.parametrize("name", FAMILY)
def test_the_weights_of_rows_decide_where_classes_overlap(name):
    # Each of 60 places has two rows of class 0 and one of class 1. On the left only the second
    # row of class 0 is heavy, so the weights of copies must be summed.
    X, y = np.repeat(np.linspace(0, 1, 60), 3)[:, None], np.tile([0, 0, 1], 60)
    is_right = X[:, 0] > 0.5
    weights = 1 + 20.0 * np.where(is_right, y == 1, np.arange(180) % 3 == 1)
    assert find_method(name).module.TAKES_SAMPLE_WEIGHT
    assert accuracy(reduced(name, X, y, weights, size=2), X, is_right) > 90


@pytest.mark.parametrize("name", ["swap", "swap-lvq", "glvq"])
def test_a_heavy_class_takes_more_of_the_space(name):
    X, y = blobs(400, 2, (0.5, 0.5))
    light, heavy = (predicted(reduced(name, X, y, class_weight={1: w}), X) for w in (0.05, 20))
    assert heavy.mean() > light.mean() + 0.1
