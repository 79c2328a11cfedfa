"""The methods in scikit-learn and imbalanced-learn."""

import inspect
import pickle
import re
from dataclasses import fields
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from imblearn.base import is_sampler
from imblearn.ensemble import BalancedBaggingClassifier
from imblearn.pipeline import Pipeline
from imblearn.utils.estimator_checks import estimator_checks_generator
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

import knnbench
from knnbench import estimators
from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.methods.parameter_checks import resolve_params
from knnbench.methods.regression.common import interface as regression
from knnbench.methods.selection.common import interface as selection
from knnbench.preprocessing.preprocessor import fit_unscaled_preprocessor
from knnbench.run.queries import StudyFold
from knnbench.tasks.common.lookup import all_methods, find_method

X, Y = load_iris(return_X_y=True)
FRAME = pd.DataFrame(X, index=range(500, 650), columns=list("wxyz"))
LABELS = pd.Series(np.array(list("abc"))[Y], FRAME.index)
SMALL = {"evaluations": np.int64(200), "trees": 10, "folds": 2, "chains": 2, "rounds": 1}
SMALL |= {"iterations": 20, "generations": 10}
PROJECTING = ("gmlvq", "lvq-metric")
# A selector, a generator, a selector for regression, a regressor and a classifier.
ONE_OF_EACH_KIND = ["chc", "lvq3", "regenn", "ibkmtrcv", "knn"]


def small(name, **params):
    keys = SMALL.keys() & find_method(name).defaults
    return knnbench.estimator(name, **params).set_params(**{key: SMALL[key] for key in keys})


def takes_label_sets(name):
    return find_method(name).task.startswith("multi-label")


def test_every_method_has_a_class():
    classes = [getattr(estimators, name) for name in estimators.__all__]
    assert classes == [type(knnbench.estimator(name)) for name in all_methods()]
    assert repr(estimators.SSMA2008(population=5)) == "SSMA2008(population=5)"
    assert [is_classifier(knnbench.estimator(name)) for name in ("knn", "knn-metric")] == [1, 0]
    with pytest.raises(InputError, match="did you mean 'population'"):
        estimators.CHC(populaton=5)


def entries_in(docstring, section):
    """The explanation of each entry of a numpydoc section, by the entry's first line."""
    text = docstring.split(f"{section}\n{'-' * len(section)}\n")[1].split("\n\n")[0]
    return dict(re.findall(r"^(\S.*)\n?((?:    .*\n?)*)", text, re.M))


@pytest.mark.parametrize("name", all_methods())
def test_every_parameter_is_explained_with_its_default(name):
    estimator = knnbench.estimator(name)
    entries, params = entries_in(estimator.__doc__, "Parameters"), estimator.get_params()
    assert sorted(line.split(" : ")[0] for line in entries) == sorted(params)
    for line, meaning in entries.items():
        assert line.endswith(f", default={params[line.split(' : ')[0]]!r}")
        assert len(meaning.split()) >= 4, line


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_the_fitted_attributes_and_the_methods_are_explained(name):
    estimator = small(name).fit(FRAME, Y)
    explained = {line.split(" : ")[0] for line in entries_in(estimator.__doc__, "Attributes")}
    assert {each for each in vars(estimator) if re.fullmatch(r"[a-z]\w*_", each)} <= explained
    for method in (estimator.fit, getattr(estimator, "predict", None) or estimator.fit_resample):
        explained = entries_in(inspect.getdoc(method), "Parameters")
        assert [line.split(" : ")[0] for line in explained] == list(
            inspect.signature(method).parameters
        )


def test_a_methods_own_explanation_takes_precedence_over_the_shared_one():
    assert "weight of accuracy" in estimators.CHC.__doc__
    assert "weight of accuracy" not in estimators.REGENN.__doc__


def test_an_own_method_shows_its_own_docstrings(tmp_path, capsys):
    path = tmp_path / "first.py"
    path.write_text(
        '''"""Keep the first rows."""
def select(train, rng, count: int, alpha=0.5):
    """It ignores the classes.

    Parameters
    ----------
    count : int
        How many rows
        to keep.

    Notes
    -----
    It is a baseline.
    """
'''
    )
    docstring = knnbench.estimator(str(path)).__doc__
    assert docstring.startswith("Keep the first rows.\n\nIt ignores the classes.")
    assert "It is a baseline." in docstring
    entries = entries_in(docstring, "Parameters")
    assert entries["count : int, required"].strip() == "How many rows to keep."
    assert entries["alpha : default=0.5"] == ""
    main(["methods", str(path)])
    assert "count: How many rows to keep." in capsys.readouterr().out


