"""Fitting and predicting with `NeighbourClassifier` and `NeighbourRegressor`."""

import inspect

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from knnbench import NeighbourClassifier, NeighbourRegressor, load
from knnbench.core.errors import InputError
from test_estimators import entries_in

PROJECTING = """
import numpy as np
from knnbench.toolkit import Prototypes

def select(train, rng):
    W = np.zeros((train.X.shape[1], 1))
    W[np.abs(np.corrcoef(train.X.T, train.y)[-1, :-1]).argmax()] = 1
    classes = np.unique(train.y)
    return Prototypes([train.X[train.y == c].mean(axis=0) @ W for c in classes], classes, W)
"""


def clinic(rows=120, seed=0):
    """Raw rows whose class shows in a small-valued column, beside a huge one that is noise."""
    rng = np.random.default_rng(seed)
    ill = rng.random(rows) < 0.4
    frame = pd.DataFrame(
        {
            "income": rng.integers(10**6, size=rows),
            "marker": (ill + rng.normal(0, 0.1, rows)).round(2) / 100,
            "ward": np.where(ill, "north", rng.choice(["south", "west"], rows)),
            "grade": pd.Categorical(rng.choice(["low", "high"], rows), ["low", "mid", "high"]),
            "smokes": pd.array(ill ^ (rng.random(rows) < 0.1), "boolean"),
            "visits": pd.array(rng.integers(5, size=rows), "Int64"),
        },
        index=rng.permutation(rows) + 500,
    )
    for name in ("ward", "grade", "smokes", "visits"):
        frame[name] = frame[name].mask(rng.random(rows) < 0.05)
    return frame, pd.Series(np.where(ill, "ill", "fit"), frame.index, name="state")


FRAME, LABELS = clinic()
NEW, NEW_LABELS = clinic(40, seed=1)
X = np.random.default_rng(2).normal(size=(90, 3)).round(2)
Y = np.digitize(X[:, 0] + X[:, 1] / 2, [-0.5, 0.5])


def classifier(method="swap-lvq", params=None, **settings):
    return NeighbourClassifier(method, params, **{"random_state": 0} | settings)


def regressor(method="ibkmtrcv", params=None, **settings):
    return NeighbourRegressor(method, params, **{"random_state": 0} | settings)


@pytest.fixture(scope="module")
def fitted():
    return classifier().fit(FRAME, LABELS)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        NeighbourRegressor(),
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in [
                NeighbourClassifier(),
                *map(NeighbourClassifier, ["knn", "swap-lvq", "lvq-metric"]),
            ]
        ),
    ],
    ids=repr,
)
def test_scikit_learns_checks_pass(estimator):
    passed = {
        each["check_name"] for each in check_estimator(estimator) if each["status"] == "passed"
    }
    assert "check_sample_weight_equivalence_on_sparse_data" in passed


@pytest.mark.parametrize("kind", [NeighbourClassifier, NeighbourRegressor])
def test_help_explains_every_parameter_and_attribute(kind):
    entries = entries_in(inspect.getdoc(kind), "Parameters")
    defaults = {name: each.default for name, each in inspect.signature(kind).parameters.items()}
    assert [line.split(" : ")[0] for line in entries] == list(defaults)
    for line, default in zip(entries, defaults.values(), strict=True):
        assert line.endswith(f"default={default!r}".replace("'", '"'))
    attributes = {name for name in dir(kind) if name[-1] == "_" and name[0] != "_"}
    explained = entries_in(inspect.getdoc(kind), "Attributes")
    assert {line.split(" : ")[0] for line in explained} == attributes


def test_a_raw_frame_is_scaled_encoded_and_imputed(fitted):
    assert fitted.score(NEW, NEW_LABELS) > 0.9
    assert classifier("1nn", scale="none").fit(FRAME, LABELS).score(NEW, NEW_LABELS) < 0.7
    assert list(fitted.feature_names_in_) == list(FRAME)
    probabilities = fitted.predict_proba(NEW)
    np.testing.assert_array_equal(
        fitted.classes_[probabilities.argmax(axis=1)], fitted.predict(NEW)
    )
    assert len(np.unique(probabilities)) > len(NEW)


def test_distances_are_those_of_a_study():
    frame = pd.DataFrame({"a": [0, 10, None, 2], "b": ["x", "y", "y", None], "c": [1, 1, 0, 0]})
    query = pd.DataFrame({"a": [5], "b": ["y"], "c": [0]})
    # The gaps are the mean 4 and the commonest level y.
    differences = np.array([[0.1, 0, 0], [0.3, 0, 0], [0.5, 0, 1], [0.5, 1, 1]])
    for distance, order in [("euclidean", 2), ("manhattan", 1)]:
        model = classifier("1nn", distance=distance).fit(frame, list("pqpq"))
        distances, rows = model.kneighbors(query, 4)
        np.testing.assert_allclose(distances[0], np.linalg.norm(differences, order, axis=1))
        assert rows.tolist() == [[2, 3, 1, 0]]
    with pytest.raises(InputError, match="holds 4"):
        model.kneighbors(query, 5)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.astype(object),
        lambda frame: frame.astype({"ward": "category", "grade": object}),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(str).mask(frame.isna(), "?"),
        lambda frame: frame.to_numpy(),
        lambda frame: frame.to_numpy().tolist(),
        lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    ],
    ids=["objects", "categories", "arrow types", "text", "array", "list", "arrow table"],
)
def test_the_types_of_the_columns_change_nothing(convert):
    expected = classifier("1nn").fit(FRAME, LABELS).kneighbors(NEW)
    model = classifier("1nn").fit(convert(FRAME), LABELS)
    np.testing.assert_equal(model.kneighbors(convert(NEW)), expected)


