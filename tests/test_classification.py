"""One classification study with every kind of method, checked against the libraries themselves."""

import sys
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import yaml
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.svm import SVC

import knnbench
from direct import command, fits_run
from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.engine.project import Project
from knnbench.engine.prune import unused_paths
from knnbench.report.decision_regions.captions import caption_of
from knnbench.report.decision_regions.scene import Choice, cell_centres, scene_of
from knnbench.report.full_study import FullStudy
from knnbench.run.queries import predictions
from knnbench.store.results import load_study
from scratch import HOME, Folder, selection
from test_docs import blocks
from test_planning import DEFAULTS

FISHER, CHECK = (text for _, text in blocks("classification.md", "python"))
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
# Class 0 is predicted for every row, so only graded scores can tell the two settings apart.
FAR = """
from knnbench.toolkit import Prototypes
def select(train, rng, is_informed=False):
    first, second = (train.X[train.y == each].mean(axis=0) for each in (0, 1))
    away = (second - first) * (1 if is_informed else -1)
    return Prototypes([first - 100 * away, first + 200 * away], [0, 1])
"""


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


def test_the_manuals_config_is_this_study_and_its_check_holds(within):
    (_, config), *_ = blocks("classification.md", "yaml")
    study = yaml.safe_load(config)["studies"]["mine"]
    planned = Project(DEFAULTS | {"studies": {"mine": study}, "groups": {}, "run": []}, HOME)
    ours = [each["method"] for each in load_study("mine").study["methods"]]
    assert [variant.method for variant in planned.study("mine").variants] == ours
    exec(CHECK, names := {})
    stored = within.folds().query("method == 'smote-svm'").test_accuracy
    assert names["accuracies"] == pytest.approx(list(stored))


def test_a_method_with_a_projection_is_scored_in_its_own_space(within):
    rows = within.folds().query("method == 'fisher'").itertuples()
    for fold, row in zip(knnbench.folds("mine", method="fisher"), rows, strict=True):
        model = KNeighborsClassifier(1).fit(fold.X_prototypes, fold.y_prototypes)
        expected = model.score(fold.X_test @ fold.projection, fold.y_test)
        assert row.test_accuracy == pytest.approx(100 * expected)
        assert 0 < row.model_bytes - fold.projection.nbytes - fold.X_prototypes.nbytes < 300


def test_prototypes_rank_the_rows_by_their_distances_to_the_classes(within):
    rows = within.folds().query("method == 'fisher'").itertuples()
    for fold, row in zip(knnbench.folds("mine", method="fisher"), rows, strict=True):
        distances = cdist(fold.X_test @ fold.projection, fold.X_prototypes)  # one for each class
        ranked = [fold.output_names.index("sick")] if row.dataset == "two" else range(3)
        ratios = (np.delete(distances, n, 1).min(axis=1) / distances[:, n] for n in ranked)
        expected = map(metrics.average_precision_score, (fold.y_test == n for n in ranked), ratios)
        assert row.average_precision == pytest.approx(100 * np.mean(list(expected)))


def test_log_loss_ranks_the_methods_that_have_probabilities(within):
    results = load_study("mine")
    full = FullStudy(replace(results, study=results.study | {"measures": ["log_loss"]}))
    assert full.unranked == ["SVC", "smote-svm", "swap-lvq", "fisher"]
    assert full.summary().compare(full.leading).scores.shape == (2, len(METHODS) - 4)
    row = pd.read_csv(next(within.path.glob("results/mine/**/measures.csv"))).iloc[3]
    assert (row["Measure"], row["Data sets"]) == ("Log loss", 2)
    assert (float(row["forest"]) > 0, row["SVC"]) == (True, "undefined")
    assert "SVC gives no probabilities" in within.report()
    assert "knn gives no probabilities" not in within.report()


def test_projected_prototypes_are_exported_with_their_model(within, tmp_path):
    command(within, "export", "mine", "three", "fisher", "-o", str(tmp_path / "p.csv"))
    exported, fold = (
        pd.read_csv(tmp_path / "p.csv"),
        next(knnbench.folds("mine", "three", "fisher")),
    )
    np.testing.assert_allclose(exported[["component_1", "component_2"]], fold.X_prototypes)
    assert list(exported.y) == [fold.output_names[label] for label in fold.y_prototypes]
    rows = pd.read_csv("data/three.csv").iloc[fold.test_rows, :3]
    predicted = predictions("mine", "three", "fisher").query("fold == 0").predicted
    assert list(knnbench.load(tmp_path / "p.model.npz").predict(rows)) == list(predicted)
    with pytest.raises(SystemExit, match="SVC is a classifier"):
        main(["export", "mine", "two", "SVC", "-o", "svc.csv", "--configfile", "mine.yaml"])


