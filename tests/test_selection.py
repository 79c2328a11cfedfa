"""What every selection method must do, and what each does differently."""

from functools import partial

import numpy as np
import pytest
from sklearn.datasets import load_iris

import knnbench
import twins
from knnbench.core.errors import InputError
from knnbench.methods.selection import chc, iga, ssma, ssma_2008
from knnbench.methods.selection.common import operators
from knnbench.methods.selection.common import search as search_module
from knnbench.methods.selection.common.fast_random import stream_of
from knnbench.methods.selection.common.interface import Selection, TrainingSet, validate_selection
from knnbench.methods.selection.common.search import Search
from knnbench.neighbours.distance import euclidean
from knnbench.neighbours.subset_index.index import build_index
from knnbench.tasks.common.lookup import all_methods, find_method

METHODS = [name for name, each in all_methods().items() if ".selection." in each.module.__name__]
EVOLUTIONARY = [name for name in METHODS if "population" in find_method(name).defaults]
X, Y = load_iris(return_X_y=True)


def fit(name, values=X, labels=Y, seed=0, **params):
    return knnbench.estimator(name, random_state=seed, **params).fit(values, labels)


def test_the_papers_methods_are_there():
    assert {"1nn", "ssma", "ssma-2008", "chc", "gga", "ssga", "pbil", "iga"} <= set(METHODS)
    assert fit("1nn").sample_indices_.tolist() == list(range(150))


@pytest.mark.parametrize("name", EVOLUTIONARY)
def test_a_search_finds_a_small_accurate_subset(name):
    found = fit(name, evaluations=3000)
    subset = np.isin(np.arange(150), found.sample_indices_)
    assert subset.sum() <= 20
    assert twins.correct(twins.distance_matrix(euclidean(X)), Y, subset) >= 140


