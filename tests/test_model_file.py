"""Saving and opening models, and their probabilities."""

import json
import re
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from knnbench.core.errors import InputError
from knnbench.core.narrowing import narrowed
from knnbench.store.model_file import PARTS, CannotBeSaved, load_model, model_file_bytes, save_model
from knnbench.tasks.common.lookup import all_methods
from scratch import HOME
from test_docs import blocks
from trained_models import mixed_table, trained

NEW_ROWS = mixed_table(200, seed=1).inputs
SAVED = [
    ("1nn", "selection", {}),
    ("rhc", "selection", {}),
    *((name, "classification", {}) for name in ("knn", "fuzzy-knn", "local-mean-knn")),
    ("regenn", "regression-selection", {}),
    ("knn-metric", "classification", {}),
    *((name, "multi-label", {}) for name in all_methods("multi-label")),
    ("iblr-ml", "multi-label", {"with_inputs": True}),
    ("random", "multi-label-selection", {}),
    *(
        (name, "multi-target", {})
        for name in all_methods("multi-target")
        if name != "random-forest"
    ),
    *((name, "multi-target", {"base": "ridge"}) for name in ("sst", "erc", "rlc")),
]


@pytest.mark.parametrize(("name", "task", "params"), SAVED)
def test_an_opened_model_answers_as_the_fitted_one(name, task, params, tmp_path):
    fitted = replace(trained(name, task, **params), params={"w": {1: 2.5}}, missing=("?",))
    save_model(fitted, path := tmp_path / "model.npz")
    opened = load_model(path)
    assert model_file_bytes(fitted) == path.stat().st_size
    for field in "input_names", "level_names", "target_names", "method", "params", "missing":
        assert getattr(opened, field) == getattr(fitted, field)
    np.testing.assert_array_equal(opened.classes, fitted.classes)
    model, expected = opened.model, fitted.model
    np.testing.assert_allclose(model.predict(NEW_ROWS), expected.predict(NEW_ROWS), 0, 1e-12)
    if expected.has_probabilities:
        assert np.array_equal(model.predict_proba(NEW_ROWS), expected.predict_proba(NEW_ROWS))
    if expected.prototypes or expected.training:
        assert all(map(np.array_equal, model.nearest(NEW_ROWS, 3), expected.nearest(NEW_ROWS, 3)))


def test_a_forest_cannot_be_saved_and_leaves_no_file(tmp_path):
    with pytest.raises(CannotBeSaved, match="random-forest cannot be saved"):
        save_model(trained("random-forest", "multi-target", trees=1), tmp_path / "model.npz")
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    save_model(trained("1nn"), path := tmp_path_factory.mktemp("model") / "model.npz")
    return path


def test_any_changed_or_lost_byte_is_noticed_or_harmless(saved, tmp_path):
    data, expected = saved.read_bytes(), load_model(saved).model.predict_proba(NEW_ROWS[:9])
    flipped = [
        data[:at] + bytes([data[at] ^ 0x41]) + data[at + 1 :] for at in range(0, len(data), 7)
    ]
    refused = 0
    for damaged in [*flipped, *(data[:end] for end in range(0, len(data), 97))]:
        (path := tmp_path / "damaged.npz").write_bytes(damaged)
        try:
            assert np.array_equal(load_model(path).model.predict_proba(NEW_ROWS[:9]), expected)
        except InputError as error:
            refused += "damaged.npz is damaged" in str(error)
    assert refused > 0.8 * len(flipped)


def edited_description(members):
    description = json.loads(members["description"].item())
    description["contents"]["model"]["part"] = "os:system"
    return {"description": np.array(json.dumps(description).encode())}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda members: {"format_version": np.array(2)}, "format 2, which needs a later"),
        (lambda members: {"prototypes.y": members["prototypes.y"][:3]}, "damaged"),
        (lambda members: {"prototypes.y": np.array([print], object)}, "damaged"),
        (edited_description, "damaged"),
    ],
)
def test_an_edited_or_later_model_is_refused(change, message, saved, tmp_path):
    with np.load(saved) as archive:
        np.savez(tmp_path / "edited.npz", **dict(archive) | change(archive))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "edited.npz")


def with_changed(value, path, change):
    """Return a copy of a model in which the part at a dotted path is changed."""
    name, _, rest = path.partition(".")
    part = getattr(value, name)
    changed = {name: with_changed(part, rest, change) if rest else change(part)}
    return value._replace(**changed) if isinstance(value, tuple) else replace(value, **changed)


@pytest.mark.parametrize(
    ("name", "task", "path", "change"),
    [
        ("1nn", "selection", "classes", lambda classes: classes[:2]),
        ("1nn", "selection", "level_names", lambda names: names[::-1]),
        ("1nn", "selection", "model.prototypes.y", lambda y: y[1:]),
        ("1nn", "selection", "model.prototypes.values", lambda values: values[:, 1:]),
        ("1nn", "selection", "model.preprocessor.layout.sources", lambda sources: sources + 1),
        ("1nn", "selection", "model.preprocessor.encoder.weights", lambda weights: weights[1:]),
        ("rhc", "selection", "model.projection", lambda _: np.ones((4, 5))),
        ("knn", "classification", "model.predictor.points.caps", lambda caps: caps[1:]),
    ],
)
def test_shapes_that_do_not_fit_are_refused_despite_the_checksum(
    name, task, path, change, tmp_path
):
    save_model(with_changed(trained(name, task), path, change), tmp_path / "model.npz")
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model.npz")