def test_a_fold_explains_its_attributes():
    lines = entries_in(inspect.getdoc(StudyFold), "Attributes")
    explained = [name for line in lines for name in line.split(" : ")[0].split(", ")]
    assert sorted(explained) == sorted(field.name for field in fields(StudyFold))


@pytest.mark.parametrize("name", all_methods())
def test_an_estimator_gives_what_its_function_gives(name):
    rng, method = np.random.default_rng(5), find_method(name)
    X = rng.integers([20, 40], size=(40, 2)).astype(float)
    estimator = small(name, random_state=4)
    params = resolve_params(method, {key: getattr(estimator, key) for key in method.defaults})
    function = partial(method.function, rng=np.random.default_rng(4), **params)
    preprocessor, points = fit_unscaled_preprocessor(X, True)
    if method.task not in ("multi-target", "regression-selection"):
        y = (X.sum(axis=1) + rng.normal(0, 5, 40) > 30).astype(np.int32)
        if takes_label_sets(name):
            y = np.column_stack([y, X[:, 0] > 12, X[:, 1] > 33])
        result = function(selection.TrainingSet(points, y))
        if is_classifier(estimator):
            np.testing.assert_equal(estimator.fit(X, y).predict(X), result.predict(points.values))
            return
        if getattr(result, "projection", None) is not None:
            np.testing.assert_equal(estimator.fit(X, y).projected_prototypes_, result.X)
            return
        if isinstance(result, selection.Prototypes):
            expected = preprocessor.inverse_transform(result.X), result.y
        else:
            selected = selection.validate_selection(result, len(y)).selected
            expected = X[selected], y[selected]
        np.testing.assert_equal(estimator.fit_resample(X, y), expected)
        return
    y = X + rng.normal(0, 5, X.shape)
    train = regression.TrainingSet(points, y, np.arange(40))
    if is_sampler(estimator):
        expected = np.sort(np.arange(40)[function(train)])
        np.testing.assert_array_equal(estimator.fit(X, y).sample_indices_, expected)
    else:
        expected = regression.predictions(function(train), train, points.values)
        restored = pickle.loads(pickle.dumps(estimator.fit(X, y)))
        np.testing.assert_allclose(restored.predict(X), expected)


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_an_estimator_clones_and_pickles(name):
    original = small(name, random_state=4)
    copy = pickle.loads(pickle.dumps(clone(original)))
    assert (type(copy), copy.get_params()) == (type(original), original.fit(X, Y).get_params())


@pytest.mark.parametrize("name", ["chc", "lvq3"])
def test_a_selector_clones_pickles_and_keeps_pandas_types(name):
    original = small(name, random_state=4)
    copy = pickle.loads(pickle.dumps(clone(original)))
    kept, kept_labels = copy.fit_resample(FRAME, LABELS)
    assert copy.get_params() == original.fit(X, Y).get_params()
    if hasattr(original, "sample_indices_"):
        rows = original.sample_indices_
        pd.testing.assert_frame_equal(kept, FRAME.iloc[rows])
        pd.testing.assert_series_equal(kept_labels, LABELS.iloc[rows])
    else:
        pd.testing.assert_frame_equal(kept, pd.DataFrame(original.prototypes_, columns=list(FRAME)))
        assert (kept_labels.dtype, len(kept_labels)) == (LABELS.dtype, len(kept))


@pytest.mark.parametrize("name", ["chc", "lvq3"])
def test_a_selector_in_a_pipeline_in_a_grid_search(name):
    pipeline = Pipeline([("keep", small(name)), ("classify", KNeighborsClassifier(1))])
    search = GridSearchCV(pipeline, {"keep__random_state": [0, 1]}, cv=2, error_score="raise")
    keep, classify = search.fit(FRAME, LABELS).best_estimator_.named_steps.values()
    assert classify.n_samples_fit_ == len(getattr(keep, "sample_indices_", keep.prototypes_))
    assert search.score(FRAME, LABELS) > 0.6


TEXT_TYPES = ["str", "string[python]", "string[pyarrow]", "category"]
NUMBER_TYPES = ["Int64", "Float64", "boolean", "int64[pyarrow]", "double[pyarrow]"]


