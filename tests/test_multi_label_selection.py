"""The reducers for label sets: against slow twins, against their authors' results, and our own."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import normalize

import twins
from knnbench.data.splits import Stream
from knnbench.data.table import Table
from knnbench.methods.generation.common.partition import mean_of
from knnbench.methods.multi_label_selection.common import halving, moving
from knnbench.methods.regression_selection.common import search
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet, validate_selection
from knnbench.models.classifier import Classifier
from knnbench.neighbours.distance import euclidean
from knnbench.tasks.common.fold import Fold, Partition
from knnbench.tasks.common.lookup import find_method
from knnbench.tasks.common.timing import Stopwatch
from knnbench.tasks.common.training_set import training_set
from knnbench.tasks.multi_label_selection import TASK
from test_multi_label_mulan import folds_of

KINDS = [kind for kind in twins.KINDS if kind != "one class"]
OURS = ["regswap", "regswap-lvq"]


def reduce(name, train, **params):
    result = find_method(name, TASK.name).function(train, np.random.default_rng(0), **params)
    if isinstance(result, Prototypes):
        return result
    kept = validate_selection(result, len(train.y)).selected
    return Prototypes(train.X[kept], train.y[kept])


def problems(kind):
    for seed, (rows, density) in enumerate([(50, 0.3), (30, 0.7), (7, 0.95)]):
        rng = np.random.default_rng(seed)
        points, _ = twins.awkward_data(rng, kind, rows)
        y = rng.random((rows, 5)) < density * np.array([1, 1, 0.7, 0.2, 0])
        yield TrainingSet(points, y.astype(np.int32))


def assert_summarises(prototypes, train, groups):
    groups = sorted(map(list, groups))
    np.testing.assert_array_equal(prototypes.X, [np.median(train.X[g], axis=0) for g in groups])
    np.testing.assert_array_equal(prototypes.y, [train.y[g].mean(axis=0) > 0.5 for g in groups])


def is_pure(train, rows):
    return len(rows) == 1 or train.y[rows].min(axis=0).max() == 1


def width(train, rows):
    return twins.distance_matrix(train.points.take(rows)).max()


def halves(train, rows):
    distances = twins.distance_matrix(train.points.take(rows))
    first, second = np.argwhere(distances == distances.max())[0]
    is_far = distances[second] < distances[first]
    return [rows[~is_far], rows[is_far]] if distances.any() else [rows[:-1], rows[-1:]]


def k_means_parts(train, rows):
    X, y = train.X[rows], train.y[rows]
    centres = [np.median(X[column == 1], axis=0) for column in y.T if column.any()]
    if len(centres) < 2 or len(rows) <= len(centres):
        return rows[:, np.newaxis]
    points, before = euclidean(X)._replace(manhattan=train.manhattan), None
    for _ in range(1000):
        distances = twins.distance_matrix(points, np.array(centres))
        if (nearest := distances.argmin(axis=0).tolist()) == before:
            break
        before, clusters = nearest, np.array(nearest)
        farthest = sorted(range(len(X)), key=lambda row: -distances[:, row].min())
        for empty in sorted(set(range(len(centres))) - set(nearest)):
            clusters[farthest.pop(0)] = empty
        for cluster in set(clusters):
            centres[cluster] = mean_of(X[clusters == cluster])
    parts = [rows[np.equal(nearest, cluster)] for cluster in set(nearest)]
    return parts if len(parts) > 1 else rows[:, np.newaxis]


def purified(train, groups, split):
    for rows in groups:
        yield from [rows] if is_pure(train, rows) else purified(train, split(train, rows), split)


@pytest.mark.parametrize("kind", KINDS)
def test_mrhc_and_mrsp3_follow_their_definitions(kind):
    for train in problems(kind):
        rows = np.arange(len(train.y))
        assert_summarises(reduce("mrhc", train), train, purified(train, [rows], k_means_parts))
        assert_summarises(
            reduce("mrsp3", train), train, purified(train, halves(train, rows), halves)
        )


@pytest.mark.parametrize("kind", KINDS)
def test_mchen_follows_its_definition(kind):
    for train in problems(kind):
        groups = [np.arange(len(train.y))]
        while len(groups) < len(train.y) * 7 // 10:
            groups.sort(key=lambda rows: (-width(train, rows), rows[0]))
            wide = [n for n, rows in enumerate(groups) if width(train, rows)]
            mixed = [n for n in wide if np.ptp(train.y[groups[n]], axis=0).any()]
            if not wide:
                break
            groups += halves(train, groups.pop((mixed or wide)[0]))
        assert_summarises(reduce("mchen", train, share=0.7), train, groups)


@pytest.mark.parametrize(("k", "threshold"), [(3, 0.75), (4, 0.5)])
@pytest.mark.parametrize("kind", KINDS)
def test_mlenn_follows_its_definition(kind, k, threshold):
    for train in problems(kind):
        sets = [set(np.flatnonzero(row)) for row in train.y]
        counts = train.y.sum(axis=0).tolist()
        imbalance = {label: Fraction(max(counts), n) for label, n in enumerate(counts) if n}
        mean, kept = sum(imbalance.values()) / len(imbalance), []
        for row, distances in enumerate(twins.distance_matrix(train.points)):
            near = [sets[n] for n in np.argsort(distances, kind="stable") if n != row][:k]
            own = sets[row]
            clashes = sum(len(own ^ other) > threshold * (len(own) + len(other)) for other in near)
            kept.append(clashes < k / 2 or any(imbalance[label] > mean for label in own))
        found = find_method("mlenn").function(train, None, k=k, threshold=threshold)
        np.testing.assert_array_equal(found, kept)


def test_lopsided_halvings_measure_few_rows_again(monkeypatch):
    measured, blocks = [], halving.distances_by_block

    def counted(points, rows):
        for some, distances in blocks(points, rows):
            measured.extend(some)
            yield some, distances

    monkeypatch.setattr(halving, "distances_by_block", counted)
    # All rows are equally far apart, so each halving splits off one row.
    train = TrainingSet(euclidean(np.eye(150)), np.zeros((150, 1), np.int32))
    assert len(reduce("mrsp3", train).y) == 150
    assert len(measured) < 150 * 20


@pytest.mark.parametrize(
    ("dataset", "numbers"),
    [
        ("emotions", range(10)),
        ("yeast", [0]),
        pytest.param("yeast", range(1, 10), marks=pytest.mark.slow),
    ],
)
def test_the_published_reducers_agree_with_their_authors_code(dataset, numbers, test_data):
    reference = pd.read_csv(test_data / "reference/multi-label/results.csv")
    reference = reference[(reference.dataset == dataset) & reference.fold.isin(numbers)]
    methods = {name: find_method(name).bound({}) for name in ("mrhc", "mrsp3", "mlenn")}
    methods |= {f"mchen-{p}": find_method("mchen").bound({"share": p / 100}) for p in (10, 50)}
    reference, gaps = reference[reference.method.isin(methods)], []
    assert len(reference) >= 2 * len(numbers)
    for expected in reference.itertuples():
        fold = folds_of(dataset, test_data)[expected.fold]
        fit = TASK.fit(fold, methods[expected.method], Stopwatch())
        row = TASK.row(fold, fit, TASK.score(fold, fit, Classifier("1nn", {}, False)))
        assert fit.size == expected.kept, expected
        if (dataset, expected.method) == ("yeast", "mrhc"):  # some of its prototypes differ
            gaps.append(row["hamming_loss"] - expected.hamming_loss)
        else:
            assert row["hamming_loss"] == pytest.approx(expected.hamming_loss, abs=5.1e-7), expected
    assert abs(sum(gaps)) / len(numbers) < 0.001


def noisy_labels(rows, seed=0, manhattan=False):
    """Four labels that depend on three of six inputs, and one in ten of which is wrong."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 6))
    y = np.column_stack([X[:, :3] > 0.6, X[:, 0] > X[:, 1]]) ^ (rng.random((rows, 4)) < 0.1)
    return TrainingSet(euclidean(X)._replace(manhattan=manhattan), y.astype(np.int32), False)


