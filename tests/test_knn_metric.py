"""`knn-metric` and `rlc`: their kernels against slow twins, and what they learn."""

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import knnbench
import twins
from knnbench.data.splits import Stream
from knnbench.data.table import Table
from knnbench.methods.metric_learning import blending, input_weights, representations
from knnbench.methods.metric_learning.kriging import NOISE_AT_ZERO, local_fits
from knnbench.methods.metric_learning.soft_error import LARGE_ERROR, soft_error
from knnbench.methods.regression import ibkmtrcvw, knn_metric, rlc
from knnbench.methods.regression.common import outliers
from knnbench.methods.regression.common.interface import TrainingSet, predictions
from knnbench.neighbours.distance import Points, euclidean
from knnbench.neighbours.search.nearest import k_nearest
from knnbench.preprocessing.preprocessor import Metric
from knnbench.tasks.common.fold import Fold, Partition
from test_regression import best_k, problem

KINDS = ["continuous", "grid", "duplicates", "identical", "mixed", "manhattan"]


def distances_of(points, queries=None):
    """Squared, unless they are Manhattan."""
    return twins.distance_matrix(points, queries) ** (0.5 if points.manhattan else 1)


def slow_soft_error(points, weights, targets, rows, neighbours, power):
    distances = distances_of(points._replace(weights=weights))[rows[:, None], neighbours]
    shares = (1 + distances / power) ** -power
    predicted = np.einsum("rk,rkt->rt", shares / shares.sum(1, keepdims=True), targets[neighbours])
    sizes = abs(predicted - targets[rows])
    return np.where(sizes < LARGE_ERROR, sizes**2, LARGE_ERROR * (2 * sizes - LARGE_ERROR)).sum()


