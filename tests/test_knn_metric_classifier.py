"""The classifier `knn-metric`: its kernels against slow twins, and what it learns."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.gaussian_process.kernels import Matern

import twins
from knnbench.methods.classification import knn_metric
from knnbench.methods.metric_learning import gaussian_process as gp
from knnbench.methods.metric_learning.kriging import NOISE_AT_ZERO, kriging_weights
from knnbench.methods.metric_learning.level_ranks import RankedInputsAndLevels
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.distance import Points

KINDS = ["continuous", "grid", "duplicates", "identical", "mixed", "manhattan"]


def labelled(kind, rows, columns=4):
    rng = np.random.default_rng(rows)
    points, _ = twins.awkward_data(rng, kind, rows, columns)
    points = points._replace(weights=rng.random(columns) + 0.1)
    return gp.Labelled(points, np.arange(rows) % 3, 3, rng.random(rows) + 0.5)


def slow_covariances(data, noise):
    distances = np.sqrt(twins.distance_matrix(data.points))
    if data.points.manhattan:
        between = np.exp(-distances)
    else:
        between = Matern(nu=1.5)(distances.reshape(-1, 1), [[0]]).reshape(distances.shape)
    return between + gp.CONSTANT + np.diag(noise / data.row_weights + gp.JITTER)


def slow_cost(data, logarithms):
    """Minus the log marginal likelihood, but for a constant. The last logarithm is the noise's."""
    points = data.points._replace(weights=np.exp(logarithms[:-1]))
    between = slow_covariances(data._replace(points=points), np.exp(logarithms[-1]))
    targets = data.indicators() - data.indicators().mean(axis=0)
    misfit = np.trace(targets.T @ np.linalg.solve(between, targets))
    return (data.n_classes - 1) / 2 * (np.linalg.slogdet(between)[1] + len(data.y) * np.log(misfit))