def hamming_loss(prototypes, test):
    nearest = twins.distance_matrix(test.points, prototypes.X).argmin(axis=0)
    return (prototypes.y[nearest] != test.y).mean()


@pytest.mark.parametrize("name", ["mchen", *OURS])
@pytest.mark.parametrize(("size", "count"), [(1, 1), (2, 2), (37, 37), (0.25, 15), (99, 60)])
def test_a_size_is_met_exactly(name, size, count):
    assert len(reduce(name, noisy_labels(60), size=size).y) == count


@pytest.mark.parametrize(("share", "count"), [(0.29, 29), (0.299, 29), (0.001, 1)])
def test_mchen_rounds_its_share_down(share, count):
    assert len(reduce("mchen", noisy_labels(100), share=share).y) == count


@pytest.mark.parametrize(("manhattan", "most_rows"), [(False, 600), (True, 600), (False, 400)])
def test_our_reducers_beat_the_others_at_equal_size(manhattan, most_rows, monkeypatch):
    monkeypatch.setattr(search, "MAX_ROWS", most_rows)
    train, test = noisy_labels(600, 0, manhattan), noisy_labels(2000, 1, manhattan)
    names = ["regswap-lvq", "regswap", "mchen", "random"]
    moved, selected, mchen, random = (hamming_loss(reduce(n, train, size=40), test) for n in names)
    assert moved + 0.01 < min(selected, mchen)
    assert selected + 0.03 < random