@pytest.mark.parametrize("kind", KINDS)
def test_the_soft_error_and_its_gradient_by_finite_differences(kind):
    rng = np.random.default_rng(0)
    points, _ = twins.awkward_data(rng, kind, 40, 7)
    weights, rows = rng.random(7) + 0.1, rng.permutation(40)[:25]
    given = rng.normal(0, 2, (40, 3)), rows, k_nearest(points, 9, rows=rows).rows, 4
    error, gradient = soft_error(points, weights, *given)
    assert error == pytest.approx(slow_soft_error(points, weights, *given))
    slopes = [
        slow_soft_error(points, weights + step, *given)
        - slow_soft_error(points, weights - step, *given)
        for step in 1e-6 * np.eye(7)
    ]
    np.testing.assert_allclose(gradient, np.divide(slopes, 2e-6), atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_a_row_is_never_its_own_neighbour(kind):
    points, _ = twins.awkward_data(np.random.default_rng(1), kind, 30, 2)
    rows = np.arange(3, 30)
    expected = k_nearest(points, 4).rows[rows]
    np.testing.assert_array_equal(k_nearest(points, 4, rows=rows).rows, expected)


@pytest.mark.parametrize("kind", ["continuous", "mixed", "manhattan"])
def test_stretched_columns_have_the_weighted_distance(kind):
    points, _ = twins.awkward_data(np.random.default_rng(2), kind, 20, 5)
    weights = np.array([2, 0, 0.5, 1, 1e-4])
    heavy = Points(points.values[:, [0, 2, 3]], points.caps[[0, 2, 3]], weights[[0, 2, 3]])
    np.testing.assert_allclose(
        twins.distance_matrix(input_weights.weighted(points, weights)),
        twins.distance_matrix(heavy._replace(manhattan=points.manhattan)),
    )


@pytest.mark.parametrize("k", [1, 5, 32, 70])
@pytest.mark.parametrize("kind", KINDS)
def test_local_fits_solve_the_kriging_equations(kind, k):
    rng = np.random.default_rng(k)
    every, _ = twins.awkward_data(rng, kind, 84)
    points, queries, targets = every.take(slice(80)), every.values[80:], rng.normal(size=(80, 2))
    near = k_nearest(points, k, queries).rows
    found = local_fits(points, targets, queries, near, knn_metric.NOISES)
    for query, shape, level in np.ndindex(4, 2, 2):
        own = points.take(near[query])
        between, (to_query,) = distances_of(own), distances_of(own, queries[[query]])
        unit, power = to_query.mean() or np.inf, (1, 0.5)[shape]
        noise = knn_metric.NOISES[shape, level] * (to_query / unit + NOISE_AT_ZERO)
        # The textbook's form: semivariances, and a Lagrange multiplier for the sum of 1.
        system = np.pad((between / unit) ** power / 2 - np.diag(noise), (0, 1), constant_values=1)
        system[-1, -1] = 0
        weights = np.linalg.solve(system, np.append((to_query / unit) ** power / 2, 1))[:-1]
        expected = weights @ targets[near[query]]
        np.testing.assert_allclose(found[query, :, shape, level], expected, atol=1e-9)


def test_the_straight_fit_is_a_weighted_ridge_regression():
    rng = np.random.default_rng(0)
    points, targets, query = euclidean(rng.random((20, 3))), rng.random((20, 1)), rng.random((1, 3))
    near = np.arange(20, dtype=np.uint32)[None]
    (distances,) = distances_of(points, query)
    ridge = Ridge(0.1).fit(
        points.values, targets[:, 0], 1 / (distances + NOISE_AT_ZERO * distances.mean())
    )
    found = local_fits(points, targets, query, near, np.full((2, 1), 0.1))
    assert found[0, 0, 0, 0] == pytest.approx(ridge.predict(query)[0])


@pytest.mark.parametrize("columns", [3, 20])
def test_the_trends_of_a_row_come_from_the_other_folds(columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12, columns))
    X, y = X - X.mean(axis=0), X[:, 0] + rng.normal(size=12)

    def held_out(penalty, count):
        folds = PredefinedSplit(np.arange(12) % count)
        return cross_val_predict(Ridge(penalty), X, y, cv=folds)

    Y = np.column_stack([y, X[:, 1], rng.normal(size=12)])
    slopes, predicted = representations.ridge(X, Y)
    for target, y in enumerate(Y.T):
        best = min(
            12 * representations.PENALTIES, key=lambda each: np.square(held_out(each, 12) - y).sum()
        )
        np.testing.assert_allclose(slopes[:, target], Ridge(best).fit(X, y).coef_)
        np.testing.assert_allclose(
            predicted[:, target] + y.mean(), held_out(best, representations.FOLDS)
        )


def test_the_shares_minimise_their_stated_cost():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(50, 1)) * [1, 1, 4, 1] + rng.normal(size=(50, 4)) * [0.3, 1, 1, 1]
    usual = np.array([1, 1, 1, 0]) / 3

    def cost(shares):
        fit = np.square(errors @ shares).sum() / np.square(errors @ usual).mean()
        departure = blending.DEPARTURE_PENALTY * np.square(shares - usual) @ [4, 4, 4, 0.5]
        return fit + departure + blending.OPTIMISM_PENALTY * shares[:-1].sum() ** 2

    whole = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
    expected = minimize(cost, usual, bounds=[(0, 1)] * 4, constraints=whole, tol=1e-12).x
    assert expected.min() < 1e-9  # a bound is at work
    np.testing.assert_allclose(blending.blend(errors, usual), expected, atol=1e-5)


def test_targets_that_are_alike_share_a_metric():
    sources = np.random.default_rng(0).normal(size=(200, 3))
    targets = np.column_stack([sources[:, [0, 1, 2, 1]], -sources[:, 0]])
    groups = knn_metric.similar_targets(targets, 3)
    assert sorted(map(list, groups)) == [[0, 4], [1, 3], [2]]
    assert sorted(np.concatenate(knn_metric.similar_targets(0 * targets, 3))) == [0, 1, 2, 3, 4]