@pytest.mark.parametrize("container", [pd.array, pd.Index])
@pytest.mark.parametrize(
    ("name", "dtype"),
    [*product(["enn", "rhc"], TEXT_TYPES), *product(["enn", "rhc", "regenn"], NUMBER_TYPES)],
)
def test_a_pandas_array_or_index_works_as_a_series_does(name, dtype, container):
    series = (LABELS if dtype in TEXT_TYPES else pd.Series(Y % 2)).astype(dtype)
    y = container(series)
    expected_X, expected_y = small(name).fit_resample(X, series)
    kept_X, kept_y = small(name).fit_resample(X, y)
    np.testing.assert_array_equal(kept_X, expected_X)
    assert (type(kept_y), kept_y.dtype, list(kept_y)) == (type(y), y.dtype, list(expected_y))


class Mine(estimators.ENN):
    pass


def test_a_subclass_stays_itself_through_pickling():
    copy = pickle.loads(pickle.dumps(Mine(k=5)))
    assert (type(copy), copy.k) == (Mine, 5)


def test_a_selector_in_an_ensemble_of_imbalanced_learn():
    ensemble = BalancedBaggingClassifier(sampler=estimators.ENN(), n_estimators=2, random_state=0)
    assert ensemble.fit(X, Y).score(X, Y) > 0.9


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name == "ibkmtrcv" else [pytest.mark.slow])
        for name in all_methods("multi-target") | all_methods("classification")
    ],
)
def test_a_regressor_or_classifier_passes_scikit_learns_checks(name):
    results = check_estimator(small(name))
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name in ("enn", "rhc") else [pytest.mark.slow])
        for name in all_methods("selection")
        if name not in PROJECTING
    ],
)
def test_a_sampler_passes_imbalanced_learns_checks(name):
    checks = list(estimator_checks_generator(small(name, random_state=0)))
    assert len(checks) >= 15  # with those for sparse matrices and for DataFrames
    for estimator, check in checks:
        check(estimator)


@pytest.mark.parametrize("name", ["swap", "kmeans", "regenn"])
def test_a_sampler_leaves_out_rows_of_weight_zero(name):
    kept = np.arange(len(Y)) % 5 > 0
    expected = small(name, random_state=0).fit_resample(X[kept], Y[kept])
    np.testing.assert_equal(small(name, random_state=0).fit_resample(X, Y, 2.0 * kept), expected)


def test_a_sampler_takes_weights_or_says_that_it_cannot():
    rng = np.random.default_rng(0)
    X, y = rng.random((300, 2)), rng.choice(["common", "rare"], 300, p=[0.9, 0.1])

    def rare_share(sample_weight=None, **params):
        kept = estimators.SWAP(random_state=0, **params).fit_resample(X, y, sample_weight)
        return np.mean(KNeighborsClassifier(1).fit(*kept).predict(X) == "rare")

    by_class = rare_share(class_weight={"rare": 30}, n_jobs=-1)
    assert min(by_class, rare_share(1 + 29 * (y == "rare"))) > rare_share(class_weight=None) + 0.1
    with pytest.raises(InputError, match="enn cannot take sample_weight"):
        estimators.ENN().fit(X, y, rng.random(300))
    with pytest.raises(InputError, match="cannot use several threads"):
        estimators.ENN(n_jobs=-1)


def test_generated_rows_keep_the_float_type_of_each_column():
    frame = FRAME.astype({"w": "float32", "x": "Float32"}).assign(z=Y)
    made = small("rhc").fit_resample(frame, Y)[0]
    assert list(map(str, made.dtypes)) == ["float32", "Float32", "float64", "float64"]


def test_projected_prototypes_are_not_returned_as_rows(tmp_path):
    (tmp_path / "swaps.py").write_text(
        "from knnbench.toolkit import Prototypes\n"
        "def select(train, rng):\n"
        "    return Prototypes(train.X[:, ::-1], train.y, [[0, 1], [1, 0]])\n"
    )
    sampler, rows = knnbench.estimator(str(tmp_path / "swaps.py")), [[1, 5], [2, 9]]
    with pytest.raises(InputError, match=r"projected space.*NeighbourClassifier"):
        sampler.fit_resample(rows, [0, 1])
    np.testing.assert_allclose(sampler.project(rows), sampler.projected_prototypes_)
    assert not hasattr(sampler, "prototypes_")


def test_imbalanced_learn_knows_a_selector_for_a_sampler():
    assert [is_sampler(each()) for each in (estimators.CNN, estimators.MEAN)] == [True, False]


def outcome(name, X, queries):
    rng, estimator = np.random.default_rng(2), small(name, random_state=0)
    shape = (len(X), 3) if takes_label_sets(name) else len(X)
    if is_classifier(estimator):
        return estimator.fit(X, rng.integers(2, size=shape)).predict(queries)
    if is_sampler(estimator):
        estimator.fit(X, rng.integers(2, size=shape))
        if hasattr(estimator, "projected_prototypes_"):
            return estimator.project(queries)
        return (
            estimator.sample_indices_
            if hasattr(estimator, "sample_indices_")
            else np.sort(estimator.prototypes_, axis=1)
        )
    return estimator.fit(X, rng.random((len(X), 2))).predict(queries)