@pytest.mark.parametrize("rows", [5, 32, 70])
@pytest.mark.parametrize("kind", KINDS)
def test_the_gradient_of_the_likelihood_by_finite_differences(kind, rows):
    data = labelled(kind, rows)
    at = np.log([*data.points.weights, 0.3])
    slopes = [slow_cost(data, at + step) - slow_cost(data, at - step) for step in 1e-5 * np.eye(5)]
    found = np.append(*gp.likelihood_gradient(data, data.points.weights, 0.3))
    np.testing.assert_allclose(found, np.divide(slopes, 2e-5), atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_the_left_out_scores_are_those_of_fits_without_the_row(kind):
    data = labelled(kind, 35)
    between, left_out = slow_covariances(data, 0.3), gp.fit_all_rows(data, 0.3)[1]
    for row in (0, 34):
        others = np.delete(np.arange(35), row)
        rest = data.take(others)
        expected = between[row, others] @ np.linalg.solve(
            between[np.ix_(others, others)], rest.indicators()
        )
        coefficients = gp.fit_all_rows(rest, 0.3)[0]
        (refitted,) = gp.predict_from_all_rows(rest.points, coefficients, data.points.values[[row]])
        np.testing.assert_allclose([left_out[row], refitted], [expected, expected], atol=1e-9)


def test_a_heavier_row_has_less_noise_in_a_local_fit():
    data, query = labelled("continuous", 12), np.full((1, 4), 0.5)
    near, noises = np.arange(12, dtype=np.int32)[np.newaxis], np.ones((2, 1))
    (to_query,) = twins.distance_matrix(data.points, query)
    between, to_query = (
        each / to_query.mean() for each in (twins.distance_matrix(data.points), to_query)
    )
    noise = (to_query + NOISE_AT_ZERO) / data.row_weights
    system = np.pad(between / 2 - np.diag(noise), (0, 1), constant_values=1)
    system[-1, -1] = 0
    expected = np.linalg.solve(system, np.append(to_query / 2, 1))[:-1]
    found = kriging_weights(data.points, data.row_weights, query, near, noises)
    np.testing.assert_allclose(found[0, 0, 0], expected, atol=1e-9)


def fitted(X, y, nominal=(), sample_weight=None, classes=0, **params):
    caps = np.where(np.isin(np.arange(X.shape[1]), nominal), 1.0, np.inf)
    points = Points(np.ascontiguousarray(X, float), caps, np.ones(len(caps)))
    train = TrainingSet(points, y.astype(int), True, [""] * classes, sample_weight)
    return knn_metric.classify(train, np.random.default_rng(0), **params)


def accuracy(X, y, **params):
    """On the last 300 rows, from the others."""
    return np.mean(fitted(X[:-300], y[:-300], **params).predict(X[-300:]) == y[-300:])


def normal(columns, rows=500, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def noisy_classes(X, shift=0):
    """Return classes, and the true probabilities of class 1."""
    truth = 1 / (1 + np.exp(shift - 2 * X[:, 0]))
    return np.random.default_rng(1).random(len(X)) < truth, truth


def test_it_finds_the_inputs_that_matter_though_none_correlates():
    X = normal(10)
    y = X[:, 0] * X[:, 1] > 0
    assert accuracy(X, y) > max(0.9, 0.1 + accuracy(X, y, steps=0))
    weights = fitted(X[:200], y[:200]).input_weights
    assert weights.sum() == pytest.approx(1) and weights[:2].sum() > 0.8


def test_the_nearest_rows_are_near_in_the_inputs_that_matter():
    X = normal(8, 200)
    near = fitted(X[:150], X[:150, 0] > 0).nearest(X[150:], 3)
    gaps = np.abs(X[near.rows] - X[150:, np.newaxis]).mean(axis=(0, 1))
    assert gaps[0] < 0.4 * gaps[1:].min()


def test_the_probabilities_are_near_the_true_ones():
    X = normal(4, 700)
    y, truth = noisy_classes(X)
    found = fitted(X[:400], y[:400]).predict_proba(X[400:])
    assert np.abs(found[:, 1] - truth[400:]).mean() < 0.06


def test_it_is_not_confident_about_pure_noise():
    X = normal(6)
    found = fitted(X[:200, 1:], X[:200, 0] > 0).predict_proba(X[200:, 1:])
    assert np.abs(found - 0.5).mean() < 0.08


def test_class_weights_multiply_the_odds_and_equal_the_same_sample_weights():
    X = normal(3, 300)
    y, _ = noisy_classes(X, shift=3)
    plain, balanced, by_row = (
        fitted(X, y, **given).predict_proba(X[:20] + 0.1)
        for given in (
            {},
            {"class_weight": "balanced"},
            {"sample_weight": 7 / np.bincount(y)[1 * y]},
        )
    )
    odds = [each[:, 1] / each[:, 0] for each in (plain, balanced, by_row)]
    np.testing.assert_allclose(odds[1:], [odds[0] * np.sum(~y) / np.sum(y)] * 2, rtol=1e-4)


def test_rows_of_little_weight_are_outvoted():
    X = normal(2, 300)
    y, is_wrong = X[:, 0] > 0, np.arange(300) % 3 > 0
    model = fitted(X, y ^ is_wrong, sample_weight=np.where(is_wrong, 0.01, 1))
    queries = normal(2, 100, seed=1)
    assert np.mean(model.predict(queries) == (queries[:, 0] > 0)) > 0.9


def test_neither_threads_nor_the_batch_nor_a_pickle_change_a_row(monkeypatch):
    monkeypatch.setattr(knn_metric, "BLOCK", 37)
    X = np.column_stack([normal(30, 220), np.arange(220) % 4])
    y, queries = X[:120, :3].argmax(axis=1), X[120:]
    model = fitted(X[:120], y, nominal=[30])
    expected, stored = model.predict_proba(queries), pickle.dumps(model)
    assert len(stored) < 2 * X[:120].nbytes
    for found in (
        fitted(X[:120], y, nominal=[30], n_jobs=3).predict_proba(queries),
        np.vstack([model.predict_proba(row[np.newaxis]) for row in queries]),
        pickle.loads(stored).predict_proba(queries),
    ):
        np.testing.assert_array_equal(found, expected)
    assert model.predict_proba(queries[:0]).shape == (0, 3)


def test_a_model_from_a_larger_machine_predicts_with_the_cores_of_this_one(monkeypatch):
    X, used, workers = normal(2, 40), [], knn_metric.Workers
    model = replace(fitted(X, X[:, 0] > 0), n_jobs=1024)
    monkeypatch.setattr(knn_metric, "BLOCK", 10)
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)
    monkeypatch.setattr(knn_metric, "Workers", lambda count: used.append(count) or workers(count))
    model.predict(X)
    model.predict(X[:1])
    assert used == [3, 1]


def test_the_codes_of_levels_mean_nothing():
    codes = np.random.default_rng(0).integers(6, size=(250, 2))
    y = np.array([0, 2, 1, 0, 2, 1])[codes[:, 0]]
    plain, renamed = (np.hstack([each, normal(1, 250)]) for each in (codes, (codes + 2) % 6))
    first, second = (
        fitted(X[:200], y[:200], nominal=[0, 1]).predict_proba(X[200:]) for X in (plain, renamed)
    )
    assert (first.argmax(axis=1) == y[200:]).all()
    np.testing.assert_allclose(first, second, atol=1e-5)


def test_levels_are_ordered_by_their_classes_unless_they_are_too_many():
    levels, chances = np.arange(400) % 4, np.array([0.9, 0.1, 0.6, 0.3])
    y = 1 * (np.arange(400) < 400 * chances[levels])
    points = Points(np.column_stack([levels, np.arange(400.0) % 50]), np.ones(2), np.ones(2))
    inputs = RankedInputsAndLevels.fit(gp.Labelled(points, y, 2, np.ones(400)))
    found = inputs.transform(np.column_stack([[0, 1, 2, 3, 9], np.zeros(5)]))
    assert np.isinf(found.caps).tolist() == [True, False]
    # The level 9 is new, and lies in the middle.
    assert np.argsort(found.values[:, 0]).tolist() in ([1, 3, 4, 2, 0], [0, 2, 4, 3, 1])


@pytest.mark.parametrize(
    "y", [[2], [1, 1, 1], [0, 3], [3, 0, 1], [0, 0, 0, 3, 3, 3], [0, 0, 0, 0, 1]], ids=str
)
def test_a_few_rows_get_their_own_classes_and_an_absent_class_gets_nothing(y):
    y = np.array(y)
    X = np.column_stack([y + 0.01 * np.arange(len(y)), np.ones(len(y))])
    found = fitted(X, y, classes=5).predict_proba(X)
    np.testing.assert_array_equal(found.argmax(axis=1), y)
    np.testing.assert_array_equal(found.any(axis=0), np.isin(np.arange(5), y))
    np.testing.assert_allclose(found.sum(axis=1), 1)


def test_identical_rows_give_the_frequencies_of_the_classes():
    found = fitted(np.ones((60, 2)), np.arange(60) % 3 == 0).predict_proba(np.eye(2))
    np.testing.assert_allclose(found, [[2 / 3, 1 / 3]] * 2, atol=0.03)


def test_a_large_set_is_learned_on_a_sample_and_predicted_from_all(monkeypatch):
    for name in ("SAMPLE_ROWS", "TREND_ROWS"):
        monkeypatch.setattr(knn_metric, name, 100)
    X = normal(2, 1800)
    y = np.sin(4 * X[:, 0]) * np.sin(4 * X[:, 1]) > 0
    assert accuracy(X, y) > 0.15 + accuracy(X[-400:], y[-400:])


def test_more_classes_than_trends():
    y = np.arange(580) % 70
    assert accuracy(3 * normal(70, 70, seed=1)[y] + normal(70, 580), y) > 0.99
