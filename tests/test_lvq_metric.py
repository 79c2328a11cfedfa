"""`lvq-metric` and `gmlvq`: their gradients, their sizes, and what they learn."""

import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp

from knnbench.core.errors import InputError
from knnbench.core.narrowing import narrowed
from knnbench.methods.generation import gmlvq, lvq_metric
from knnbench.methods.generation.common import joint_descent, rounding, teacher
from knnbench.methods.generation.common.joint_descent import Parameters
from knnbench.methods.model_size import model_bytes
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.distance import euclidean
from knnbench.preprocessing.preprocessor import Metric, fit_preprocessor

QUICK = {"lvq-metric": (lvq_metric, {"teacher": False}), "gmlvq": (gmlvq, {"steps": 200})}


def distances(rows, prototypes, manhattan=False):
    return (np.abs(rows[:, None] - prototypes) ** (1 if manhattan else 2)).sum(axis=2)


def predict(model, X, manhattan=False):
    return model.y[distances(X @ model.projection, model.X, manhattan).argmin(axis=1)]


def size_of(model):
    return model_bytes((model.X, model.y, model.projection))


def fit(name, train, **params):
    module, quick = QUICK[name]
    return module.select(train, np.random.default_rng(0), **(quick | params))


def slanted(rows, seed=0, columns=6):
    """Two classes that differ along a narrow diagonal, among useless inputs."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(rows, columns)), rng.integers(2, size=rows)
    X[:, 1] = X[:, 0] + 0.15 * X[:, 1] + y - 0.5
    return X, y


def as_given(X, y, **more):
    return TrainingSet(euclidean(X), y, from_minimum=False, **more)


def assert_gradients(found, loss, arrays):
    """Compare with central differences of `loss`, which takes the arrays in double precision."""
    arrays = [each.astype(float) for each in arrays]
    for gradient, array in zip(found, arrays, strict=True):
        expected = np.zeros_like(array)
        for place in np.ndindex(array.shape):
            for change, sign in [(1e-6, 1), (-2e-6, -1), (1e-6, 0)]:
                array[place] += change
                expected[place] += sign * loss(*arrays) / 2e-6
        np.testing.assert_allclose(gradient, expected, atol=2e-4 * np.abs(expected).max())


@pytest.mark.parametrize("hardness", [1, 3])
@pytest.mark.parametrize("manhattan", [False, True])
def test_the_gradient_of_the_likelihood(manhattan, hardness):
    rng = np.random.default_rng(hardness)
    shapes = [(6, 3), (4, 3), (4, 1), (1,), (19, 4)]
    *arrays, rows = (rng.normal(scale=0.5, size=shape).astype(np.float32) for shape in shapes)
    targets, starts = rng.random((19, 3), np.float32), np.array([0, 1, 4, 6])

    def loss(prototypes, matrix, stretches, zoom):
        projected = rows @ (matrix * np.exp(stretches))
        scores = -distances(projected * np.exp(zoom), prototypes * np.exp(zoom), manhattan)
        parts = np.split(hardness * scores, starts[1:-1], axis=1)
        by_class = np.column_stack([logsumexp(part, axis=1) / hardness for part in parts])
        return -(targets * log_softmax(by_class, axis=1)).sum()

    found = joint_descent.gradients(Parameters(*arrays), starts, rows, targets, hardness, manhattan)
    assert_gradients(found, loss, arrays)


@pytest.mark.parametrize("steepness", [0, 4])
@pytest.mark.parametrize("manhattan", [False, True])
def test_the_gradient_of_the_margins(manhattan, steepness):
    rng = np.random.default_rng(steepness)
    *arrays, rows = (rng.normal(size=each).astype(np.float32) for each in [(5, 4), (4, 3), (19, 4)])
    is_own = np.array([[0], [0], [1], [2], [2]]) == rng.integers(3, size=19)

    def loss(prototypes, matrix):
        between = distances(rows @ matrix, prototypes @ matrix, manhattan).T
        a, b = (np.where(kind, between, np.inf).min(axis=0) for kind in (is_own, ~is_own))
        margins = (a - b) / (a + b)
        return (1 / (1 + np.exp(-steepness * margins)) if steepness else margins).sum()

    assert_gradients(gmlvq.gradients(rows, is_own, *arrays, steepness, manhattan), loss, arrays)


def test_the_step_of_adam_equals_its_twin():
    rng = np.random.default_rng(0)
    values, moments = np.zeros(7, np.float32), np.zeros((2, 8), np.float32)
    expected, first, second = np.zeros((3, 7))
    for step in range(1, 6):
        slope = rng.normal(size=7).astype(np.float32)
        joint_descent._adam_step(values, slope, float(slope @ slope), moments, 0.1, step)
        first, second = 0.9 * first + 0.1 * slope, 0.99 * second + 0.01 * slope**2
        shared = (0.1 * second + 0.9 * second.mean()) / (1 - 0.99**step)
        expected -= 0.1 * first / (1 - 0.9**step) / np.sqrt(shared)
    np.testing.assert_allclose(values, expected, atol=1e-6)


METRICS = [
    Metric(),
    Metric("manhattan", scale="standard"),
    Metric("hvdm"),
    Metric("cosine", scale="standard"),
    Metric(scale="none"),
]


@pytest.mark.parametrize("metric", METRICS, ids=lambda each: f"{each.distance}-{each.scale}")
@pytest.mark.parametrize("name", QUICK)
def test_it_finds_a_direction_that_the_distance_hides(name, metric):
    inputs, y = slanted(500)
    inputs = inputs * [1e-7, 1e9, 1, 1, 1, 1] + [0, 0, 0, 0, 2000, 0]
    inputs[:, 5], levels = inputs[:, 5] > 0, np.array([0, 0, 0, 0, 0, 2])
    preprocessor, points = fit_preprocessor(inputs[:200], levels, y[:200], metric)
    train = TrainingSet(points, y[:200], preprocessor.from_minimum)
    X, model = preprocessor.transform_to_matrix(inputs[200:]), fit(name, train)
    plain = y[distances(X, train.X, train.manhattan).argmin(axis=1)]
    assert np.mean(plain == y[200:]) < 0.85
    assert np.mean(predict(model, X, train.manhattan) == y[200:]) > 0.95


def test_the_teacher_keeps_it_from_learning_wrong_labels():
    (X, y), (X_test, y_test) = slanted(200), slanted(1000, seed=1)
    train = as_given(X, np.where(np.arange(200) % 5, y, 1 - y) * 2)  # the class 1 is absent
    taught, alone = (
        np.mean(predict(fit("lvq-metric", train, teacher=each), X_test) == 2 * y_test)
        for each in (True, False)
    )
    assert taught > max(alone + 0.05, 0.88)


@pytest.mark.parametrize(
    ("code", "every", "columns"), [(-9999, 25, 1), (1e12, 14, 1), (-9999, 20, 3)]
)
def test_outliers_do_not_hide_an_input(code, every, columns):
    X, X_test = (np.random.default_rng(seed).normal(size=(200, 3)) for seed in (0, 1))
    y, y_test = (1 * (each[:, 0] + each[:, 1] > 0) for each in (X, X_test))
    for column in range(columns):
        X[column::every, column] = code
    model = fit("lvq-metric", as_given(X, y), teacher=True)
    assert np.mean(predict(model, X_test) == y_test) > 0.88


def test_made_up_rows_have_real_levels_and_stay_within_the_range():
    rng = np.random.default_rng(0)
    inputs = np.column_stack([rng.normal(size=(30, 2)), rng.choice([0, 3, 4], 30)])
    _, points = fit_preprocessor(inputs, np.array([0, 0, 5]), np.zeros(30, int), Metric())
    seeds, near = rng.integers(30, size=200), rng.integers(30, size=(200, 4))
    rows, nominal = teacher.mixed_rows(points, seeds, near, rng), np.isfinite(points.caps)
    assert set(rows[:, nominal].ravel()) == set(points.values[:, nominal].ravel())
    assert (rows >= points.values.min(axis=0)).all() and (rows <= points.values.max(axis=0)).all()
    assert (distances(rows, points.values).min(axis=1) > 0).mean() > 0.7


@pytest.mark.parametrize(("name", "params"), [("gmlvq", {}), ("lvq-metric", {"teacher": True})])
def test_weights_move_the_boundary(name, params):
    rng = np.random.default_rng(0)
    y = (np.arange(200) % 4 == 0).astype(int)
    X = rng.normal(size=(200, 2)) + y[:, None]
    plain = fit(name, as_given(X, y), **params)
    by_class = fit(name, as_given(X, y), class_weight={1: 8}, **params)
    by_row = fit(name, as_given(X, y, sample_weight=1.0 + 7 * y), **params)
    assert predict(by_class, X).mean() > predict(plain, X).mean() + 0.15
    np.testing.assert_array_equal(predict(by_row, X), predict(by_class, X))


@pytest.mark.parametrize("size", [1, 2, 7, 0.1])
@pytest.mark.parametrize("name", QUICK)
def test_size_is_the_number_of_prototypes(name, size):
    model = fit(name, as_given(slanted(60)[0], np.arange(60) % 3), size=size)
    assert len(model.y) == (size if size >= 1 else 6)
    assert len(set(model.y)) == min(len(model.y), 3)


def test_gmlvq_keeps_the_sum_of_the_relevances_at_one():
    X, y = slanted(100)
    matrix = fit("gmlvq", as_given(X * 50, y)).projection * (X * 50).std(axis=0)[:, None]
    assert matrix.shape == (6, 6)
    assert np.trace(matrix @ matrix.T) == pytest.approx(1, rel=1e-5)
    assert fit("gmlvq", as_given(X, y), max_rank=2).projection.shape == (6, 2)


# Rows far from the origin are fitted again for wider types, which that fit may not need in the end.
@pytest.mark.parametrize(("offset", "filled"), [(0, 0.85), (1e5, 0.5)])
@pytest.mark.parametrize("max_bytes", [450, 700])
def test_the_model_never_exceeds_max_bytes(max_bytes, offset, filled):
    X, y = slanted(600, columns=20)
    model = fit("lvq-metric", as_given(X + offset, y * 300), max_bytes=max_bytes)
    assert filled * max_bytes < size_of(model) <= max_bytes
    assert np.mean(predict(model, X + offset) == y * 300) > 0.9


def test_the_least_max_bytes_is_named_and_is_enough():
    train = as_given(*slanted(50))
    with pytest.raises(InputError, match=r"max_bytes.* is 100.*need \d+ bytes") as caught:
        fit("lvq-metric", train, max_bytes=100)
    needed = int(str(caught.value).split()[-2])
    assert size_of(fit("lvq-metric", train, max_bytes=needed)) <= needed
    with pytest.raises(InputError, match="40 prototypes"):
        fit("lvq-metric", train, max_bytes=needed, size=40)


def test_ordinary_prototypes_take_a_byte_a_value():
    model = fit("lvq-metric", TrainingSet(euclidean(slanted(100)[0]), slanted(100)[1]), rank=3)
    assert narrowed(model.X).itemsize == 1 and narrowed(model.projection).itemsize <= 2
    assert model.projection.shape == (6, 3)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize("precision", rounding.PRECISIONS)
def test_rounded_values_fit_their_types(precision, scale):
    rng = np.random.default_rng(0)
    prototypes, projection, origin = (rng.normal(size=shape) for shape in [(5, 3), (4, 3), 4])
    arrays = rounding.rounded(prototypes, projection * scale, origin / scale, precision)
    for array, kind in zip(arrays, precision, strict=True):
        np.testing.assert_array_equal(array.astype(kind), array)