def predicted(inputs, targets, method=knn_metric, levels=0, distance="euclidean", **params):
    """The last 100 rows, from the others, as in a study."""
    levels, rows = np.broadcast_to(levels, inputs.shape[1]), np.arange(len(inputs))
    table = Table(inputs, levels, targets.reshape(len(rows), -1), np.empty(0), [], [])
    data = Partition(table, np.empty(0), {"seed": 0}, 0, Metric(distance))
    fold = Fold(data, 0, rows[:-100], rows[-100:], Stream.FOLD_METHOD)
    train = TrainingSet(fold.points, fold.y_train, fold.train)
    model = method.fit(train, np.random.default_rng(0), **params)
    return predictions(model, train, fold.queries).reshape(targets[-100:].shape)


def error(inputs, targets, *arguments, **params):
    """Relative to that of the training mean."""
    wrong = predicted(inputs, targets, *arguments, **params) - targets[-100:]
    return np.linalg.norm(wrong) / np.linalg.norm(targets[-100:] - targets[:-100].mean(axis=0))


def normal(columns, rows=400):
    return np.random.default_rng(0).normal(size=(rows, columns))


def test_it_finds_the_inputs_that_matter_though_none_correlates():
    X = normal(12)
    y = np.tanh(2 * X[:, 0] * X[:, 1])
    assert error(X, y) < 0.25 < 0.5 < error(X, y, rounds=0) < error(X, y, ibkmtrcvw)


def test_it_finds_them_among_more_inputs_than_rows():
    X = normal(400, 300)
    assert error(X, np.tanh(2 * X[:, 0]) + X[:, 1]) < 0.4


def test_each_part_helps_on_the_data_that_it_is_for():
    X = normal(12)
    slanted, own = np.tanh(X.sum(axis=1)), np.sin(2 * X[:, :6])
    assert error(X, slanted) < 0.8 * error(X, slanted, trends=False)
    assert error(X, own) < 0.5 * error(X, own, groups=0)
    skewed, smooth = np.exp(4 * X[:, :3]), np.sin(X[:, 0]) + X[:, 1] * X[:, 2]
    assert error(skewed, smooth) < 0.8 * error(skewed, smooth, ranks=False)
    assert error(X[:, :3], smooth) < 0.8 * error(X[:, :3], smooth, local_fit=False)


def test_wild_and_missing_values_do_little_harm():
    X = normal(4)
    y, damaged = np.sin(X[:, 0]) + X[:, 1], np.column_stack([X, np.ones(400), np.full(400, np.nan)])
    damaged[0, 0], damaged[1, 1] = 1e9, -1e9
    assert error(damaged, y, ranks=False) < 0.2 < 0.9 < error(damaged, y, ibkmtrcvw)
    damaged[4:12, 0] = np.nan  # filled with a wild mean: too many to cut off, but ranks cope
    assert error(damaged, y) < 0.2


def without_outliers(X, y):
    return outliers.replace_outliers(
        representations.StandardisedInputs(euclidean(X)).points, y.reshape(len(y), -1)
    )


@pytest.mark.parametrize(
    ("rows", "typos"),
    [
        (400, [7]),
        (400, [-7]),
        (400, [1e12]),
        (400, [-99, 999, 999]),
        (400, [-9999] * 8),
        (30, [-1e12]),
        (30, [50, 50, 50]),
    ],
)
def test_mistyped_targets_alone_are_replaced_by_about_their_true_values(rows, typos):
    X = normal(3, rows)
    truth = np.column_stack([X[:, 0] + X[:, 1] / 2, np.sin(X[:, 2])])
    typed = truth.copy()
    typed[: len(typos), 0] = typos
    cleaned = without_outliers(X, typed)
    np.testing.assert_array_equal(cleaned != typed, typed != truth)
    np.testing.assert_allclose(cleaned, truth, atol=0.3)