@pytest.mark.parametrize("divisor", [10, 7])
@pytest.mark.parametrize("name", all_methods())
def test_the_order_of_the_columns_changes_nothing(name, divisor):
    X, queries = np.random.default_rng(1).integers(4, size=(2, 90, 8)) / divisor
    X[:, 5], X[:, 6], X[:, 7] = X[:, 0], 0.1, 0.3  # alike in training, but not in the queries
    order = [7, 5, 3, 6, 1, 4, 0, 2]
    np.testing.assert_array_equal(
        outcome(name, X, queries), outcome(name, X[:, order], queries[:, order])
    )


@pytest.mark.parametrize("name", ["ibkmtr", "enn"])
def test_decimals_tie_as_whole_numbers_do(name):
    X, queries = np.random.default_rng(1).integers(300, 305, size=(2, 150, 5))
    np.testing.assert_array_equal(outcome(name, X / 100, queries / 100), outcome(name, X, queries))


def smooth_problem():
    rng = np.random.default_rng(3)
    X = rng.random((80, 2))
    return X, X + rng.normal(0, 0.3, X.shape) + 1


@pytest.mark.parametrize("name", ["ibkmtrcv", "ibkmtrcvw", "knn-per-target"])
@pytest.mark.parametrize(
    ("x_unit", "y_unit"),
    [(1e-170, 1), (1e-308, 1), (1e308, 1), (1, 1e-170), (1, 1e170), (1, [5e307, 1e-300])],
)
def test_the_ends_of_the_float_range_give_the_right_k(name, x_unit, y_unit):
    X, Y = smooth_problem()
    plain, extreme = small(name).fit(X, Y), small(name).fit(X * x_unit, Y * y_unit)
    assert np.min(plain.k_) > 1
    np.testing.assert_array_equal(extreme.k_, plain.k_)
    np.testing.assert_allclose(extreme.predict(X / 2 * x_unit) / y_unit, plain.predict(X / 2))


@pytest.mark.parametrize("name", ["random-forest", "sst", "erc"])
def test_small_units_are_not_taken_for_constant(name):
    X, Y = smooth_problem()
    plain, tiny = (small(name, random_state=0).fit(X * u, Y * u) for u in (1, 2.0**-70))
    np.testing.assert_allclose(tiny.predict(X * 2.0**-70) * 2.0**70, plain.predict(X))


def test_distances_beyond_any_unit_are_refused():
    X, Y = smooth_problem()
    with pytest.raises(InputError, match="underflows"):
        estimators.IBKMTRCV().fit(np.vstack([X[1:] * 1e-200, [1, 1]]), Y)
    with pytest.raises(InputError, match="overflow"):
        estimators.IBKMTRCV().fit(X * 1e-200, Y).predict(X * 1e200)
    negligible = np.column_stack([X, X[:, 0] * 1e-200])
    assert estimators.IBKMTRCV().fit(negligible, Y).k_ == estimators.IBKMTRCV().fit(X, Y).k_


def test_an_own_method_gets_its_columns_in_their_order_and_units(tmp_path):
    (tmp_path / "echo.py").write_text("def fit(train, rng):\n    return lambda X: X + train.y[1]\n")
    for X in ([[0.0, 0.0], [0.7, 0.2]], [[0.0, 0.0], [7e-30, 2e-30]]):
        model = knnbench.estimator(str(tmp_path / "echo.py")).fit(X, X)
        np.testing.assert_allclose(model.predict(X), np.add(X, X[1]))


@pytest.mark.parametrize("name", ["enn", "ibkmtrcv"])
@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "the target y is None"),
        (sparse.csr_array(Y[:, None]), "y is sparse"),
        ([None, *Y[1:]], "y has a missing value"),
        (pd.Series([pd.NA, *Y[1:]], dtype=object), "y has a missing value"),
        ([np.nan, *Y[1:]], "y contains NaN"),
    ],
    ids=["none", "sparse", "with none", "with na", "with nan"],
)
def test_a_bad_y_gets_a_message(name, y, message):
    with pytest.raises(ValueError, match=message):
        small(name).fit(X, y)


def test_k_has_a_limit():
    with pytest.raises(InputError, match="k: 1,000,000 is more than the limit of 10,000"):
        estimators.ENN(k=10**6).fit(X, Y)
