"""Saving, loading and pickling `NeighbourClassifier` and `NeighbourRegressor`."""

import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from knnbench import NeighbourClassifier, load
from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.estimators import raw_data
from test_neighbour_estimators import FRAME, LABELS, NEW, X, Y, classifier, regressor


@pytest.mark.parametrize(
    "model",
    [
        classifier("swap", {"size": np.int64(8)}, distance="cosine", class_weight={"ill": 2}),
        regressor(scale="standard"),
    ],
    ids=["classifier", "regressor"],
)
def test_a_saved_model_predicts_alike_in_python_and_in_the_shell(model, tmp_path):
    y = LABELS if isinstance(model, NeighbourClassifier) else FRAME.marker.rename("dose")
    expected = model.fit(FRAME, y).predict(NEW)
    model.save(path := str(tmp_path / "model.npz"))
    joblib.dump(model, tmp_path / "model.joblib")
    for copy in (load(path), joblib.load(tmp_path / "model.joblib", mmap_mode="r")):
        assert (type(copy), copy.get_params()) == (type(model), model.get_params())
        np.testing.assert_array_equal(copy.predict(NEW), expected)
    np.testing.assert_array_equal(clone(load(path)).fit(FRAME, y).predict(NEW), expected)

    NEW.to_csv(tmp_path / "new.csv", index=False)
    main(["predict", path, str(tmp_path / "new.csv"), "-o", str(tmp_path / "out.csv")])
    assert list(pd.read_csv(tmp_path / "out.csv").predicted) == pytest.approx(list(expected))


@pytest.mark.parametrize(
    ("labels", "suffix", "classes"),
    [
        ([10, 2], "csv", [2, 10]),
        ([1.0, 0.0], "csv", [0.0, 1.0]),
        (["1.50", "0.5"], "csv", [0.5, 1.5]),
        (["+1", "-1"], "csv", [-1, 1]),
        (["TRUE", "FALSE"], "csv", [False, True]),
        (["010", "007"], "csv", ["007", "010"]),
        ([True, False], "parquet", [False, True]),
        (["2", "10"], "parquet", ["10", "2"]),
        (["2", "10"], "npz", ["10", "2"]),
    ],
)
def test_the_labels_of_a_data_file_keep_their_type_and_spelling(labels, suffix, classes, tmp_path):
    data, path, out = (str(tmp_path / name) for name in (f"data.{suffix}", "m.npz", "out.csv"))
    frame = pd.DataFrame({"c1": range(20), "y": np.repeat(labels, 10)})
    if suffix == "npz":
        np.savez(data, X=frame[["c1"]], y=np.repeat(labels, 10))
    else:
        getattr(frame, f"to_{suffix}")(data, index=False)
    flags = ["--method", "1nn", "--distance", "manhattan", "--no-estimate"]
    main(["fit", data, "--target", "y", "-o", path, *flags])
    model = load(path)
    assert (model.method, model.distance) == ("1nn", "manhattan")
    assert repr(model.classes_.tolist()) == repr(classes)
    assert model.predict(frame).tolist() == [classes[1]] * 10 + [classes[0]] * 10

    main(["predict", path, data, "-o", out, "--probabilities"])
    written = pd.read_csv(out, dtype=str)
    assert written.predicted.tolist() == written.y.tolist()
    probabilities = written.filter(like="probability_").astype(float)
    assert probabilities.idxmax(axis=1).tolist() == list("probability_" + written.y)
    np.testing.assert_allclose(probabilities, model.predict_proba(frame))


def test_a_file_neither_reveals_nor_imports_a_users_method(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (own := tmp_path / "first_rows.py").write_text("def select(train, rng):\n    return range(9)\n")
    classifier(own).fit(X, Y).save("model.npz")
    assert tmp_path.name.encode() not in np.load("model.npz")["description"].item()
    monkeypatch.setattr(raw_data, "find_method", None)
    assert pickle.loads(pickle.dumps(load("model.npz"))).method == "first_rows.py"


def test_a_model_of_a_file_without_names_takes_columns_by_position(tmp_path):
    pd.DataFrame(X).assign(y=Y).to_csv(data := tmp_path / "data.csv", index=False, header=False)
    flags = ["--method", "1nn", "--no-header", "--target", "c4", "--no-estimate"]
    main(["reduce", str(data), "-o", str(tmp_path / "kept.csv"), *flags])
    model = load(tmp_path / "kept.model.npz")
    assert model.score(X, Y) == model.score(pd.DataFrame(X), Y) == 1
    with pytest.raises(InputError, match="'c1', which is missing"):
        model.predict(pd.DataFrame(X, columns=["c2", "c3", "other"]))


def test_a_model_of_a_users_class_is_unpickled_in_another_process(tmp_path):
    (tmp_path / "own.py").write_text(
        "class Constant:\n"
        "    def predict(self, X):\n"
        "        return [7.0] * len(X)\n"
        "def fit(train, rng):\n"
        "    return Constant()\n"
    )
    model = regressor(tmp_path / "own.py").fit(X, Y)
    with pytest.raises(InputError, match="cannot be saved"):
        model.save(tmp_path / "model.npz")
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).predict([[0, 0, 0]]))"
    printed = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(model))
    assert printed.strip() == b"[7.]"