def test_a_typo_among_rare_counts_is_replaced_and_the_counts_stay():
    X = normal(3)
    counts = np.floor(np.maximum(X[:, 0] - 0.8, 0))
    for typo in [1e6, -1e6]:
        typed = np.where(np.arange(400) == X[:, 0].argmin(), typo, counts)
        np.testing.assert_array_equal(without_outliers(X, typed)[:, 0], counts)


REAL_EXTREMES = {
    "a long tail": lambda X: np.exp(2 * X[:, 0]),
    "a long tail below": lambda X: -np.exp(X[:, 0] + X[:, 1]),
    "nearly always zero": lambda X: np.maximum(X[:, 0] - 2, 0),
    "a rare group": lambda X: X[:, 1] + 30 * (X[:, 0] >= np.sort(X[:, 0])[-5]),
    "one rare event": lambda X: 1.0 * (np.arange(len(X)) == 0),
    "constant": lambda X: np.full(len(X), 0.1),
}


@pytest.mark.parametrize("kind", REAL_EXTREMES)
def test_real_extremes_are_kept(kind):
    X = normal(4)
    y = REAL_EXTREMES[kind](X)
    np.testing.assert_array_equal(without_outliers(X, y)[:, 0], y)


def test_a_mistyped_target_spoils_no_prediction_of_any_target():
    X = normal(5)
    truth = np.column_stack([np.tanh(X[:, 0]) + X[:, 1], X[:, 2] * X[:, 3]])
    typed = truth + 0.1 * np.random.default_rng(1).normal(size=truth.shape)

    def errors(**params):
        return np.abs(predicted(X, typed, **params) - truth[-100:]).mean(axis=0)

    clean = errors()
    typed[7, 0] = -1e4
    assert (errors() < 1.1 * clean).all()
    assert errors(robust=False)[0] > 100 * clean[0]


def test_mistyped_inputs_do_not_flatten_the_trend_of_a_small_set():
    X = normal(4, 140)
    y, typed = X.sum(axis=1), X.copy()
    typed[:3, 0] = 1e3, 1e3, -1e6
    assert error(typed, y) < 0.5 * error(typed, y, robust=False)


def test_only_far_numbers_are_replaced_among_the_inputs():
    values = np.column_stack([np.arange(21.0), np.arange(21) % 2, np.zeros(21)])
    values[0], values[1, 0] = 900, -100
    points = Points(values, np.array([np.inf, 1, np.inf]), np.ones(3))
    expected = values.copy()
    expected[0, 0] = 11
    np.testing.assert_array_equal(outliers.replace_far_inputs(points).values, expected)


@pytest.mark.parametrize("distance", ["euclidean", "manhattan"])
def test_the_codes_of_levels_mean_nothing(distance):
    codes, number = np.random.default_rng(0).integers(6, size=(400, 2)), normal(1)
    y = np.array([0, 5, 1, 4, 2, 3])[codes[:, 0]] + number[:, 0]
    plain, renamed = (np.hstack([each, number]) for each in (codes, (codes + 2) % 6))
    given = {"levels": [6, 6, 0], "distance": distance}
    assert error(plain, y, **given) < 0.05
    np.testing.assert_allclose(predicted(plain, y, **given), predicted(renamed, y, **given))


def test_pure_noise_is_predicted_about_as_by_its_mean():
    X = normal(13)
    assert error(X[:, 3:], X[:, :3]) < 1.03


@pytest.mark.parametrize("jitter", [0, 1e-6])
def test_copies_of_a_row_do_not_learn_their_own_targets_from_the_trends(jitter):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(1000, 2))
    means = 2.0 * (X.sum(axis=1) % 2)
    y = means + rng.normal(size=1000)
    wrong = predicted(X + jitter * normal(2, 1000), y) - means[-100:]
    assert np.sqrt(np.mean(wrong**2)) < 0.3  # a mean of 64 copies is off by 0.125


