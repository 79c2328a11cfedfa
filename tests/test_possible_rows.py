"""Prototypes that could be real rows: the search against a slow twin, and what it promises."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from knnbench.models.model import Model
from knnbench.models.prototypes import PrototypeSet
from knnbench.neighbours.search.nearest import NO_ROW
from knnbench.preprocessing.preprocessor import Metric, fit_preprocessor
from knnbench.run import possible_rows

METRICS = [
    Metric(),
    Metric("manhattan"),
    Metric(nominal="hvdm"),
    Metric(nominal="ordinal", scale="standard"),
    Metric("cosine"),
]
LEVELS = np.array([0, 3, 0, 0, 4, 0, 0])


def mixed_rows(rng, rows=80):
    """A count, two nominal inputs, a 0/1 input, a measurement with gaps, a constant, and gaps."""
    y = rng.integers(3, size=rows)
    columns = [
        *(rng.poisson(3 + 2 * y), (y + (rng.random(rows) < 0.3)) % 3, rng.random(rows) < 0.3),
        *(np.where(rng.random(rows) < 0.2, np.nan, rng.normal(y)), rng.integers(4, size=rows)),
        *(np.full(rows, 7), np.full(rows, np.nan)),
    ]
    return np.transpose(columns).astype(float), y, rng.uniform(0.5, 2, rows)


def distances_of(preprocessor, inputs, prototypes):
    X, P = map(preprocessor.transform_to_matrix, (inputs, prototypes))
    return cdist(X, P, "cityblock" if preprocessor.manhattan else "euclidean")


def slow_loss(distances, classes, y, weights, tau):
    a, b = (np.where((classes == y[:, None]) == own, distances, 1e99).min(1) for own in (1, 0))
    return weights @ np.clip(0.5 + (a - b) / (a + b) / (2 * tau), 0, 1)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("seed", range(2))
def test_a_sweep_takes_the_values_that_trying_each_in_turn_would(metric, seed):
    inputs, y, weights = mixed_rows(np.random.default_rng(seed), 40)
    preprocessor = fit_preprocessor(inputs, LEVELS, y, metric)[0]
    start = possible_rows.nearest_known_values(np.nan_to_num(inputs[:4]) + 0.3, inputs)
    classes, expected, rng = np.array([0, 1, 2, 0]), start.copy(), np.random.default_rng(9)

    def loss(prototypes):
        return slow_loss(distances_of(preprocessor, inputs, prototypes), classes, y, weights, 0.2)

    for number in range(4):
        for source, donors in enumerate(rng.integers(40, size=(7, possible_rows.TRIES))):
            for value in inputs[donors, source]:
                changed = expected.copy()
                changed[number, source] = value
                if not np.isnan(value) and loss(changed) < loss(expected) - 1e-9:
                    expected = changed

    found, distances = start.copy(), distances_of(preprocessor, inputs, start)
    rows = possible_rows.search_rows(preprocessor, inputs, y, weights)
    listed, rng = np.tile(np.arange(4), (40, 1)), np.random.default_rng(9)
    possible_rows.sweep(rows, preprocessor, found, classes, listed, distances, 0.2, rng)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_allclose(distances, distances_of(preprocessor, inputs, found), atol=1e-6)
    total = possible_rows.total_loss(distances, classes == y[:, None], weights, 0.2)
    assert total == pytest.approx(loss(found), abs=1e-4)
    assert total < loss(start)


@pytest.mark.parametrize("metric", METRICS)
def test_every_value_is_known_and_the_loss_is_below_that_of_rounding(metric, monkeypatch):
    monkeypatch.setattr(possible_rows, "MAX_ROWS", 150)
    monkeypatch.setattr(possible_rows, "_ROWS_OF_RARE_CLASS", 5)
    inputs, y, weights = mixed_rows(rng := np.random.default_rng(0), 200)
    preprocessor, points = fit_preprocessor(inputs, LEVELS, y, metric)
    X = preprocessor.matrix(points.values)
    means = np.array([X[y == label].mean(axis=0) for label in range(3)])
    model = Model(preprocessor, PrototypeSet(2 * means - means.mean(axis=0), np.arange(3)))
    monkeypatch.setattr(possible_rows, "CLOSE_ENOUGH", 0)
    found, classes = possible_rows.possible_prototypes(model, inputs, y, weights, rng)
    assert all(np.isin(found[:, column], inputs[:, column]).all() for column in range(6))
    assert np.isnan(found[:, 6]).all()
    rounded = possible_rows.nearest_known_values(model.prototype_inputs(), inputs)
    searched, plain = (
        slow_loss(distances_of(preprocessor, inputs, prototypes), labels, y, weights, 0.05)
        for prototypes, labels in [(found, classes), (rounded, model.y)]
    )
    assert searched < plain


def test_the_prototype_that_is_right_in_a_tie_comes_first():
    # Prototype 2 should beat 0, and 0 should beat 1. Prototype 3 is in no tie.
    nearest = np.array([[0, 2]] * 5 + [[0, 1]] * 3 + [[3, NO_ROW]])
    y = np.array([2] * 5 + [0, 0, 1] + [1])
    order = possible_rows.order_for_ties(nearest, np.array([0, 1, 2, 0]), y, np.ones(9))
    assert order.tolist() == [2, 0, 1, 3]
