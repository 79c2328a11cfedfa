"""`knnbench convert`: onnxruntime answers as the model does."""

import json
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest

from knnbench.cli import main
from knnbench.data.table import NEW_LEVEL
from knnbench.models.prototypes import PrototypeSet
from knnbench.preprocessing.preprocessor import Metric
from knnbench.store.model_file import save_model
from knnbench.store.onnx_file.model import as_onnx
from test_model import METRICS
from trained_models import mixed_table, trained

NEW_ROWS = mixed_table(300, seed=1).inputs
NEW_ROWS[:20, 2], NEW_ROWS[20:30, 0], NEW_ROWS[30:33] = NEW_LEVEL, np.pi, 0


def answers(converted, named, rows):
    onnx.checker.check_model(converted, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(converted.SerializeToString(), options)
    feed = {"X": rows}
    if any(named.level_names):
        texts = np.array([*named.level_names[2], "", "peat"], object)
        codes = np.nan_to_num(rows[:, 2:], nan=3).astype(int)
        feed = dict(zip(named.input_names, [rows[:, :1], rows[:, 1:2], texts[codes]], strict=True))
    names = [each.name for each in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


def assert_agrees(named, rows=NEW_ROWS):
    found, model = answers(as_onnx(named), named, rows), named.model
    assert np.array_equal(found["predicted"], named.classes[model.predict(rows)])
    by_label = model.predict_proba(rows)[:, named.classes.argsort()]
    np.testing.assert_allclose(found["probabilities"], by_label, atol=1e-8)
    np.testing.assert_allclose(found["distance"], model.nearest(rows, 1).distances[:, 0], atol=1e-6)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("method", ["1nn", "rhc"])
def test_with_ties_gaps_and_new_levels(method, metric):
    assert_agrees(trained(method, metric=metric))


@pytest.mark.parametrize("metric", [Metric(), Metric("cosine", scale="none")])
def test_numeric_inputs_are_one_matrix_and_whole_labels_stay_whole(metric):
    table = mixed_table(60)._replace(levels=np.zeros(3, int), level_names=((), (), ()))
    table.inputs[0] = 0
    named = trained("rhc", metric=metric, table=table)
    assert_agrees(replace(named, classes=np.array([7, -1, 3])))


@pytest.mark.parametrize("shape", [(5, 2), (5,)])
def test_with_a_projection_and_a_class_that_has_no_prototype(shape):
    named, W = trained("rhc"), np.random.default_rng(0).normal(size=shape)
    X, y = named.model.X, named.model.y
    prototypes = PrototypeSet((X @ W if W.ndim == 2 else X * W)[y != 1], y[y != 1])
    assert_agrees(replace(named, model=replace(named.model, prototypes=prototypes, projection=W)))


@pytest.mark.parametrize("classes", [[0.5, 2.0, 1.0], [True, False, True]])
def test_labels_keep_their_type(classes):
    named = replace(trained("1nn"), classes=np.array(classes))
    assert answers(as_onnx(named), named, NEW_ROWS)["predicted"].dtype == named.classes.dtype


def test_marks_for_gaps_and_usual_spellings_are_read_as_predict_reads_them():
    named = replace(trained("1nn"), level_names=((), (), ("true", "false", "7")), missing=("-9",))
    texts = np.array([["True"], ["FALSE"], ["7.0"], ["?"], ["-9"]], object)
    feed = {"a": np.full((5, 1), -9.0), "b c": np.zeros((5, 1)), "soil": texts}
    session = onnxruntime.InferenceSession(as_onnx(named).SerializeToString())
    rows = np.array([[np.nan, 0, level] for level in (0, 1, 2, np.nan, np.nan)])
    expected = named.model.nearest(rows, 1).distances[:, 0]
    np.testing.assert_allclose(session.run(["distance"], feed)[0], expected)


def test_kept_rows_for_regression():
    named = trained("regenn", "regression-selection")
    assert named.model.k > 1
    found = answers(as_onnx(named), named, NEW_ROWS)
    np.testing.assert_allclose(found["predicted"], named.model.predict(NEW_ROWS), atol=1e-12)


def test_the_command_keeps_names_apart_and_overwrites_nothing(tmp_path):
    named = replace(trained("rhc"), input_names=("distance", "größe 1", "predicted"))
    save_model(named, tmp_path / "model.npz")
    command = ["convert", str(tmp_path / "model.npz"), "-o", str(tmp_path / "model.onnx")]
    main(command)
    converted = onnx.load(tmp_path / "model.onnx")
    found = answers(converted, named, NEW_ROWS[:1])
    assert list(found) == ["predicted_", "probabilities", "distance_"]
    assert json.loads(converted.metadata_props[1].value) == ["=ash", "oak", "élm"]
    with pytest.raises(SystemExit, match="exists already"):
        main(command)


def test_a_model_without_prototypes_is_refused(tmp_path):
    save_model(trained("mean", "multi-target"), tmp_path / "model.npz")
    with pytest.raises(SystemExit, match="only a model of prototypes"):
        main(["convert", str(tmp_path / "model.npz"), "-o", str(tmp_path / "model.onnx")])
    assert not (tmp_path / "model.onnx").exists()
