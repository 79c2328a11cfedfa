"""Methods that make their own rows: stored, scored, exported, checked, and as estimators."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestCentroid

import knnbench
from direct import command, fits_run
from knnbench.cli import main
from knnbench.data.splits import fold_rows
from one_fold import CLASSIC, make_table, trial
from scratch import Folder, selection

MEANS = """
import numpy as np
from knnbench.toolkit import Prototypes
def select(train, rng):
    classes = np.unique(train.y)
    return Prototypes([train.X[train.y == each].mean(axis=0) for each in classes], classes)
"""
MOVES = "def select(train, rng):\n    train.X[0] += 1\n    return [0]\n"


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("prototypes") / "study")
    frame = pd.read_csv(folder.data).assign(id=range(90), fixed=4.5)
    frame.insert(1, "colour", np.where((frame.a > 0) ^ (frame.id % 9 == 0), "red", "blue"))
    frame.assign(b=frame.b * 100 + 1000).to_csv(folder.data, index=False)
    (folder.path / "means.py").write_text(MEANS)
    (folder.path / "moves.py").write_text(MOVES)
    own = folder.own | {"name": "own", "ignore": ["id"]}
    datasets = [own, own | {"name": "cut", "split": {"kind": "stratified", "strata": 4}}]
    datasets += [own | {"name": "angles", "distance": "cosine", "scale": "standard"}]
    classifiers = ["1nn", "sklearn.svm.SVC"]
    study = selection(datasets, ["means.py", "moves.py"], classifiers=classifiers, folds_per_job=2)
    fits_run(folder, study, report=True)
    return folder


def test_class_means_score_as_the_nearest_centroid_does(finished, monkeypatch):
    monkeypatch.chdir(finished.path)
    rows = finished.folds().query("dataset == 'own' and method == 'means'").itertuples()
    for fold, row in zip(knnbench.folds("mine", "own", "means"), rows, strict=True):
        model = NearestCentroid().fit(fold.X_train, fold.y_train)
        np.testing.assert_allclose(fold.X_prototypes, model.centroids_)
        assert row.test_accuracy == pytest.approx(100 * model.score(fold.X_test, fold.y_test))
        assert row.train_accuracy == pytest.approx(100 * model.score(fold.X_train, fold.y_train))
        assert (row.reduction, row.selected_rows) == (pytest.approx(100 * 43 / 45), None)
        assert fold.prototype_rows is None
    for fold in knnbench.folds("mine", "angles", "means"):
        np.testing.assert_allclose(np.linalg.norm(fold.X_prototypes, axis=1), 1)


@pytest.mark.parametrize(("dataset", "count"), [("own", 2), ("cut", 4)])
def test_they_are_exported_in_the_datas_own_units(finished, monkeypatch, tmp_path, dataset, count):
    monkeypatch.chdir(finished.path)
    command(
        finished, "export", "mine", dataset, "means", "--fold", "1", "-o", str(tmp_path / "p.csv")
    )
    exported, data = pd.read_csv(tmp_path / "p.csv"), pd.read_csv(finished.data)
    assert list(exported) == ["a", "colour", "b", "c", "kind", "fixed"]
    assert len(exported) == count
    assert set(zip(exported.kind, exported.colour, strict=True)) == {
        ("up", "red"),
        ("down", "blue"),
    }
    train = data.iloc[list(knnbench.folds("mine", dataset, "means"))[1].train_rows]
    means = [frame.groupby("kind")[["a", "b", "c", "fixed"]].mean() for frame in (exported, train)]
    # The strata's means weigh their rows a little differently.
    np.testing.assert_allclose(*means, atol=0.05 * (count > 2), rtol=0.005 if count > 2 else 1e-9)


def test_writing_into_x_is_pointed_out(finished, capfd):
    command(finished, "status")
    for text in (capfd.readouterr().out, finished.report()):
        assert text.count("wrote into `train.X`") == 1
        assert "moves wrote into `train.X`" in text
    with pytest.warns(UserWarning, match="return `knnbench.toolkit.Prototypes"):
        knnbench.estimator(str(finished.path / "moves.py")).fit([[0], [1]], [0, 1])
    with pytest.raises(SystemExit):
        main(["check", str(finished.path / "moves.py")])
    assert "to move rows return `toolkit.Prototypes`" in capfd.readouterr().out


def test_cluster_centroids_works_as_it_is():
    each = trial(make_table(), CLASSIC, "imblearn.under_sampling.ClusterCentroids")
    row, train = each.fold(0), fold_rows(each.parts, CLASSIC, 0, 0)[0]
    rarest = np.bincount(each.table.targets[train]).min()
    assert np.bincount(row["prototypes"]["y"]).tolist() == [rarest] * 3
    assert row["reduction"] == pytest.approx(100 - 100 * 3 * rarest / len(train))


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("Prototypes(train.X[:1] + 1, train.y[:1])", "one row: ok"),
        ("Prototypes(train.X[:1, :0], train.y[:1])", "must have the 3 columns of `train.X`"),
        ("Prototypes(train.X[:2], train.y[:1])", "a class each"),
        ("Prototypes(train.X[:0], train.y[:0])", "at least one prototype"),
        ("Prototypes(train.X[:1] * np.nan, train.y[:1])", "finite numbers"),
        ("Prototypes(train.X[:1], [7])", "one of `train.y`, not 7"),
        ("Prototypes(train.X[:1] + np.random.rand(), train.y[:1])", "one seed gives different"),
        ("train.X[:2]", "new rows go in `toolkit.Prototypes(X, y)`"),
    ],
)
def test_check(result, message, tmp_path, capsys):
    head = MEANS.partition("    classes")[0]
    (tmp_path / "mine.py").write_text(f"{head}    return {result}\n")
    if message.endswith("ok"):
        main(["check", str(tmp_path / "mine.py")])
    else:
        with pytest.raises(SystemExit, match="failed"):
            main(["check", str(tmp_path / "mine.py")])
    assert message in capsys.readouterr().out


def test_fit_resample_returns_them_in_the_types_that_came(finished):
    X = pd.DataFrame({"a": [1.5, 2.5, 10, 20], "b": [3, 3, 3, 3], "c": [0, -4, 8, 9]})
    y = pd.Series(["z", "z", "a", "a"], name="kind", dtype="category")
    model = knnbench.estimator(str(finished.path / "means.py"))
    made, labels = model.fit_resample(X, y)
    pd.testing.assert_frame_equal(made, X.groupby(y).mean().reset_index(drop=True))
    pd.testing.assert_series_equal(labels, pd.Series(["a", "z"], name="kind", dtype="category"))
    assert not hasattr(model, "sample_indices_")
    assert model.fit_resample([[0], [2], [5]], ["x", "x", "y"]) == ([[1], [5]], ["x", "y"])
