"""The established selectors against their slow twins, and the properties that define them."""

import copy
import re
from functools import partial

import numpy as np
import pytest
from sklearn.datasets import load_wine

import selector_twins
import twins
from knnbench.methods.selection import fcnn
from knnbench.methods.selection.common import condensing, dropping
from knnbench.methods.selection.common.associates import find_associates
from knnbench.methods.selection.common.facilities import greedy_facilities
from knnbench.methods.selection.common.interface import TrainingSet, validate_selection
from knnbench.methods.selection.common.neighbourhood_graph import relative_neighbours
from knnbench.methods.selection.common.quotas import class_quotas
from knnbench.neighbours.distance import Points, euclidean
from knnbench.neighbours.majority import NO_CLASS, majority
from knnbench.neighbours.pairs import distance_totals
from knnbench.plan.variants import resolve_variants
from knnbench.report.bibliography import bibliography, keys_of_study
from knnbench.tasks.common.lookup import find_method, find_task

ESTABLISHED = [
    "enn", "renn", "allknn", "tomek", "rng", "lssm", "cnn", "rnn", "fcnn", "mss", "lsbo", "ib3",
    "drop3", "icf", "hmnei", "rmhc", "random", "ib2", "drop2", "pop", "ccis", "ldis", "egdis",
    "facility-location",
]  # fmt: skip
GENERATORS = ["lvq3", "pso", "ipade", "ssma-sflsde", "rsp3", "rhc", "erhc"]
DEGENERATE = {
    "one row": ([[1.0]], [0]),
    "two friends": ([[0.0], [1]], [0, 0]),
    "two enemies": ([[0.0], [1]], [1, 0]),
    "two conflicting duplicates": ([[1.0], [1]], [0, 1]),
    "each row its own class": (np.arange(40.0)[:, None] ** 2, range(40)),
    "every row in conflict": (np.arange(40)[:, None] // 2, np.arange(40) % 2),
    "alternating": (np.arange(9)[:, None], np.arange(9) % 2),
    "classes missing": (np.arange(8)[:, None], [7, 7, 7, 2, 2, 2, 2, 7]),
}


def run(name, train, seed=0, **params):
    result = find_method(name).function(train, np.random.default_rng(seed), **params)
    return np.flatnonzero(validate_selection(result, len(train.y)).selected).tolist()


def assert_equals_twin(name, train, seed=0, **params):
    if name == "rmhc":
        params = {"evaluations": 40} | params
    before = copy.deepcopy((train.points, train.y))
    found = run(name, train, seed, **params)
    np.testing.assert_equal((train.points, train.y), before)
    if name in ("fcnn", "pop"):
        params["points"] = train.points
    distances, rng = twins.distance_matrix(train.points), np.random.default_rng(seed)
    twin = getattr(selector_twins, name.replace("-", "_"))
    assert found == sorted(twin(distances, train.y, rng, **params))


def learnable(seed, kind, rows, classes=3, noise=0.1, columns=None):
    """Awkward rows in regions of one class: with random classes, editing would leave little."""
    rng = np.random.default_rng(seed)
    points, labels = twins.awkward_data(rng, kind, rows, columns)
    if kind != "one class":
        labels = twins.distance_matrix(points)[:classes].argmin(axis=0)
        labels = np.where(rng.random(rows) < noise, rng.integers(classes, size=rows), labels)
    return TrainingSet(points, labels)


@pytest.mark.parametrize("kind", twins.KINDS)
@pytest.mark.parametrize("name", ESTABLISHED)
def test_a_method_equals_its_twin(name, kind):
    for seed, (rows, classes) in enumerate([(33, 2), (70, 6), (100, 3)]):
        assert_equals_twin(name, learnable(seed, kind, rows, classes), seed)
    for rows in (3, 4, 5, 7, 12, 45):
        points, labels = twins.awkward_data(np.random.default_rng(rows), kind, rows)
        assert_equals_twin(name, TrainingSet(points, labels), rows)


@pytest.mark.parametrize("kind", ["continuous", "duplicates", "manhattan"])
def test_ccis_equals_its_twin_on_many_classes_with_gaps_in_their_numbers(kind):
    train = learnable(4, kind, 60, classes=14, columns=3)
    assert_equals_twin("ccis", TrainingSet(train.points, 2 * train.y + 1))


@pytest.mark.parametrize("case", DEGENERATE)
@pytest.mark.parametrize("name", ESTABLISHED)
def test_degenerate_data(name, case):
    values, labels = DEGENERATE[case]
    assert_equals_twin(name, TrainingSet(euclidean(values), np.array(labels)))


@pytest.mark.parametrize(
    ("name", "params"),
    [
        *((n, {"k": k}) for n in ("enn", "renn", "allknn", "icf", "drop3") for k in (1, 4, 70)),
        *((n, {"k": k}) for n in ("drop2", "ldis", "egdis") for k in (1, 4, 70)),
        ("hmnei", {"epsilon": 0.0}),
        ("hmnei", {"epsilon": 0.5}),
        ("ib3", {"accept_confidence": 0.5, "drop_confidence": 0.95}),
        *((n, {"reduction": share}) for n in ("random", "rmhc") for share in (0.0, 0.5, 1.0)),
        *(("rmhc", {"evaluations": budget}) for budget in (1, 2, 150)),
    ],
)
def test_other_parameters(name, params):
    for kind in ("continuous", "mixed"):
        assert_equals_twin(name, learnable(4, kind, 60, columns=4), **params)


@pytest.mark.parametrize("name", ["renn", "lsbo", "icf", "fcnn", "rng", "ib3"])
def test_wide_rows_whose_search_is_screened(name):
    assert_equals_twin(name, learnable(5, "grid", 200, columns=24))


@pytest.mark.parametrize("kind", ["grid", "duplicates", "mixed"])
@pytest.mark.parametrize("backlog", [1, 40, 1000])
def test_condensing_does_not_depend_on_its_blocks(kind, backlog, monkeypatch):
    monkeypatch.setattr(condensing, "BLOCK", 64)
    monkeypatch.setattr(condensing, "BACKLOG", backlog)
    for name in ("cnn", "rnn", "ib2"):
        assert_equals_twin(name, learnable(5, kind, 200, columns=24))


@pytest.mark.parametrize("kind", twins.KINDS)
@pytest.mark.parametrize("witnesses", [1, 3, 11, 64])
def test_the_graph_does_not_depend_on_the_witnesses_listed(kind, witnesses):
    points, _ = twins.awkward_data(np.random.default_rng(witnesses), kind, 130)
    distances = twins.distance_matrix(points)
    found = {row: others.tolist() for row, others in relative_neighbours(points, witnesses)}
    assert found == {row: selector_twins.graph_neighbours(distances, row) for row in range(130)}


@pytest.mark.parametrize("kind", twins.KINDS)
@pytest.mark.parametrize("columns", [1, 4])
def test_drop3_does_not_depend_on_its_spare_neighbours(kind, columns, monkeypatch):
    assert_equals_twin("drop3", small := learnable(6, kind, 90, columns=columns))
    trains = [small, learnable(7, kind, 700, columns=columns)]
    results = []
    for spare in (0, 5, 700):  # with 700 no list runs out, and no row is left waiting
        monkeypatch.setattr(dropping, "find_associates", partial(find_associates, spare=spare))
        results.append([run("drop3", train) for train in trains])
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("kind", [kind for kind in twins.KINDS if kind != "identical"])
@pytest.mark.parametrize("name", ["cnn", "rnn", "fcnn", "mss"])
def test_a_condensed_set_classifies_every_row_but_conflicting_duplicates(name, kind):
    train = learnable(8, kind, 500, noise=0.03, columns=5)
    distances, labels, kept = twins.distance_matrix(train.points), train.y, run(name, train)
    in_conflict = ((distances == 0) & (labels[:, None] != labels)).any(axis=1)
    right = labels[selector_twins.cells(distances, kept)] == labels
    assert in_conflict.mean() < 0.5
    assert right[~in_conflict].all()
    assert len(kept) < 400


def test_rnn_is_within_cnn_and_renn_within_enn():
    train = learnable(9, "continuous", 500, noise=0.3, columns=3)
    assert set(run("rnn", train)) < set(run("cnn", train))
    assert set(run("renn", train)) < set(run("enn", train))


@pytest.mark.parametrize("name", ESTABLISHED)
def test_the_seed_matters_to_the_random_methods_alone(name):
    train = learnable(10, "continuous", 150, columns=3)
    params = {"evaluations": 30} if name == "rmhc" else {}
    first, again, other = (run(name, train, seed, **params) for seed in (1, 1, 2))
    assert first == again
    assert (first != other) == (name in ("cnn", "rnn", "ib2", "ib3", "rmhc", "random"))


def test_a_tied_vote_goes_to_the_class_of_the_nearest_voter():
    assert majority(np.array([[2, 0, 0, 2, 1], [1, 2, 0, 0, 2], [1, 0, 3, 3, 2]])).tolist() == [
        2,
        2,
        3,
    ]
    assert majority(np.empty((1, 0), int)).tolist() == [NO_CLASS]


def test_a_class_centre_does_not_depend_on_the_codes_of_unordered_levels():
    for codes in ([0.0, 1, 2], [1.0, 0, 2], [2.0, 1, 0]):
        points = Points(np.array(codes)[[1, 2, 0, 0, 0, 2], None], np.ones(1), np.ones(1))
        assert fcnn.centroid(points, np.arange(6)) == 2


@pytest.mark.parametrize("budget", [1, 17, 333])
def test_rmhc_spends_its_budget_and_reports_the_subset_that_it_returns(budget):
    train = learnable(11, "continuous", 150, columns=3)
    result = find_method("rmhc").function(train, np.random.default_rng(0), evaluations=budget)
    correct = twins.correct(twins.distance_matrix(train.points), train.y, result.selected)
    assert result.evaluations == budget
    assert result.convergence[-1] == pytest.approx([budget, 100 * correct / 150, 90])


@pytest.mark.parametrize("name", ["rmhc", "facility-location"])
@pytest.mark.parametrize(("size", "count"), [(1, 1), (2, 2), (17, 17), (0.2, 12), (99, 60)])
def test_a_size_is_met(name, size, count):
    params = {"evaluations": 5} if name == "rmhc" else {}
    assert len(run(name, learnable(12, "duplicates", 60), size=size, **params)) == count


def test_quotas_give_each_class_one_and_the_rest_in_proportion():
    labels = np.repeat([0, 2, 3], [20, 79, 1])
    quotas = [class_quotas(labels, size, 0.02).tolist() for size in (1, 2, 3, 11, 0.51, 0)]
    assert quotas == [
        [0, 0, 1, 0], [1, 0, 1, 0], [1, 0, 1, 1], [2, 0, 8, 1], [10, 0, 40, 1], [1, 0, 2, 1],
    ]  # fmt: skip


def test_facility_location_equals_that_of_apricot():
    """`FacilityLocationSelection(20, optimizer="naive").ranking` of apricot-select 0.6.1."""
    values = load_wine().data
    assert greedy_facilities(euclidean(values / values.max(axis=0)), 20).tolist() == [
        4, 163, 35, 117, 148, 5, 90, 43, 162, 97, 78, 61, 158, 12, 131, 124, 165, 150, 121, 82,
    ]  # fmt: skip


def test_rows_that_mirror_each_other_are_equally_dense():
    grid = np.random.default_rng(0).permutation(np.indices((4, 4, 4, 4)).reshape(4, -1).T)
    totals = distance_totals(euclidean(grid))
    assert len(set(totals)) == 5  # as many as there are kinds of place
    exact = np.sqrt(twins.distance_matrix(euclidean(grid))).sum(axis=1)
    np.testing.assert_allclose(totals / totals[0], exact / exact[0])


@pytest.mark.parametrize("name", sorted({*ESTABLISHED, *GENERATORS} - {"random"}))
def test_the_bibliography_has_the_paper_that_the_method_cites(name):
    (variant,) = resolve_variants(name, {}, find_task("selection"))
    keys = keys_of_study({"methods": [vars(variant)], "datasets": []})
    entry = bibliography(keys, "1").partition("\n\n")[2]  # the first is knnbench's own
    title = re.sub("[{}]", "", re.search(r" title = (.*),", entry)[1])
    module = find_method(name).module
    citation = " ".join(module.__doc__.split("\n\n")[1].split())
    assert f'"{title}"' in citation
    assert f"({re.search(r'year = .([0-9]+)', entry)[1]})" in citation