def test_columns_are_matched_by_name(fitted):
    expected = fitted.predict_proba(NEW)
    np.testing.assert_array_equal(fitted.predict_proba(NEW.iloc[:, ::-1].assign(id=1)), expected)
    np.testing.assert_array_equal(fitted.predict_proba(NEW[:1]), expected[:1])
    with pytest.raises(InputError, match="'ward'"):
        fitted.predict(NEW.drop(columns="ward"))
    with pytest.warns(UserWarning, match="feature names"):
        np.testing.assert_array_equal(fitted.predict_proba(NEW.to_numpy()), expected)


def test_numbered_columns_are_matched_by_their_numbers():
    model = classifier("1nn").fit(pd.DataFrame(X), Y)
    assert model.score(pd.DataFrame(X)[[2, 0, 1]], Y) == model.score(X, Y) == 1
    assert not hasattr(model, "feature_names_in_")


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (pd.date_range("2020-01-01", periods=120), "dates"),
        ([f"patient {chr(200 + n)}" for n in range(120)], "identifier.*astype"),
        (["high", *map(str, range(119))], "'high' is not a number"),
        ([np.inf, *range(119)], "infinite"),
    ],
)
def test_a_column_that_cannot_be_an_input_is_named(column, cause):
    with pytest.raises(InputError, match=cause) as error:
        classifier("1nn").fit(FRAME.assign(extra=column), LABELS)
    assert "'extra'" in str(error.value)


def test_a_few_quantities_are_levels_and_an_empty_column_is_ignored():
    frame = pd.DataFrame({"term": ["36 months", "60 months"], "note": [None, None]})
    model = classifier("1nn").fit(frame, [0, 1])
    assert model.predict(frame.assign(note="late")).tolist() == [0, 1]


