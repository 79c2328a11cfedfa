"""k-NN and its variants, against slow and obvious versions of their papers' rules."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from knnbench.methods.classification import fuzzy_knn, knn, local_mean_knn
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.distance import euclidean
from twins import KINDS, awkward_data, distance_matrix

CLASSES = 4  # the rows lack at least one


@pytest.fixture(params=[(kind, rows) for kind in KINDS for rows in (2, 30)], ids=str)
def data(request):
    kind, rows = request.param
    points, labels = awkward_data(np.random.default_rng(rows), kind, rows + 12)
    train = TrainingSet(points.take(np.arange(rows)), labels[:rows], class_names="abcd")
    return train, points.values[rows - 2 :]


def neighbours(distances, k, among=None):
    rows = range(len(distances)) if among is None else among
    return sorted(rows, key=lambda row: (distances[row], row))[:k]


def weights_of(squared, power):
    return (squared == 0).astype(float) if (squared == 0).any() else np.sqrt(squared) ** -power


def assert_votes(model, queries, shares, voters):
    np.testing.assert_allclose(model.predict_proba(queries), shares, atol=1e-12)
    for predicted, own, classes in zip(model.predict(queries), shares, voters, strict=True):
        best = np.flatnonzero(own >= own.max() - 1e-12)
        assert predicted in best
        if (own[best] == own.max()).all() and (own * len(classes) % 1 == 0).all():  # exact ties
            assert predicted == next(each for each in classes if each in best)


@pytest.mark.parametrize(
    ("k", "weights", "class_weight"),
    [(1, "uniform", "uniform"), (4, "uniform", "uniform"), (4, "distance", "uniform"),
     (5, "distance", "balanced")],
)  # fmt: skip
def test_knn(data, k, weights, class_weight):
    (train, queries), shares, voters = data, [], []
    for squared in distance_matrix(train.points, queries):
        rows, votes = neighbours(squared, k), np.zeros(CLASSES)
        each = weights_of(squared[rows], 1) if weights == "distance" else np.ones(len(rows))
        for row, weight in zip(rows, each, strict=True):
            size = np.sum(train.y == train.y[row]) if class_weight == "balanced" else 1
            votes[train.y[row]] += weight / size
        shares.append(votes / votes.sum())
        voters.append(train.y[rows])
    model = knn.classify(train, None, k=k, weights=weights, class_weight=class_weight)
    assert_votes(model, queries, shares, voters)


@pytest.mark.parametrize(("k", "fuzzifier", "membership_k"), [(5, 2, 3), (3, 1.5, 0), (2, 4, 40)])
def test_fuzzy_knn(data, k, fuzzifier, membership_k):
    (train, queries), shares, voters = data, [], []
    memberships = np.eye(CLASSES)[train.y]
    for row, squared in enumerate(distance_matrix(train.points)):
        if around := neighbours(squared, membership_k, set(range(len(squared))) - {row}):
            counts = np.bincount(train.y[around], minlength=CLASSES)
            memberships[row] = 0.51 * memberships[row] + 0.49 * counts / len(around)
    for squared in distance_matrix(train.points, queries):
        rows = neighbours(squared, k)
        weights = weights_of(squared[rows], 2 / (fuzzifier - 1))
        shares.append(weights @ memberships[rows] / weights.sum())
        voters.append(train.y[rows])
    model = fuzzy_knn.classify(train, None, k=k, fuzzifier=fuzzifier, membership_k=membership_k)
    assert_votes(model, queries, shares, voters)


@pytest.mark.parametrize("k", [1, 4])
def test_local_mean_knn(data, k):
    train, queries = data
    model = local_mean_knn.classify(train, None, k=k)
    results = model.predict(queries), model.decision_function(queries)
    given = distance_matrix(train.points, queries), train.layout.to_matrix(queries)
    for squared, query, predicted, scores in zip(*given, *results, strict=True):
        distances = np.full(CLASSES, np.inf)
        for label in set(train.y):
            mean = train.X[neighbours(squared, k, np.flatnonzero(train.y == label))].mean(axis=0)
            distances[label] = np.linalg.norm(query - mean, 1 if train.manhattan else 2)
        assert distances[predicted] <= distances.min() + 1e-12
        assert scores[predicted] == scores.max()
        assert scores[3] == -1
        for label in set(train.y):
            own, other = distances[label], np.delete(distances, label).min()
            if 1e-9 < own + other < np.inf:
                assert scores[label] == pytest.approx((other - own) / (other + own))


def test_their_special_cases_are_scikit_learns_classifiers():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=60)
    X, queries = rng.normal(size=(60, 4)) + y[:, None], rng.normal(1, size=(50, 4))
    train, by_distance = TrainingSet(euclidean(X), y), KNeighborsClassifier(weights="distance")
    expected = by_distance.fit(X, y).predict_proba(queries)
    for model in (
        knn.classify(train, rng, weights="distance"),
        fuzzy_knn.classify(train, rng, fuzzifier=3, membership_k=0),
    ):
        np.testing.assert_allclose(model.predict_proba(queries), expected)
    for k, theirs in {1: KNeighborsClassifier(1), 60: NearestCentroid()}.items():
        ours = local_mean_knn.classify(train, rng, k=k).predict(queries)
        np.testing.assert_array_equal(ours, theirs.fit(X, y).predict(queries))
