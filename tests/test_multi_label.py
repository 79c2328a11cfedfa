"""The classifiers and measures for label sets, against slow twins and scikit-learn."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from knnbench.measures.multi_label import MEASURES, LabelPredictions
from knnbench.methods.multi_label.common import library
from knnbench.methods.multi_label.common.interface import as_label_model
from knnbench.methods.multi_label.common.logistic import fit_logistic
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.distance import euclidean
from knnbench.tasks.common.lookup import find_method


def problem(seed, rows=40, labels=4):
    """Whole numbers, so that many distances tie, and labels that depend on them."""
    rng = np.random.default_rng(seed)
    X = rng.integers(5, size=(rows + 15, 3)).astype(float)
    y = (X - 2) @ rng.normal(size=(3, labels)) + rng.normal(size=(len(X), labels)) > 1
    return TrainingSet(euclidean(X[:rows]), y[:rows].astype(np.int32), False), X[rows:]


def labelled(name, train, queries, **params):
    function = find_method(name, "multi-label").function
    return function(train, np.random.default_rng(0), **params).label(queries)


def nearest_labels(train, query, k, left_out=None):
    others = [row for row in range(len(train.y)) if row != left_out]
    return train.y[sorted(others, key=lambda row: ((train.X[row] - query) ** 2).sum())[:k]]


def by_votes(name, near):
    k, counts = len(near), near.sum(axis=0)
    ranked = sorted(range(len(counts)), key=lambda label: (-counts[label], -label))
    chosen = [label for label in ranked if counts[label] > k / 2]
    if name == "brknn-a":
        chosen = chosen or ranked[:1]
    if name == "brknn-b":
        whole, rest = divmod(counts.sum(), k)
        chosen = ranked[: whole + (rest > k / 2)]
    if name == "label-powerset":
        chosen = np.flatnonzero(Counter(map(tuple, near)).most_common(1)[0][0])
    return np.isin(range(len(counts)), chosen)


@pytest.mark.parametrize("name", ["brknn", "brknn-a", "brknn-b", "label-powerset"])
def test_a_vote_agrees_with_its_twin(name):
    for seed, k in enumerate([1, 2, 3, 4, 10, 99]):
        train, queries = problem(seed)
        predicted, scores = labelled(name, train, queries, k=k)
        near = [nearest_labels(train, query, k) for query in queries]
        np.testing.assert_array_equal(predicted, [by_votes(name, each) for each in near])
        np.testing.assert_array_equal(scores, np.mean(near, axis=1))


@pytest.mark.parametrize(("k", "smoothing"), [(1, 1), (3, 1), (4, 0.5), (10, 2)])
def test_ml_knn_agrees_with_its_twin(k, smoothing):
    train, queries = problem(k)
    n, s = len(train.y), Fraction(smoothing)
    counts = np.array([nearest_labels(train, x, k, row).sum(0) for row, x in enumerate(train.X)])

    def posterior(label, count):
        has, is_alike = train.y[:, label] == 1, counts[:, label] == count
        prior, m = (s + int(has.sum())) / (2 * s + n), int(has.sum())
        a = prior * (s + int((has & is_alike).sum())) / (s * (k + 1) + m)
        b = (1 - prior) * (s + int((~has & is_alike).sum())) / (s * (k + 1) + n - m)
        return a / (a + b)

    near = [nearest_labels(train, query, k).sum(axis=0) for query in queries]
    expected = np.array([[posterior(*pair) for pair in enumerate(each)] for each in near])
    predicted, scores = labelled("ml-knn", train, queries, k=k, smoothing=smoothing)
    np.testing.assert_allclose(scores, expected.astype(float), rtol=1e-14)
    np.testing.assert_array_equal(predicted, expected > Fraction(1, 2))


def test_ml_knn_says_no_at_even_odds():
    train = TrainingSet(
        euclidean(np.arange(6.0)[:, None]), np.array([[0], [0], [0], [1], [1], [1]])
    )
    predicted, scores = labelled("ml-knn", train, np.array([[2.5]]), k=2)
    assert (predicted.item(), scores.item()) == (False, 0.5)


@pytest.mark.parametrize("with_inputs", [False, True])
def test_iblr_ml_is_a_logistic_regression_on_the_neighbours_labels(with_inputs):
    train, queries = problem(3, rows=150, labels=3)
    train.y[:] ^= np.random.default_rng(0).random(train.y.shape) < 0.15  # so that none is separable
    train.y[:, 2] = 1

    def features(X, is_train):
        near = [nearest_labels(train, x, 5, row if is_train else None) for row, x in enumerate(X)]
        return np.hstack([np.mean(near, axis=1), X[:, : 3 * with_inputs]])

    scores = labelled("iblr-ml", train, queries, k=5, with_inputs=with_inputs).scores
    known, new = features(train.X, True), features(queries, False)
    for label in range(2):
        model = LogisticRegression(C=1e9, tol=1e-10, max_iter=5000).fit(known, train.y[:, label])
        np.testing.assert_allclose(scores[:, label], model.predict_proba(new)[:, 1], atol=1e-5)
    assert (scores[:, 2] == 1).all()


def test_logistic_regression_reaches_the_optimum_of_separable_rows():
    weight = fit_logistic(np.array([[-1.0], [1.0]]), np.array([0, 1]), 1e-8)[1]
    assert 1 / (1 + np.exp(weight)) == pytest.approx(1e-8 * weight, rel=1e-4)  # the gradient is 0


@pytest.mark.parametrize(
    ("estimator", "params", "is_whole"),
    [
        (RandomForestClassifier, {"n_estimators": 3, "random_state": 0}, True),
        (RidgeClassifier, {}, True),
        (ClassifierChain, {"estimator": GaussianNB()}, True),
        (GaussianNB, {}, False),
        (SVC, {}, False),
    ],
)
def test_a_librarys_classifier_gets_all_labels_or_one_at_a_time(estimator, params, is_whole):
    train, queries = problem(1, labels=5)
    train.y[:, :2] = [0, 1]
    model = library.classify(train, np.random.default_rng(0), estimator, params)
    (predicted, scores), y = model.label(queries), train.y[:, 2:]
    if is_whole:
        expected = estimator(**params).fit(train.X, y).predict(queries)
    else:
        expected = np.transpose([estimator().fit(train.X, each).predict(queries) for each in y.T])
    np.testing.assert_array_equal(predicted, np.hstack([[[0, 1]] * len(queries), expected]))
    assert (scores[:, 0] == scores.min(axis=1)).all() and (scores[:, 1] == scores.max(axis=1)).all()
    assert scores[:, 2:][expected == 1].min() >= scores[:, 2:][expected == 0].max()


@pytest.mark.parametrize("wrapper", [ClassifierChain, MultiOutputClassifier])
def test_a_wrapper_that_needs_a_matrix_gets_one_for_a_single_varying_label(wrapper):
    train, queries = problem(1, labels=2)
    train.y[:, 0] = 0
    model = library.classify(train, np.random.default_rng(0), wrapper, {"estimator": GaussianNB()})
    expected = GaussianNB().fit(train.X, train.y[:, 1]).predict_proba(queries) * [0, 1]
    np.testing.assert_allclose(model.predict_proba(queries), expected)


def test_only_probabilities_are_given_as_probabilities():
    train, _ = problem(1)
    ridge = RidgeClassifier().fit(train.X, train.y)
    by_library = library.classify(train, np.random.default_rng(0), SVC, {})
    for model in by_library, as_label_model(ridge, train), as_label_model(ridge.predict, train):
        assert not hasattr(model, "predict_proba")


def test_a_users_forest_may_have_a_constant_label_or_only_one():
    train, queries = problem(1, labels=3)
    train.y[:, :2] = [0, 1]
    forest = RandomForestClassifier(3, random_state=0).fit(train.X, train.y)
    expected = [[0, 1, each] for each in forest.predict_proba(queries)[2][:, 1]]
    assert as_label_model(forest, train).label(queries).scores.tolist() == expected
    train.y = train.y[:, 2:]
    forest.fit(train.X, train.y.ravel())
    scores = as_label_model(forest, train).label(queries).scores
    np.testing.assert_array_equal(scores, forest.predict_proba(queries)[:, 1:])


@pytest.mark.parametrize(
    ("predict", "message"),
    [(lambda X: X[:, 0], "a column for each label"), (lambda X: X, "zeros and ones")],
)
def test_a_wrong_answer_is_named(predict, message):
    train, queries = problem(0, labels=3)
    with pytest.raises(ValueError, match=message):
        as_label_model(predict, train).label(queries)


def measured(*arrays):
    fold = LabelPredictions(*map(np.array, arrays))
    return {name: measure.score_func(fold) for name, measure in MEASURES.items()}


@pytest.mark.parametrize("seed", range(3))
def test_without_ties_or_empty_sets_the_measures_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    (y, z), scores = rng.integers(2, size=(2, 30, 6)), rng.random((30, 6))
    y[np.arange(30), rng.integers(6, size=30)] = 1
    assert measured(y, z, scores) == pytest.approx({
        "hamming_loss": metrics.hamming_loss(y, z),
        "subset_accuracy": metrics.accuracy_score(y, z),
        "example_f1": metrics.f1_score(y, z, average="samples"),
        "micro_f1": metrics.f1_score(y, z, average="micro"),
        "macro_f1": metrics.f1_score(y, z, average="macro"),
        "ranking_loss": metrics.label_ranking_loss(y, scores),
        "one_error": 1 - metrics.accuracy_score(y[np.arange(30), scores.argmax(1)], [1] * 30),
        "coverage": metrics.coverage_error(y, scores) - 1,
        "average_precision": metrics.label_ranking_average_precision_score(y, scores),
    })  # fmt: skip


def test_ties_and_empty_sets_follow_mulan():
    y = [[1, 0, 0], [0, 0, 0]]
    assert measured(y, y, [[0.5, 0.5, 0.1], [0, 0, 0]]) == {
        "hamming_loss": 0,
        **dict.fromkeys(["subset_accuracy", "example_f1", "micro_f1", "macro_f1"], 1),
        **{"ranking_loss": 0.25, "one_error": 1, "coverage": 0.5, "average_precision": 0.5},
    }
    nothing = measured(y[1:], y[1:], y[1:])
    assert nothing["micro_f1"] == 1 and np.isnan(nothing["average_precision"])
    lower = {name for name, measure in MEASURES.items() if measure.lower_is_better}
    assert lower == {"hamming_loss", "ranking_loss", "one_error", "coverage"}
