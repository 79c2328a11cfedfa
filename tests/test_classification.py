"""One classification study with every kind of method, checked against the libraries themselves."""

import sys

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.svm import SVC

import knnbench
from direct import fits_run
from knnbench.run.queries import predictions
from scratch import Folder, selection

FISHER = """
import numpy as np
from knnbench.toolkit import Prototypes

def select(train, rng):
    classes = np.unique(train.y)
    means = np.array([train.X[train.y == each].mean(axis=0) for each in classes])
    residuals = train.X - means[np.searchsorted(classes, train.y)]
    W = np.linalg.pinv(residuals.T @ residuals) @ (means[1:] - means[0]).T
    return Prototypes(means @ W, classes, projection=W)
"""
SEED = {"random_state": 0}
NCA = "sklearn.neighbors.NeighborhoodComponentsAnalysis"
METHODS = [
    {
        "name": "forest",
        "method": "sklearn.ensemble.RandomForestClassifier",
        "params": SEED | {"n_estimators": 5},
    },
    "sklearn.svm.SVC",
    {"name": "knn", "tune": {"k": [1, 5, 15]}},
    {"name": "nca-knn", "steps": [{"name": NCA, "params": {"max_iter": 5}}, "knn"]},
    {
        "name": "smote-svm",
        "steps": [
            {"name": "imblearn.over_sampling.SMOTE", "params": SEED},
            "enn",
            "sklearn.svm.SVC",
        ],
    },
    "swap-lvq",
    "fisher.py",
]
MEASURES = ["gmean", "average_precision", "minority_f1", "log_loss", "model_bytes"]


def classification(datasets, methods, **settings):
    return selection(datasets, methods, task="classification", **settings)


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, rng = (
        Folder(tmp_path_factory.mktemp("classification") / "study"),
        np.random.default_rng(0),
    )
    (folder.path / "data").mkdir()
    for name, counts in {"two": [24, 96], "three": [50, 18, 40]}.items():
        y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
        frame = pd.DataFrame(
            rng.normal(size=(len(y), 3)) * [1, 5, 30] + y[:, None], columns=[*"abc"]
        )
        frame["y"] = np.array(["sick", "well", "other"])[y]
        frame.to_csv(folder.path / "data" / f"{name}.csv", index=False)
    (folder.path / "fisher.py").write_text(FISHER)
    study = classification([{"path": "data/*.csv", "target": "y"}], METHODS, measures=MEASURES)
    fits_run(folder, study, report=True)
    return folder


@pytest.fixture
def within(finished, monkeypatch):
    monkeypatch.chdir(finished.path)
    return finished


def test_one_config_ranks_them_all_with_sizes_and_times(finished):
    folds = finished.folds()
    assert len(folds) == 2 * len(METHODS) * 2
    assert folds.gmean.between(0, 100).all()
    assert (folds[["model_bytes", "predict_seconds", "seconds"]] > 0).all(axis=None)
    sizes = folds.groupby("method").model_bytes.mean()
    assert sizes["fisher"] < sizes["knn"] < sizes["forest"]
    assert all(text in finished.report() for text in ["G-mean", *folds.method.unique()])


@pytest.mark.filterwarnings("ignore:.*NeighborhoodComponentsAnalysis did not converge")
@pytest.mark.parametrize("method", ["forest", "SVC", "knn", "nca-knn", "smote-svm"])
def test_the_libraries_give_the_same_predictions_and_measures(within, method):
    rows = within.folds().query("method == @method and dataset == 'two'").itertuples()
    predicted = predictions("mine", "two", method).groupby("fold").predicted
    for fold, row in zip(knnbench.folds("mine", "two", method), rows, strict=True):
        nca = NeighborhoodComponentsAnalysis(max_iter=5)
        model = {
            "forest": RandomForestClassifier(5, **SEED),
            "SVC": SVC(),
            "knn": KNeighborsClassifier((fold.chosen or {}).get("k")),
            "nca-knn": make_pipeline(nca, KNeighborsClassifier()),
            "smote-svm": make_pipeline(SMOTE(**SEED), knnbench.estimator("enn"), SVC()),
        }[method].fit(fold.X_train, fold.y_train)
        y, y_pred, rare = fold.y_test, model.predict(fold.X_test), fold.output_names.index("sick")
        assert list(predicted.get_group(fold.fold)) == [fold.output_names[n] for n in y_pred]
        assert row.minority_f1 == pytest.approx(100 * metrics.f1_score(y, y_pred, pos_label=rare))
        if hasattr(model, "predict_proba"):
            scores = model.predict_proba(fold.X_test)[:, rare]
            assert row.log_loss == pytest.approx(metrics.log_loss(y == rare, scores))
        else:
            scores = model.decision_function(fold.X_test) * (1 if rare else -1)
            assert np.isnan(row.log_loss)
        expected = metrics.average_precision_score(y == rare, scores)
        assert row.average_precision == pytest.approx(100 * expected)


def test_a_method_with_a_projection_is_scored_in_its_own_space(within):
    rows = within.folds().query("method == 'fisher'").itertuples()
    for fold, row in zip(knnbench.folds("mine", method="fisher"), rows, strict=True):
        model = KNeighborsClassifier(1).fit(fold.X_prototypes, fold.y_prototypes)
        expected = model.score(fold.X_test @ fold.projection, fold.y_test)
        assert row.test_accuracy == pytest.approx(100 * expected)
        assert 0 < row.model_bytes - fold.projection.nbytes - fold.X_prototypes.nbytes < 300
