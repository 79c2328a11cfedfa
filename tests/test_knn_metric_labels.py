"""`knn-metric` for label sets: its parts against slow twins, and what it learns."""

import pickle

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import twins
from knnbench.measures.multi_label import LabelPredictions, average_precision, micro_f1
from knnbench.methods.metric_learning import directions
from knnbench.methods.metric_learning import gaussian_process as gp
from knnbench.methods.metric_learning.representations import StandardisedInputs
from knnbench.methods.metric_learning.view_fits import LocalFits, View
from knnbench.methods.multi_label import knn_metric, ml_knn
from knnbench.methods.multi_label.common.logistic import fit_correction
from knnbench.methods.multi_label.common.probabilities import LabelCalibration, threshold_for_f1
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.distance import Points, euclidean


def fitted(points, y, **params):
    train = TrainingSet(points, y.astype(np.int32))
    return knn_metric.classify(train, np.random.default_rng(0), **{"steps": 4} | params)


def nominal(codes):
    return Points(codes.astype(float), np.ones(codes.shape[1]), np.ones(codes.shape[1]))


def labelled(kind, rows):
    rng = np.random.default_rng(rows)
    points, _ = twins.awkward_data(rng, kind, rows, 4)
    return gp.Labelled(points, rng.integers(2, size=(rows, 3), dtype=np.uint8), 3, np.ones(rows))