@pytest.mark.parametrize("name", OURS)
def test_price_sets_the_size_and_threshold_the_number_of_labels(name):
    train = noisy_labels(300)
    assert len(reduce(name, train, price=3).y) < len(reduce(name, train).y) < 100
    few, many = (reduce(name, train, size=30, threshold=each).y.sum() for each in (0.8, 0.2))
    assert few < many


def test_neither_units_nor_an_outlier_disturb_the_descent():
    train, test = noisy_labels(400), noisy_labels(2000, 1)
    X = train.X * 1e-30
    X[0] = 1e30
    found = reduce("regswap-lvq", TrainingSet(euclidean(X), train.y, False), size=30)
    expected = hamming_loss(reduce("regswap-lvq", train, size=30), test)
    assert hamming_loss(Prototypes(found.X * 1e30, found.y), test) < expected + 0.015


def test_directions_stay_directions_as_they_move():
    train = noisy_labels(200)
    train = TrainingSet(euclidean(normalize(train.X)), train.y, False)
    train.has_unit_length = True
    moved = reduce("regswap-lvq", train, size=20).X
    assert twins.distance_matrix(train.points, moved).min() > 1e-6
    np.testing.assert_allclose(np.linalg.norm(moved, axis=1), 1)


def test_a_descent_that_fails_leaves_the_rows_as_they_were(monkeypatch):
    monkeypatch.setattr(moving, "RATE", 1e4)
    train = noisy_labels(200)
    moved, selected = (reduce(name, train, size=20, smoothing=0.3) for name in OURS[::-1])
    np.testing.assert_array_equal(np.hstack([*moved]), np.hstack([*selected]))


@pytest.mark.parametrize("manhattan", [False, True])
def test_the_gradient_and_the_labels_are_those_of_the_expected_error(manhattan, monkeypatch):
    monkeypatch.setattr(moving, "_BLOCK_CELLS", 1)
    rng, kept, temperature = np.random.default_rng(0), np.array([3, 255, 256, 299]), 0.7
    rows, aims = rng.normal(size=(300, 2)), rng.random((300, 8))
    X, y = rng.normal(size=(4, 2)), rng.integers(2, size=(4, 8))

    def chances(X):
        distances = (np.abs(X[:, np.newaxis] - rows) ** (1 if manhattan else 2)).sum(axis=2)
        distances[range(4), kept] = np.inf
        return np.exp(-distances / temperature) / np.exp(-distances / temperature).sum(axis=0)

    def error(X):
        return (chances(X) * np.square(y[:, np.newaxis] - aims).sum(axis=2)).sum()

    rule = moving.SoftRule(np.float32(rows), np.float32(aims), kept, temperature, manhattan)
    gradient, labels = rule.gradient_and_labels(np.float32(X), y)
    steps = 1e-6 * np.eye(8).reshape(8, 4, 2)
    expected = np.array([(error(X + step) - error(X - step)) / 2e-6 for step in steps])
    np.testing.assert_allclose(gradient.ravel(), expected * temperature / 2, atol=1e-3)
    votes = chances(X) + moving.OWN_VOTES * np.eye(300)[kept]
    np.testing.assert_array_equal(labels, votes @ aims > votes.sum(axis=1, keepdims=True) / 2)


@pytest.mark.parametrize("name", ["mchen", "regswap-lvq"])
def test_generated_rows_of_a_sparse_set_are_stored_exactly_and_in_few_bytes(name):
    rng = np.random.default_rng(0)
    inputs = (rng.random((120, 300)) < 0.05).astype(float)
    table = Table(inputs, np.full(300, 2), inputs[:, :3].astype(np.int32), None, list("abc"), [])
    rows = np.arange(120)
    fold = Fold(Partition(table, None, {"seed": 0}, 0), 0, rows, rows[:0], Stream.FOLD_METHOD)
    method = find_method(name).bound({"size": 40})
    expected = method(training_set(fold), fold.rng(fold.stream)).X
    stored = json.dumps(TASK.fit(fold, method, Stopwatch()).to_record())
    opened = TASK.model(fold, TASK.fit_type.from_record(json.loads(stored)))
    np.testing.assert_array_equal(opened.X, expected, strict=True)
    assert len(stored) < 2.5 * expected.size