def test_it_follows_a_trend_beyond_the_rows_but_not_for_ever():
    X = np.random.default_rng(0).random((400, 2))
    y = X[:, 0].copy()
    X[-100:, 0] = np.geomspace(1.2, 1e100, 100)
    far = predicted(X, y)
    assert 1.05 < far[0] < 1.25
    assert far.min() > 0.8 and far.max() < 2


def test_a_floor_that_many_rows_have_is_kept():
    X = normal(2)
    assert predicted(X, np.maximum(X[:, 0], 0)).min() == 0


def test_units_change_nothing():
    X = normal(3, 160)
    y, model = np.sin(X[:, :2]), knnbench.estimator("knn-metric", random_state=0)
    plain = model.fit(X[:100], y[:100]).predict(X[100:])
    X, units = X * 2.0**-70, np.array([2.0**-600, 2.0**600])
    np.testing.assert_allclose(model.fit(X[:100], y[:100] * units).predict(X[100:]) / units, plain)


def test_a_large_set_is_learned_on_a_sample_and_predicted_from_all(monkeypatch):
    monkeypatch.setattr(knn_metric, "LEARNING_ROWS", 60)
    monkeypatch.setattr(knn_metric, "BLENDING_ROWS", 50)
    X = normal(2, 900)
    y = np.sin(3 * X[:, 0]) + X[:, 1]
    assert error(X, y) < 0.5 * error(X[-160:], y[-160:])


@pytest.mark.parametrize(("mixtures", "targets", "mixed"), [(100, 7, 2), (5, 5, 3), (4, 1, 2)])
def test_mixtures_use_the_targets_evenly_and_can_be_undone(mixtures, targets, mixed):
    recipes = rlc.draw_coefficients(np.random.default_rng(0), mixtures, targets, mixed)
    assert set(np.count_nonzero(recipes, axis=1)) == {min(mixed, targets)}
    assert np.ptp(np.count_nonzero(recipes, axis=0)) <= 1
    assert np.linalg.matrix_rank(recipes) == targets


@pytest.mark.parametrize("kind", ["continuous", "mixed"])
def test_each_mixture_has_its_own_k(kind):
    train, queries = problem(kind, 40)
    low, span = train.y.min(axis=0), np.ptp(train.y, axis=0)
    recipes = rlc.draw_coefficients(np.random.default_rng(0), 6, 2, 2)
    left_out = twins.distance_matrix(train.points) + np.diag(np.full(40, np.inf))
    mixtures = ((train.y - low) / span @ recipes.T).T[:, :, None]
    ks = [best_k(left_out, y, y, False, 39) for y in mixtures]
    assert len(set(ks)) > 1
    estimates = [
        [
            twins.knn_predict(row, y[:, 0], k, False)
            for row in twins.distance_matrix(train.points, queries)
        ]
        for y, k in zip(mixtures, ks, strict=True)
    ]
    expected = np.linalg.lstsq(recipes, estimates)[0].T * span + low
    model = rlc.fit(train, np.random.default_rng(0), mixtures=6)
    np.testing.assert_allclose(predictions(model, train, queries), expected)


@pytest.mark.parametrize("base", ["ridge", "bagging"])
def test_too_few_mixtures_become_enough_over_any_base(base):
    X = normal(1, 160)
    assert error(X, X * [1, -100], rlc, base=base, mixtures=1) < 0.3


def test_mixtures_keep_a_constant_target_and_care_for_no_unit():
    X = normal(6, 200)
    y = np.column_stack([X[:, 0], X[:, 1] + 3 * X[:, 5], np.full(200, 7.0)])
    plain, units = predicted(X[:, :2], y, rlc), np.array([2.0**-70, 2.0**70, 1])
    assert (plain[:, 2] == 7).all()
    np.testing.assert_array_equal(predicted(X[:, :2], y * units, rlc), plain * units)