def test_a_plot_draws_the_methods_with_prototypes_and_honours_a_projection(within):
    study = load_study("mine").study
    scene = scene_of(study, Choice("two", regions=False))
    assert [panel.method for panel in scene.panels] == ["swap-lvq", "fisher"]
    assert "For fisher, distances are measured after" in caption_of(scene)
    scene, fold = scene_of(study, Choice("two", ["fisher"])), next(knnbench.folds("mine", "two"))
    (panel,), fisher = scene.panels, next(knnbench.folds("mine", "two", "fisher"))
    cells = cell_centres(scene.limits, len(panel.regions)).reshape(-1, 2)[::97]
    X = scene.fold.preprocessor.transform_to_matrix(scene.plane.inputs_at(cells))
    nearest = KNeighborsClassifier(1).fit(fisher.X_prototypes, fisher.y_prototypes)
    assert list(panel.regions.ravel()[::97]) == list(nearest.predict(X @ fisher.projection))
    # Class means are their own least-squares estimates, since Fisher's projection is sufficient.
    means = [fold.X_train[fold.y_train == each].mean(axis=0) for each in panel.prototypes.labels]
    places = scene.plane.place_prototypes(means)
    np.testing.assert_allclose(panel.prototypes.places, places, atol=1e-3)
    with pytest.raises(InputError, match="knn has no prototypes"):
        scene_of(study, Choice("two", ["knn"]))


def test_the_other_commands_take_such_a_study(within, tmp_path, monkeypatch, capfd):
    main(["compare", "results/mine/folds.parquet", "--score", "model_bytes"])
    assert "lower is better" in capfd.readouterr().out.lower()
    assert unused_paths([]) == ([], [])
    command(within, "status")
    assert "of 28 folds, 28 done" in capfd.readouterr().out
    monkeypatch.chdir(tmp_path)
    main(["merge", str(within.path)])
    assert "Added 28 fits and 8 scores" in capfd.readouterr().out


@pytest.mark.parametrize("tasks", list(permutations(["selection", "classification"])))
def test_selectors_share_their_fits_with_a_selection_study(folder, tasks):
    methods = [
        {"name": "enn", "tune": {"k": [1, 3]}, "inner_folds": 2},
        {"name": "random", "size_of": "enn"},
        {"name": "edited-cnn", "steps": ["enn", "cnn"]},
    ]
    for task in tasks:
        study = selection([folder.own], methods, task=task, noise={"labels": [0.2]})
        ran = fits_run(folder, study, task)
        assert ran == ({"enn": 2, "random": 2, "edited-cnn": 2} if task == tasks[0] else {})
    shared = ["test_accuracy", "reduction", "seconds", "selected_rows", "corrupted_kept", "chosen"]
    pd.testing.assert_frame_equal(*(folder.folds(task)[shared] for task in tasks))


def test_a_selector_is_tuned_by_the_measure_that_the_study_reports(folder):
    tuned = {"method": "random", "tune": {"size": [40, 4]}, "inner_folds": 2}
    (folder.path / "far.py").write_text(FAR)
    methods = [
        tuned | {"name": "small", "tune_by": "model_bytes"},
        {"name": "far.py", "tune": {"is_informed": [False, True]}, "inner_folds": 2},
    ]
    fits_run(folder, classification([folder.own], methods, measures=["auc"]))
    chosen = folder.folds().groupby("method").chosen.unique().map(list).to_dict()
    assert chosen == {"small": ['{"size": 4}'], "far": ['{"is_informed": true}']}


def test_noise_grids_and_tuned_chains(folder):
    chain = {
        "name": "edited",
        "steps": ["enn", "knn"],
        "tune": {"enn__k": [1, 5], "knn__k": [1, 3]},
    }
    methods = [{"name": "knn", "grid": {"k": [1, 9]}}, chain, "1nn"]
    study = classification([folder.own], methods, noise={"labels": [0, 0.3]}, measures=["auc"])
    fits_run(folder, study, report=True)
    folds = folder.folds().set_index(["method", "noise"]).sort_index()
    assert list(folds.loc["knn (k=1)"].test_accuracy) == list(folds.loc["1nn"].test_accuracy)
    accuracy = folds.test_accuracy.groupby(["method", "noise"]).mean()
    assert accuracy["knn (k=1)", 0.3] < accuracy["knn (k=9)", 0.3] < accuracy["knn (k=9)", 0]
    assert folds.loc["edited"].chosen.str.contains("enn__k").all()