def test_an_ordinal_column_keeps_its_order_and_needs_one():
    grade = pd.DataFrame({"g": pd.Categorical(["low", "high"], ["low", "mid", "high"], True)})
    model = classifier("1nn", nominal="ordinal")
    assert model.fit(grade, [0, 1]).kneighbors(pd.DataFrame({"g": ["mid"]}))[0] == 0.5
    with pytest.raises(InputError, match="ordered=True"):
        model.fit(grade.astype(str), [0, 1])
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize(
    "labels",
    [
        np.array([10, 2, -1], np.int8),
        np.array(["10", "2", "é"]),
        np.array(["b", "a", "c"], object),
        np.array([True, False, False]),
        np.array([2.0, 1.0, 0.0]),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_keep_their_type_also_in_a_file(labels, tmp_path):
    classifier("1nn").fit(X, labels[Y]).save(tmp_path / "model.npz")
    np.testing.assert_array_equal(load(tmp_path / "model.npz").predict(X), labels[Y], strict=True)


def test_sparse_and_single_precision_rows(monkeypatch):
    values = (X * (X > 0)).astype(np.float32)
    expected = classifier().fit(values.astype(float), Y).predict_proba(values.astype(float))
    monkeypatch.setattr("knnbench.estimators.inputs._BLOCK_VALUES", 100)
    for rows in (values, sparse.coo_array(values), pd.DataFrame(values, dtype="Sparse[float32]")):
        np.testing.assert_array_equal(classifier().fit(rows, Y).predict_proba(rows), expected)
    with pytest.raises(InputError, match="limit of 50,000,000"):
        classifier().fit(sparse.csr_array((90, 10**6)), Y)


def test_repeated_rows_count_as_they_do_in_textbook_knn():
    rows, y = [[0.0], [0.0], [0.0], [1.0], [2.0], [3.0]], list("aaabbb")
    model = classifier("knn", {"k": 4}).fit(rows, y)
    assert model.predict_proba([[0.4]]).tolist() == [[0.75, 0.25]]
    assert sorted(model.kneighbors([[0.4]], 4, return_distance=False)[0]) == [0, 1, 2, 3]


def test_counts_equal_copies_in_any_order():
    counts = np.random.default_rng(0).integers(4, size=len(FRAME))
    copies = np.random.default_rng(1).permutation(np.repeat(np.arange(len(FRAME)), counts))
    repeated = classifier().fit(FRAME.iloc[copies], LABELS.iloc[copies])
    weighted = classifier().fit(FRAME, LABELS, counts)
    np.testing.assert_array_equal(weighted.predict_proba(NEW), repeated.predict_proba(NEW))


@pytest.mark.parametrize("weights", [1 + Y, 1 + 4 * (X[:, 2] > 0), 1 + np.arange(90)])
def test_other_whole_weights_do_not_become_copies(weights):
    assert len(classifier("swap", {"size": 1.0}).fit(X, Y, weights).prototypes_) == len(X)


def test_a_row_that_counts_several_times_is_one_neighbour():
    rows, labels = [[0], [1], [3], [7]], [0, 0, 1, 1]
    model = classifier("knn", scale="none").fit(rows, labels, sample_weight=[3, 1, 2, 1])
    distances, neighbours = model.kneighbors([[0], [4]], 3)
    assert neighbours.tolist()[0] == [0, 1, 2] and distances.tolist() == [[0, 1, 3], [1, 3, 3]]
    with pytest.raises(InputError, match="holds 4"):
        model.kneighbors([[0]], 5)


def test_the_regressor_follows_the_heavier_rows():
    is_shifted = np.arange(90) % 2 == 0
    model = regressor("knn-metric").fit(X, X[:, 0] + 5 * is_shifted, np.where(is_shifted, 1, 100))
    assert np.abs(model.predict(X / 2) - X[:, 0] / 2).mean() < 0.3


def test_weights_move_the_border_and_zero_drops_a_row():
    noisy = np.where(np.arange(90) % 3, X[:, 0] > 0, X[:, 0] < 0)
    plain = classifier("swap").fit(X, noisy).predict(X).mean()
    by_class = classifier("swap", class_weight={True: 20}).fit(X, noisy).predict(X).mean()
    by_row = classifier("swap").fit(X, noisy, sample_weight=0.1 + 1.9 * noisy).predict(X).mean()
    assert min(by_class, by_row) > plain + 0.2

    kept = np.arange(90) >= 30
    model = classifier("enn").fit(X, Y, sample_weight=kept)
    expected = classifier("enn").fit(X[kept], Y[kept]).sample_indices_ + 30
    np.testing.assert_array_equal(model.sample_indices_, expected)


def test_a_method_says_what_it_cannot_take():
    with pytest.raises(InputError, match="enn cannot take sample_weight"):
        classifier("enn").fit(X, Y, sample_weight=1 + Y)
    with pytest.raises(InputError, match="cannot weight the classes"):
        classifier("enn", class_weight="balanced").fit(X, Y)
    with pytest.warns(UserWarning, match="cannot use several threads"):
        classifier("enn", n_jobs=-1).fit(X, Y)
    with pytest.raises(InputError, match="names the class 7"):
        classifier("swap", class_weight={7: 2}).fit(X, Y)
    with pytest.raises(InputError, match="given twice"):
        classifier("swap", {"class_weight": {0: 2}}, class_weight="balanced").fit(X, Y)
    with pytest.raises(InputError, match="NeighbourRegressor needs"):
        regressor("enn").fit(X, Y)
    with pytest.raises(InputError, match="did you mean 'swap-lvq'"):
        classifier("swaplvq").fit(X, Y)


def test_selected_prototypes_are_rows_of_the_frame():
    complete = FRAME.dropna()
    model = classifier("swap", {"size": 6}).fit(complete, LABELS[complete.index])
    rows = complete.iloc[model.sample_indices_]
    assert list(model.prototype_classes_) == list(LABELS[rows.index])
    assert list(model.prototypes_.ward) == list(rows.ward)
    np.testing.assert_allclose(model.prototypes_.marker, rows.marker)
    np.testing.assert_array_equal(model.kneighbors(rows)[1][:, 0], model.sample_indices_)


def test_a_projection_is_honoured_and_tells_the_important_column(tmp_path):
    (tmp_path / "one.py").write_text(PROJECTING)
    model = classifier(tmp_path / "one.py").fit(FRAME, LABELS)
    np.testing.assert_array_equal(model.feature_importances_, [0, 1, 0, 0, 0, 0])
    assert model.score(NEW.assign(ward="north", income=10**9), NEW_LABELS) == 1
    assert not hasattr(model, "prototypes_")
    assert not hasattr(classifier("1nn").fit(X, Y), "feature_importances_")


def test_a_search_over_methods_and_their_parameters():
    given = {"size": 9}
    pipeline = make_pipeline(FunctionTransformer(), classifier("random", given))
    grid = [
        {"neighbourclassifier__params__size": [1, 1.0]},
        {"neighbourclassifier__method": ["knn"], "neighbourclassifier__params": [{"k": 60}]},
    ]
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, Y)
    assert (search.best_index_, given) == (1, {"size": 9})
    assert len(search.best_estimator_[-1].prototypes_) == len(X)
    assert search.best_estimator_[-1].get_params()["params__size"] == 1.0


@pytest.mark.parametrize("method", ["ibkmtrcv", "random", "sklearn.linear_model.Ridge"])
def test_a_regressor_takes_a_raw_frame(method):
    target = FRAME.marker * 1000
    model = regressor(method, {"size": 0.5} if method == "random" else None)
    assert cross_val_score(model, FRAME, target, cv=2).min() > 0.7
    for y in (target, target.to_frame(), np.column_stack([target, -target])):
        assert model.fit(FRAME, y).predict(NEW).shape == (len(NEW), *y.shape[1:])