@pytest.mark.parametrize("name", EVOLUTIONARY)
def test_the_seed_decides_the_rows(name):
    first, again, other = (fit(name, seed=s, evaluations=150).sample_indices_ for s in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize("name", EVOLUTIONARY)
@pytest.mark.parametrize("budget", [50, 51, 53, 333])
def test_the_budget_is_spent_and_never_exceeded(name, budget, monkeypatch):
    scored, real = [], search_module.count_correct

    def counting(index, subsets, workers):
        scored.append(len(subsets))
        return real(index, subsets, workers)

    monkeypatch.setattr(search_module, "count_correct", counting)
    spent = fit(name, evaluations=budget).evaluations_
    assert budget - 1 < spent <= budget
    assert sum(scored) <= spent if name.startswith("ssma") else sum(scored) == spent


@pytest.mark.parametrize("name", EVOLUTIONARY)
@pytest.mark.parametrize("kind", ["grid", "duplicates", "mixed"])
def test_a_whole_run_is_the_same_on_every_index_and_by_brute_force(name, kind, monkeypatch):
    points, labels = twins.awkward_data(np.random.default_rng(3), kind, 130, 4)
    distances = twins.distance_matrix(points)

    def run():
        select = find_method(name).function
        result = select(TrainingSet(points, labels), np.random.default_rng(5), evaluations=220)
        return result.selected.tolist(), result.evaluations

    expected = run()
    for options in twins.INDEX_OPTIONS[1:]:
        index = build_index(points, labels, **options)
        monkeypatch.setattr(search_module, "build_index", lambda *_, index=index, **__: index)
        assert run() == expected
    monkeypatch.setattr(
        search_module,
        "count_correct",
        lambda _, subsets, __: np.array(
            [twins.correct(distances, labels, s) for s in subsets], int
        ),
    )
    assert run() == expected


@pytest.mark.parametrize("name", ["chc", "gga", "pbil", "iga", "rmhc"])
def test_ranks_that_wait_for_sparse_subsets_change_no_result(name, monkeypatch):
    train = TrainingSet(*twins.awkward_data(np.random.default_rng(3), "duplicates", 400, 4))
    select, ranked = find_method(name).function, []
    expected = select(train, np.random.default_rng(5), evaluations=3000)

    def building(*data, **options):
        index = build_index(*data, **options)
        ranked.append(len(index.ranks) > 0)
        return index

    monkeypatch.setattr(search_module, "build_index", building)
    monkeypatch.setattr(search_module, "_RANKS_WAIT", 0)
    monkeypatch.setattr(search_module, "_RANKS_WAIT_IF_DENSE", 0)
    for sparse, built in [(0, [False]), (0.25, [False, True])]:
        monkeypatch.setattr(search_module, "_SPARSE", sparse)
        ranked.clear()
        found = select(train, np.random.default_rng(5), evaluations=3000)
        assert all(map(np.array_equal, found, expected))
        assert ranked == built


def test_scoring_children_from_their_parents_changes_no_result(monkeypatch):
    train = TrainingSet(*twins.awkward_data(np.random.default_rng(3), "duplicates", 400, 4))
    select = find_method("ssga").function
    expected = select(train, np.random.default_rng(5), evaluations=3000)
    monkeypatch.setattr(search_module, "_RECALL_FROM", 0)
    found = select(train, np.random.default_rng(5), evaluations=3000)
    assert all(map(np.array_equal, found, expected))


@pytest.mark.parametrize("alpha", [0, 0.3, 0.5, 1])
@pytest.mark.parametrize("rows", [5, 64, 150])
def test_scoring_together_equals_charging_one_by_one(alpha, rows):
    rng = np.random.default_rng(rows)
    points, labels = twins.awkward_data(rng, "grid", rows)
    ours, twin = (Search(TrainingSet(points, labels), 100, alpha) for _ in range(2))
    distances = twins.distance_matrix(points)
    for _ in range(36):
        subsets, counts = rng.random((3, rows)) < rng.random(), np.full(3, search_module.UNSCORED)
        sizes = subsets.sum(axis=1)
        for place, subset in enumerate(subsets[: twin.left]):
            counts[place] = twins.correct(distances, labels, subset)
            twin.charge(rows, counts[place], sizes[place])
        expected = counts, sizes, twin.fitness(counts, sizes)
        assert all(map(np.array_equal, ours.score(subsets), expected))
    assert all(map(np.array_equal, ours.result(subsets), twin.result(subsets)))


@pytest.mark.parametrize("name", ["ssma", "chc"])
@pytest.mark.parametrize("budget_mb", [0, 99])
def test_any_number_of_threads_gives_the_same_result(name, budget_mb, monkeypatch):
    monkeypatch.setattr(search_module, "build_index", partial(build_index, budget_mb=budget_mb))
    train = TrainingSet(*twins.awkward_data(np.random.default_rng(3), "duplicates", 900, 4))
    one, three = (
        find_method(name).function(
            train, np.random.default_rng(5), evaluations=1500, n_jobs=threads
        )
        for threads in (1, 3)
    )
    assert all(map(np.array_equal, one, three))


@pytest.mark.parametrize("name", EVOLUTIONARY)
@pytest.mark.parametrize("rows", [1, 2, 3, 20])
def test_no_empty_subset_is_returned_even_when_it_is_the_fittest(name, rows):
    train, select = TrainingSet(euclidean(X[:rows]), np.arange(rows)), find_method(name).function
    found = select(train, np.random.default_rng(0), evaluations=400, alpha=0.0, population=5)
    assert found.selected.any()


@pytest.mark.parametrize("name", EVOLUTIONARY)
def test_a_budget_below_the_population_is_refused(name):
    with pytest.raises(InputError, match="cannot score a first population"):
        fit(name, evaluations=9)


@pytest.mark.parametrize(
    ("name", "params"), [("gga", {"crossover": 0}), ("iga", {"initial_density": 1})]
)
def test_a_search_that_no_longer_evaluates_stops(name, params):
    found = fit(name, population=10, mutation_to_one=0, mutation_to_zero=0, **params)
    assert found.evaluations_ == 10


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"populaton": 5}, "no parameter of chc called 'populaton'"),
        ({"alpha": 2}, "greater than the maximum of 1"),
        ({"alpha": float("nan")}, "not a number"),
        ({"evaluations": 99.5}, "not of type 'integer'"),
        ({"evaluations": "1e4"}, "not of type 'integer'"),
    ],
)
def test_bad_parameters_are_named(params, message):
    with pytest.raises(InputError, match=message):
        fit("chc", **params)


def test_values_whose_distances_overflow_are_refused():
    with pytest.raises(InputError, match="overflow"):
        euclidean(X * 1e200)
    # An estimator first changes the unit.
    thirds = X / 3
    np.testing.assert_array_equal(
        *(fit("chc", thirds * unit).sample_indices_ for unit in (1, 2.0**700))
    )


@pytest.mark.parametrize(
    "result", [[2, 0], {0, 2}, np.array([True, False, True]), Selection(np.array([0, 2]))]
)
def test_a_result_may_be_a_mask_or_row_numbers(result):
    assert validate_selection(result, 3).selected.tolist() == [True, False, True]


@pytest.mark.parametrize("name", EVOLUTIONARY)
def test_convergence_ends_at_the_subset_that_is_returned(name):
    train = TrainingSet(euclidean(X), Y)
    result = find_method(name).function(train, np.random.default_rng(0), evaluations=1500)
    moments, accuracy, reduction = result.convergence.T
    alpha = find_method(name).defaults["alpha"]
    fitness = alpha * accuracy + (1 - alpha) * reduction
    correct = twins.correct(twins.distance_matrix(train.points), Y, result.selected)
    returned = 100 * (alpha * correct / 150 + (1 - alpha) * (1 - result.selected.mean()))
    assert moments.tolist() == list(range(30, 1501, 30))
    assert (np.diff(fitness) > -1e-9).all()
    assert fitness[0] < fitness[-1]
    # A trial of IGA's orthogonal array can be fitter than any member.
    assert fitness[-1] == pytest.approx(returned) or (name == "iga" and fitness[-1] > returned)


