"""The model that scoring, plots and exports share, and the rule for rounding errors."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from knnbench.data.rounding import without_rounding_errors
from knnbench.data.table import NEW_LEVEL
from knnbench.models.classifier import Classifier
from knnbench.models.projection import project
from knnbench.preprocessing.encoder import shift_point
from knnbench.preprocessing.preprocessor import Metric, fit_preprocessor
from knnbench.run.training import named
from knnbench.store.model_file import load_model, save_model
from knnbench.tasks import selection
from knnbench.tasks.common.fold import Partition
from knnbench.tasks.common.lookup import find_method
from knnbench.tasks.common.timing import Stopwatch
from one_fold import CLASSIC, make_table, partition
from trained_models import mixed_table

METRICS = [
    Metric(),
    Metric("manhattan", "ordinal", "standard"),
    Metric("hvdm", "hvdm"),
    Metric("cosine", "overlap", "range"),
]
ONE_NN = Classifier("1nn", {})
LIBRARY_ONE_NN = Classifier("sklearn.neighbors.KNeighborsClassifier", {"n_neighbors": 1})


def fold_with(column, metric, levels=0):
    table = make_table()
    inputs = np.column_stack([table.inputs, column])
    inputs[::17, 1] = np.nan
    table = table._replace(inputs=inputs, levels=np.append(table.levels, levels))
    return Partition(table, partition(table, CLASSIC, 0), CLASSIC, 0, metric).fold(0)


def fitted(method, metric):
    fold = fold_with(np.arange(203) % 3, metric, levels=3)
    return fold, selection.fit(fold, find_method(method).function, Stopwatch())


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("method", ["random", "rhc"])
def test_a_model_that_was_saved_as_arrays_predicts_raw_rows_as_the_study_did(
    method, metric, tmp_path
):
    fold, fit = fitted(method, metric)
    levels = tuple(tuple("abc"[:count]) for count in fold.data.table.levels)
    table = fold.data.table._replace(input_names=("x",) * len(levels), level_names=levels)
    save_model(
        named(selection.model(fold, fit), table, selection.TASK.target_kind, ["y"], method),
        tmp_path / "m",
    )
    model = load_model(tmp_path / "m").model
    predicted = model.predict(fold.data.table.inputs[fold.test])
    assert np.array_equal(predicted, selection.score(fold, fit, ONE_NN)["predicted"])
    textbook = KNeighborsClassifier(1, p=1 if metric.distance == "manhattan" else 2)
    assert np.array_equal(predicted, textbook.fit(model.X, model.y).predict(fold.X_test))


@pytest.mark.parametrize("method", ["random", "rhc"])
def test_a_fit_is_the_same_after_storing(method):
    fit = fitted(method, Metric())[1]
    assert selection.SelectionFit.from_record(fit.to_record() | {"fold": 0}) == fit


def test_a_projection_is_applied_and_is_in_the_key_of_the_scores():
    fold, fit = fitted("rhc", Metric())
    products = [fit.product]
    for seed in range(2):
        W = np.random.default_rng(seed).normal(size=(fold.X_test.shape[1], 2))
        X = np.array(fit.prototypes.X) @ W
        rows = replace(fit.prototypes, X=X.tolist(), projection=W.tolist())
        expected = KNeighborsClassifier(1).fit(X, rows.y).predict(fold.X_test @ W)
        for classifier in ONE_NN, LIBRARY_ONE_NN:
            scored = selection.score(fold, replace(fit, prototypes=rows), classifier)
            assert np.array_equal(scored["predicted"], expected)
        products.append(replace(fit, prototypes=replace(rows, X=fit.prototypes.X)).product)
    assert len(set(map(str, products))) == 3


SHARES = np.random.default_rng(0).dirichlet(np.ones(7), 203)
ROUNDED = {
    "a sum of shares": SHARES.sum(axis=1),
    "in a large unit": 1e200 * SHARES.sum(axis=1),
    "negative": -0.3 * SHARES.sum(axis=1),
    "a difference that should be 0": SHARES.sum(axis=1) - 1,
    "that, with 15 digits": [float(f"{each - 1:.15g}") for each in SHARES.sum(axis=1)],
    "float32": SHARES.astype("f4").sum(axis=1),
    "float32 as text": [float(str(each)) for each in SHARES.astype("f4").sum(axis=1)],
    "with gaps": np.where(np.arange(203) % 9, SHARES.sum(axis=1), np.nan),
}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("name", ROUNDED)
def test_a_column_that_is_constant_but_for_rounding_counts_for_nothing(name, metric):
    assert np.nanmin(ROUNDED[name]) < np.nanmax(ROUNDED[name])
    rounded, constant = fold_with(ROUNDED[name], metric), fold_with(np.ones(203), metric)
    assert np.array_equal(rounded.X_train, constant.X_train)
    assert np.array_equal(rounded.X_test, constant.X_test)


@pytest.mark.parametrize(
    "column",
    [
        1e15 + np.arange(9),
        1.7e9 + np.arange(9) / 1000,
        52.1234561 + np.arange(9) / 1e7,
        2459000.5 + np.arange(2),
        1.6e-19 * np.arange(9),
        1e-15 * SHARES[:, 0],
    ],
)
def test_small_real_differences_are_kept(column):
    assert np.array_equal(without_rounding_errors(column[:, None])[:, 0], column)


def scaled_slowly(encoder, row):
    for place, (source, fill, decimals, origin, factor, divisor, level) in enumerate(
        encoder.coordinates
    ):
        value = fill if np.isnan(row[source]) else row[source]
        if level >= 0:
            value = float(value == level)
        elif encoder.levels[source] and np.isinf(encoder.caps[place]):
            value = fill if value == NEW_LEVEL else value
            value = encoder.level_values[place, int(value)] if encoder.level_values.size else value
        whole, is_exact = shift_point(np.float64(value), decimals)
        yield ((whole if is_exact else value * 10.0**decimals) - origin) * factor / divisor


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("seed", range(3))
def test_the_kernels_that_encode_and_project_equal_their_twins(seed, metric):
    table, rows = mixed_table(50, seed=seed), mixed_table(70, seed=seed + 10).inputs
    rows[:5, 0], rows[5:9, 2], rows[9, 1] = np.pi, NEW_LEVEL, 1e20
    preprocessor = fit_preprocessor(table.inputs, table.levels, table.targets, metric)[0]
    expected = [list(scaled_slowly(preprocessor.encoder, row)) for row in rows]
    assert np.array_equal(preprocessor.encoder.scaled(rows), expected)

    coordinates, layout = preprocessor.transform(rows), preprocessor.layout
    X, rng = layout.to_matrix(coordinates), np.random.default_rng(seed)
    for rank in 1, 3, 40:
        W = rng.normal(size=(X.shape[1], rank))
        expected = sum(np.outer(column, line) for column, line in zip(X.T, W, strict=True))
        assert np.array_equal(project(coordinates, layout, W), expected)
        assert np.array_equal(project(coordinates[33:34], layout, W), expected[33:34])
    assert np.array_equal(project(coordinates, layout, W[:, 0]), X * W[:, 0])