@pytest.fixture(scope="module")
def noisy():
    """A model, new rows, their true probabilities and their labels. Two of 12 inputs matter."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 12))
    truth = expit(X[:, :2] @ [[3, 0, 2, -2], [0, 3, 2, 0]] - [0, 1, 3, 4])
    y = rng.random(truth.shape) < truth
    return fitted(euclidean(X[:300]), y[:300], steps=16), X[300:], truth[300:], y[300:]


@pytest.mark.parametrize("kind", ["continuous", "duplicates", "identical", "mixed", "manhattan"])
def test_a_fit_through_centres_is_a_ridge_regression_that_leaves_rows_out(kind, monkeypatch):
    monkeypatch.setattr(gp, "_BLOCK", 16)
    data, centres, tested = labelled(kind, 40), np.arange(3, 15), np.array([39, 5, 0])
    basis = data.points.take(centres)
    between = gp.covariances(basis, data.points.values)[0]

    def predictions(rows):
        system = between[rows].T @ between[rows] + 0.3 * between[centres] + gp.JITTER * np.eye(12)
        return between @ np.linalg.solve(system, between[rows].T @ data.y[rows])

    coefficients, left_out = gp.fit_through_centres(data, 0.3, centres, tested)
    np.testing.assert_allclose(between @ coefficients, predictions(np.arange(40)), atol=1e-5)
    expected = [predictions(np.arange(40) != row)[row] for row in tested]
    np.testing.assert_allclose(left_out, expected, atol=1e-5)


def test_with_every_row_as_a_centre_the_fit_is_the_exact_one():
    data, rows = labelled("continuous", 30), np.arange(30)
    found = gp.fit_through_centres(data, 0.3, rows, rows)[1]
    np.testing.assert_allclose(found, gp.fit_all_rows(data, 0.3)[1], atol=1e-3)


def test_repeated_and_constant_labels_count_as_no_further_columns():
    y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    data = gp.Labelled(euclidean(y), np.hstack([y, y, np.ones_like(y)]), 6, np.ones(4))
    assert data.independent_columns() == pytest.approx(2)


def test_local_fits_of_labels_are_those_of_classes_and_ignore_a_rows_own_labels():
    data, classes, rows = labelled("mixed", 30), np.arange(30) % 3, np.arange(30)
    view, y = View(StandardisedInputs(data.points), np.ones(4)), np.eye(3, dtype=np.uint8)[classes]
    expected = LocalFits(view, 7, classes, 3, np.ones(30)).left_out_scores(rows)
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(
        LocalFits(view, 7, y, 3, np.ones(30)).left_out_scores(rows), expected
    )
    y[4] = 1 - y[4]
    changed = LocalFits(view, 7, y, 3, np.ones(30)).left_out_scores(rows)
    np.testing.assert_allclose(changed[4], expected[4])


def test_a_correction_has_the_lowest_penalised_log_loss():
    rng = np.random.default_rng(0)
    X, logits, y = rng.normal(size=(50, 3)), 3 * rng.normal(size=50), rng.integers(2, size=50)

    def loss(weights):
        corrected = logits + X @ weights
        return np.sum(np.logaddexp(0, corrected) - y * corrected) + 1.5 * weights @ weights

    expected = minimize(loss, np.zeros(3)).x
    np.testing.assert_allclose(fit_correction(X, y, logits, 1.5), expected, atol=1e-4)


def test_the_calibration_lets_a_label_follow_another():
    rng = np.random.default_rng(0)
    first = rng.random(400) < 0.5
    scores = np.column_stack([0.1 + 0.8 * first, np.full(400, 0.5)])
    calibration = LabelCalibration.fit(scores, np.column_stack([first, first]).astype(int))
    with_first, without = calibration.probabilities(np.array([[0.9, 0.5], [0.1, 0.5]]))[:, 1]
    assert with_first > 0.85 and without < 0.15


def test_the_threshold_is_half_of_the_best_f1():
    probabilities, y = np.array([[0.9, 0.2], [0.6, 0.7]]), np.array([[1, 0], [1, 0]])
    assert threshold_for_f1(probabilities, y) == pytest.approx(0.8 / 2)
    assert threshold_for_f1(probabilities, 0 * y) == 0.5


def test_the_probabilities_are_near_the_true_ones(noisy):
    model, queries, truth, _ = noisy
    probabilities = model.predict_proba(queries)
    assert probabilities.min() > 0 and probabilities.max() < 1
    assert np.abs(probabilities - truth).mean() < 0.06
    assert model.input_weights[:2].sum() > 0.6 and model.input_weights.sum() == pytest.approx(1)


def test_a_rows_answer_does_not_depend_on_the_other_queries(noisy):
    model, queries, *_ = noisy
    expected, copy = model.predict_proba(queries), pickle.loads(pickle.dumps(model))
    assert len(queries) > knn_metric.BLOCK
    assert np.array_equal(copy.predict_proba(queries[-1:]), expected[-1:])
    with_outlier = np.vstack([np.full(12, 1e30), queries[:5]])
    assert np.array_equal(copy.predict_proba(with_outlier)[1:], expected[:5])
    assert np.isfinite(copy.predict_proba(with_outlier)).all()


def test_on_pure_noise_the_chosen_threshold_serves_f1_and_one_half_the_hamming_loss():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 5)), rng.random((400, 3)) < [0.35, 0.35, 0.03]
    chosen, halved = (
        fitted(euclidean(X[:200]), y[:200], threshold=each).label(X[200:]) for each in (0, 0.5)
    )
    assert np.abs(chosen.scores - [0.35, 0.35, 0.03]).mean() < 0.05
    assert np.array_equal(halved.predicted, chosen.scores > 0.5)
    assert chosen.predicted[:, :2].mean() > 0.9 > 0.05 > halved.predicted.mean()


@pytest.mark.parametrize("form", [nominal, euclidean])
def test_on_sparse_rows_of_unequal_length_it_is_far_ahead_of_ml_knn(form):
    rng = np.random.default_rng(0)
    words = rng.random((400, 120)) < rng.choice([0.03, 0.2], (400, 1))
    y = (words[:, :6] | words[:, 6:12]).astype(np.int32)
    points, queries = form(words[:250]), words[250:].astype(float)
    model = fitted(points, y[:250])
    rival = ml_knn.classify(TrainingSet(points, y[:250]), rng)
    ours, theirs = (LabelPredictions(y[250:], *each.label(queries)) for each in (model, rival))
    assert micro_f1(ours) > 0.85 > 0.6 > micro_f1(theirs)
    assert average_precision(ours) > 0.97
    assert len(model.fits) == 2  # there is nothing to rank
    assert not model.nearest(points.values[:9], 1).squared_distances.any()


@pytest.mark.parametrize("params", [{}, {"global_fit": False}, {"ranks": False}, {"steps": 0}])
def test_a_large_set_learns_from_the_rows_beyond_its_samples(params, monkeypatch):
    for name in ("EXACT_ROWS", "CENTRES", "START_ROWS", "TESTED_ROWS"):
        monkeypatch.setattr(knn_metric, name, 40)
    X = np.random.default_rng(0).uniform(-1, 1, (700, 2))
    radius = np.hypot(*X.T)
    y = np.column_stack([radius < 0.5, radius < 0.9, X[:, 0] * X[:, 1] > 0])
    model = fitted(euclidean(X[:500]), y[:500], **params)
    assert np.mean(model.predict(X[500:]) == y[500:]) > 0.96


def test_an_input_with_a_level_for_each_row_does_not_widen_the_directions():
    codes = np.column_stack([np.arange(200), np.arange(200) % 3, np.zeros(200)])
    model = fitted(nominal(codes), codes[:, 1:2] == [0, 1, 2])
    assert model.fits[0].view.inputs.points.values.shape == (200, directions.MOST_LEVELS + 4)
    assert model.predict(np.array([[777.0, 2, 5], [778, 0, 0]])).tolist() == [[0, 0, 1], [1, 0, 0]]