def test_fitness_is_equation_1():
    search = Search(TrainingSet(euclidean(X), Y), 10, alpha=0.5)
    fitness = search.fitness(np.array([135, 136, 0]), np.array([30, 31, 0]))
    assert fitness.tolist() == [85, 85, 50]


def test_ssma_loosens_its_threshold_at_half_the_budget_and_keeps_its_best(monkeypatch):
    distances, seen = twins.distance_matrix(euclidean(X)), []

    def meme(search, rng, child, *thresholds):
        assert thresholds == (0, -1, 0.5)
        fitness = real(search, rng, child, *thresholds)
        seen.append((twins.correct(distances, Y, child.selected), -child.size))
        return fitness

    real = ssma.meme
    monkeypatch.setattr(ssma, "meme", meme)
    subset = np.isin(np.arange(150), fit("ssma", evaluations=400).sample_indices_)
    assert (twins.correct(distances, Y, subset), -subset.sum()) == max(seen)


def test_the_adaptive_threshold():
    rng = np.random.default_rng(0)

    def after(bests):
        adaptive = ssma_2008.AdaptiveThreshold(0, 10, correct=50, size=50)
        for correct, size in bests:
            adaptive.update(rng, correct, size)
        return adaptive.value

    assert after((50, 49 - step) for step in range(9)) == 0
    assert after((50, 49 - step) for step in range(20)) == 2
    assert after((51 + step, 50) for step in range(10)) == -1
    assert {after([(50, 50)] * 10) for _ in range(30)} == {-1, 1}
    assert after([(50, 50)] * 11) == 0  # the change that had to wait follows at once


def test_chc_crossover_rates():
    pair = np.tile(np.array([[1, 0, 1, 0], [0, 1, 1, 0]], bool), 40_000)
    rng = np.random.default_rng(0)
    chc.cross(stream_of(rng), pair, 0.5, 0.25, np.empty(pair.shape[1], int))
    shares = pair.reshape(2, -1, 4).mean(axis=1)
    np.testing.assert_allclose(shares, [[0.5, 0.125, 1, 0], [0.125, 0.5, 1, 0]], atol=0.01)
    assert not (pair[0] & pair[1])[::4].any()


@pytest.mark.parametrize("budget", [4, 5, 23, 66, 100, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_iga_crossover_equals_a_stored_orthogonal_array(budget, seed):
    rng = np.random.default_rng(seed)
    points, labels = twins.awkward_data(rng, "continuous", 150)
    first, second = rng.random((2, 150)) < 0.5
    differing, distances = np.flatnonzero(first != second), twins.distance_matrix(points)
    trials = min(2 ** int(np.ceil(np.log2(len(differing) + 1))), budget - 2)
    columns = range(1, len(differing) + 1)
    array = np.array(
        [[(row & column).bit_count() % 2 for column in columns] for row in range(trials)]
    )
    merits = []
    for levels in array:
        subset = first.copy()
        subset[differing] = np.where(levels, second[differing], first[differing])
        merits.append(twins.correct(distances, labels, subset) - subset.sum())
    effects = np.array(
        [
            np.mean(merits, where=at == 1) - np.mean(merits, where=at == 0) if at.any() else 0
            for at in array.T
        ]
    ).round(9)
    expected = np.array([first, first])
    expected[:, differing] = np.where(effects > 0, second[differing], first[differing])
    expected[1, differing[np.abs(effects).argmin()]] ^= True

    search = Search(TrainingSet(points, labels), budget, 0.5)
    np.testing.assert_array_equal(iga.intelligent_crossover(search, first, second), expected)
    assert search.left == budget - trials


def test_mutation_rates():
    subsets = np.repeat([[False], [True]], 1_000_000, axis=1)
    operators.mutate(np.random.default_rng(0), subsets, to_one=0.001, to_zero=0.01)
    assert subsets[0].mean() == pytest.approx(0.001, rel=0.1)
    assert 1 - subsets[1].mean() == pytest.approx(0.01, rel=0.05)


def test_parent_selection_rates():
    rng, ranking = np.random.default_rng(0), np.array([2, 0, 1])
    ranked = np.empty(30_000, int)
    operators.roulette(stream_of(rng), operators.linear_ranking(3, 1.5), ranking, ranked)
    np.testing.assert_allclose(np.bincount(ranked) / 10_000, [1, 0.5, 1.5], atol=0.03)
    winners = [operators.binary_tournament(rng, ranking) for _ in range(9000)]
    np.testing.assert_allclose(np.bincount(winners) / 9000, [1 / 3, 0, 2 / 3], atol=0.02)


def test_two_point_crossover_swaps_one_stretch():
    rng, swapped = np.random.default_rng(0), np.zeros(30)
    for _ in range(200):
        pair = np.repeat([[False], [True]], 30, axis=1)
        operators.two_point_crossover(stream_of(rng), pair, 1.0)
        assert (pair[0] != pair[1]).all()
        assert np.diff(pair[0], prepend=False, append=False).sum() in (0, 2)
        swapped += pair[0]
    assert swapped.all()
