"""Studies of label sets, from a file to the report."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, hamming_loss
from sklearn.neighbors import KNeighborsClassifier

import knnbench
from direct import fits_run
from knnbench.cli import main
from knnbench.commands.direction import direction_of
from knnbench.core.errors import InputError
from knnbench.measures.multi_label import MEASURES
from knnbench.plan.published_measure import on_our_scale
from knnbench.run.queries import predictions
from knnbench.scores import Choices, read_score_table

LABELS = ["rock", "<pop>", "jazz"]
MINE = """
from sklearn.tree import DecisionTreeClassifier
from knnbench.toolkit import Prototypes

def classify(train, rng, depth=2):
    assert train.y.shape[1] == len(train.class_names)
    return DecisionTreeClassifier(max_depth=depth, random_state=0).fit(train.X, train.y)

def select(train, rng):
    return Prototypes(train.X[:9] + 0.01, train.y[:9] * [1, 1, 0])
"""


def study_of(task, methods, **more):
    datasets = [{"name": "songs", "path": "songs.csv", "target": LABELS}]
    return {"task": task, "datasets": datasets, "methods": methods, "split": {"folds": 2}, **more}


def with_songs(folder):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((80, 2)), columns=["tempo", "volume"])
    frame[LABELS] = (frame.to_numpy() @ [[1, 0, 1], [0, 1, 1]] > [0.5, 0.6, 1.4]).astype(int)
    frame.to_csv(folder.path / "songs.csv", index=False)
    (folder.path / "mine.py").write_text(MINE)
    return folder


def test_classifiers(folder, monkeypatch):
    tuned = {"name": "ml-knn", "tune": {"k": [39, 3]}, "inner_folds": 2}
    methods = ["brknn", tuned, "mine.py", "sklearn.naive_bayes.GaussianNB"]
    study = study_of("multi-label", methods, measures=["average_precision", "hamming_loss"])
    assert set(fits_run(with_songs(folder), study, report=True).values()) == {2}
    folds = folder.folds()
    assert folds[list(MEASURES)].notna().all(axis=None) and folds.hamming_loss.max() < 0.2
    assert set(folds.chosen.dropna()) == {'{"k": 3}'}
    report = folder.report()
    assert "a mean average precision of" in report and "F1 by label" in report
    assert "&lt;pop&gt;" in report and "<pop>" not in report

    monkeypatch.chdir(folder.path)
    rows = predictions("mine", method="brknn").query("fold == 0")
    assert rows.predicted.tolist() == (rows.score > 0.5).tolist()
    y, z = (rows.pivot(index="row", columns="target")[each] for each in ("truth", "predicted"))
    assert folds.macro_f1[0] == pytest.approx(f1_score(y, z, average="macro"))
    [exported] = (folder.path / "results/mine").rglob("coverage.csv")
    assert direction_of(read_score_table(exported, {}, Choices()), exported, None).lower_is_better


def test_reducers_under_several_classifiers(folder, monkeypatch):
    methods = ["1nn", "mine.py", {"name": "random", "size_of": "mine"}]
    many = {"name": "many", "method": "sklearn.neighbors.KNeighborsClassifier"}
    classifiers = ["1nn", "3nn", {"name": "brknn", "params": {"k": 3}}]
    classifiers += ["ml-knn", many | {"params": {"n_neighbors": 15}}]
    study = study_of("multi-label-selection", methods, classifiers=classifiers)
    fits_run(with_songs(folder), study, report=True)
    folds = folder.folds().set_index(["method", "fold"])
    assert folds.dropped_classes["mine", 0].tolist() == ["jazz"]
    assert folds.reduction["random"].tolist() == folds.reduction["mine"].tolist()
    assert "many could not be trained" in folder.report()

    monkeypatch.chdir(folder.path)
    scores = pd.read_parquet("results/mine/scores.parquet")
    scores = scores.pivot(index=["method", "fold"], columns="classifier", values="value")
    assert scores["3nn"].equals(scores["brknn"]) and scores["ml-knn"].notna().all()
    for fold in knnbench.folds("mine"):
        model = KNeighborsClassifier(1).fit(fold.X_prototypes, fold.y_prototypes)
        expected = hamming_loss(fold.y_test, model.predict(fold.X_test))
        assert folds.hamming_loss[fold.method, fold.fold] == pytest.approx(expected)


def test_reducers_in_strata(folder):
    split = {"kind": "stratified", "folds": 2, "strata": 4}
    fits_run(with_songs(folder), study_of("multi-label-selection", ["mine.py"], split=split))
    folds = folder.folds()
    assert (folds.train_rows * (1 - folds.reduction / 100)).round().tolist() == [18, 18]


@pytest.mark.parametrize(
    ("task", "more", "message"),
    [
        ("multi-label", {"methods": ["knn"]}, "its methods are: brknn"),
        ("multi-label", {"measures": ["accuracy"]}, "multi-label measure"),
        ("multi-label", {"noise": {"labels": [0.1]}}, "noise"),
        ("multi-label-selection", {"classifiers": ["mlknn"]}, "ml-knn"),
        ("multi-label-selection", {"classifiers": [{"name": "brknn", "params": {"k": 0}}]}, "k"),
    ],
)
def test_a_wrong_study_is_refused(folder, task, more, message):
    methods = ["1nn" if "selection" in task else "brknn"]
    with pytest.raises(InputError, match=message):
        fits_run(with_songs(folder), study_of(task, methods) | more)


def test_a_file_is_checked_for_the_task_that_is_named(tmp_path, capsys):
    (path := tmp_path / "mine.py").write_text(
        "def classify(train, rng):\n    return lambda X: train.y[[0] * len(X), :]"
    )
    main(["check", str(path), "--task", "multi-label"])
    assert "no row with a label: ok" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="as a classification method; for another task"):
        main(["check", str(path)])


def test_a_published_loss_below_one_per_cent_is_not_taken_for_a_fraction():
    scores, loss = pd.DataFrame({"good": [0.2, 0.9], "poor": [0.5, 2.0]}), MEASURES["hamming_loss"]
    with pytest.raises(InputError, match="'good' may hold fractions"):
        on_our_scale(scores, loss, None)
    pd.testing.assert_frame_equal(on_our_scale(scores, loss, "percent")[0], scores / 100)