def test_other_files_are_not_taken_for_models(tmp_path):
    np.savez(tmp_path / "data.npz", X=np.eye(2), y=[0, 1])
    np.save(tmp_path / "array.npy", np.eye(2))
    (tmp_path / "rows.csv").write_text("a,b\n1,2\n")
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as book:
        book.writestr("format_version", "1")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="not a model file"):
            load_model(path)
    with pytest.raises(InputError, match="No such file"):
        load_model(tmp_path / "absent.npz")


@pytest.mark.parametrize(
    ("values", "narrow"),
    [
        ([-128.0, 127.0], "int8"),
        ([0, 255], "uint8"),
        ([-1, 255], "int16"),
        ([0.5, np.nan, np.inf], "float16"),
        ([70000.0], "int32"),
        ([float(np.float32(0.1))], "float32"),
        ([0.1], "float64"),
        ([1e300], "float64"),
        ([2**53 + 1], "int64"),
        ([2**64 - 1], "uint64"),
    ],
)
def test_narrowing_changes_no_value(values, narrow):
    array = np.array(values)
    assert narrowed(array).dtype == narrow
    np.testing.assert_array_equal(narrowed(array).astype(array.dtype), array)


@pytest.mark.parametrize("name", ["1nn", "rhc", "random"])
def test_probabilities_are_calibrated_on_new_rows_and_agree_with_the_prediction(name):
    model, new = trained(name, rows=3000).model, mixed_table(6000, seed=1)
    probabilities, predicted = model.predict_proba(new.inputs), model.predict(new.inputs)
    assert np.array_equal(probabilities.argmax(axis=1), predicted)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    confidence, is_right = probabilities.max(axis=1), predicted == new.targets
    thirds = np.array_split(confidence.argsort(), 3)
    assert all(abs(confidence[rows].mean() - is_right[rows].mean()) < 0.08 for rows in thirds)
    assert is_right[thirds[2]].mean() > is_right[thirds[0]].mean() + 0.2


def test_the_nearest_rows_are_named_by_their_place_in_the_data():
    for task, name in ("selection", "1nn"), ("multi-target", "ibkmtr"):
        table, model = mixed_table(60, task), trained(name, task).model
        X, queries = map(model.preprocessor.transform_to_matrix, (table.inputs, NEW_ROWS))
        distances, found = np.linalg.norm(queries[:, None] - X, axis=2), model.nearest(NEW_ROWS, 2)
        np.testing.assert_allclose(found.distances, np.sort(distances)[:, :2], atol=1e-12)
        np.testing.assert_allclose(
            found.distances, np.take_along_axis(distances, found.rows, 1), atol=1e-12
        )
        assert np.array_equal(found.y, table.targets[found.rows])


@pytest.mark.parametrize(("name", "shape"), [("1nn", None), ("rhc", (5,)), ("rhc", (5, 5))])
def test_the_manual_predicts_with_numpy_alone(name, shape, tmp_path, monkeypatch):
    fitted = trained(name)
    if shape:
        W = np.random.default_rng(0).normal(size=shape)
        X = fitted.model.X @ (W if W.ndim == 2 else np.diag(W))
        prototypes = replace(fitted.model.prototypes, values=X)
        fitted = replace(fitted, model=replace(fitted.model, prototypes=prototypes, projection=W))
    monkeypatch.chdir(tmp_path)
    save_model(fitted, tmp_path / "model.npz")
    recipe = next(code for _, code in blocks("models.md", "python") if "np.load" in code)
    distances = fitted.model.nearest(NEW_ROWS, 2).distances
    rows = NEW_ROWS[distances[:, 1] > distances[:, 0] + 1e-9]
    exec(recipe, names := {"rows": rows})
    assert len(rows) > 150 and "knnbench" not in recipe
    assert np.array_equal(names["predicted"], fitted.classes[fitted.model.predict(rows)])


# These files were written by the release that introduced their format, and must never be replaced.
SAMPLES = sorted(HOME.glob("tests/stored/models/*/*.npz"))


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_model_of_each_format_gives_the_answers_of_the_release_that_wrote_it(path):
    expected = json.loads(path.with_name("answers.json").read_text())
    opened, rows, answers = load_model(path), np.array(expected["rows"], float), expected[path.stem]
    assert (opened.input_names[1], opened.level_names[2]) == ("b c", ("clay", "sand", "7"))
    predicted = opened.model.predict(rows)
    if opened.classes is None:
        np.testing.assert_allclose(predicted, answers["predicted"], atol=1e-9)
    else:
        assert opened.classes[predicted].tolist() == answers["predicted"]
    if "probabilities" in answers:
        probabilities = opened.model.predict_proba(rows)
        np.testing.assert_allclose(probabilities, answers["probabilities"], atol=1e-9)
    if "nearest" in answers:
        assert opened.model.nearest(rows, 1).rows[:, 0].tolist() == answers["nearest"]


def test_every_part_of_the_format_is_in_a_sample():
    stored = set()
    for path in SAMPLES:
        with np.load(path) as archive:
            stored |= set(re.findall(r'"part":"([^"]+)"', archive["description"].item().decode()))
    assert stored == PARTS.keys()
