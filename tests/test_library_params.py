"""The parameters of a library's class: those that name a class, and `n_jobs`."""

import json
import math
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from imblearn.under_sampling import EditedNearestNeighbours, RandomUnderSampler
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

import knnbench
from direct import fits_run, forked
from knnbench.commands.project import load_project
from knnbench.core.errors import InputError
from knnbench.methods.class_labels import ClassLabels
from knnbench.methods.classification.common.library import fit_classifier
from knnbench.plan.batching import on_cluster, on_cores
from knnbench.run.queries import predictions
from knnbench.tasks.common.timing import Stopwatch
from scratch import selection

RNG = np.random.default_rng(0)
Y = np.arange(120) % 3
X = RNG.normal(size=(120, 2)) + Y[:, None]


@pytest.mark.parametrize(("rare", "common"), [(1, 0), (10, 2), ("yes", "no"), ("ill", "fit")])
def test_a_study_gives_what_the_library_gives_on_the_files_own_labels(
    folder, monkeypatch, rare, common
):
    labels = np.where(Y == 0, rare, common)  # the rare class comes first, and sorts last
    pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": labels}).to_csv(folder.path / "d.csv")
    (folder.path / "mine.yaml").write_text(f"""
        studies:
          mine:
            task: selection
            datasets: [{{name: d, path: d.csv, target: y}}]
            methods:
              - name: imblearn.under_sampling.EditedNearestNeighbours
                params: {{sampling_strategy: [{common}]}}
              - name: imblearn.under_sampling.RandomUnderSampler
                grid: {{sampling_strategy: [{{{common}: 7}}]}}
            classifiers:
              - name: sklearn.linear_model.LogisticRegression
                params: {{class_weight: {{{rare}: 20}}}}
            split: {{folds: 2}}
    """)
    fits_run(folder)
    monkeypatch.chdir(folder.path)
    predicted = predictions("mine")
    for fold in knnbench.folds("mine"):
        own = labels[fold.prototype_rows]
        if fold.method.startswith("Random"):
            assert [sum(own == rare), sum(own == common)] == [20, 7]
        else:
            sampler = EditedNearestNeighbours(sampling_strategy=[common])
            sampler.fit_resample(fold.X_train, labels[fold.train_rows])
            assert set(fold.prototype_rows) == set(fold.train_rows[sampler.sample_indices_])
        model = LogisticRegression(class_weight={rare: 20}).fit(fold.X_prototypes, own)
        ours = predicted[(predicted.method == fold.method) & (predicted.fold == fold.fold)]
        assert list(ours.predicted) == list(map(str, model.predict(fold.X_test)))


class Favouring(ClassifierMixin, BaseEstimator):
    def __init__(self, favourite=None):
        self.favourite = favourite

    def fit(self, X, y):
        assert self.favourite in y
        return self

    def predict(self, X):
        return np.full(len(X), self.favourite)


@pytest.mark.parametrize(
    ("estimator_class", "params"),
    [
        (GaussianNB, {"priors": [0.9, 0.09, 0.01]}),
        (DummyClassifier, {"strategy": "constant", "constant": 10}),
        (Favouring, {"favourite": 2}),
    ],
)
def test_other_ways_to_name_a_class(estimator_class, params):
    labels = np.array([10, 2, 1])
    ours = fit_classifier(estimator_class, params, X, Y, ["10", "2", "1"], RNG)
    theirs = estimator_class(**params).fit(X, labels[Y])
    assert np.array_equal(labels[ours.predict(X)], theirs.predict(X))
    if hasattr(theirs, "predict_proba"):
        assert np.array_equal(ours.predict_proba(X), theirs.predict_proba(X)[:, ::-1])


def test_without_such_a_parameter_the_names_of_classes_change_nothing():
    params = {"sampling_strategy": "majority", "random_state": 1}
    assert list(ClassLabels(["3", "1"], RandomUnderSampler, params).labels) == [0, 1]


def test_a_class_that_the_rows_lack_is_left_out_and_one_that_the_data_lacks_is_refused():
    classes = ClassLabels(list("abc"), LogisticRegression, {"class_weight": {"a": 2, "c": 3}})
    assert classes.params_for(np.array([0, 1])) == {"class_weight": {"a": 2}}
    with pytest.raises(InputError, match=r"class_weight names the class 0.* a, b, c"):
        ClassLabels(list("abc"), LogisticRegression, {"class_weight": {"0": 2}}).params_for(Y)


@pytest.mark.parametrize("estimator_class", [LogisticRegression, SVC, RandomForestClassifier])
def test_a_number_beside_text_labels_gets_its_weight(estimator_class):
    def predicted(name):
        params = {"class_weight": {name: 30}, "random_state": 0}
        return fit_classifier(estimator_class, params, X, Y, [name, "rest", "z"], RNG).predict(-X)

    np.testing.assert_array_equal(predicted("3"), predicted("a"))


def test_truth_values_are_matched_in_any_spelling_unless_two_classes_fit():
    params = {"class_weight": {"true": 2}}
    classes = ClassLabels(["False", "True"], LogisticRegression, params)
    assert classes.params_for(Y % 2) == {"class_weight": {"True": 2}}
    classes = ClassLabels(["no", "off"], EditedNearestNeighbours, {"sampling_strategy": [False]})
    with pytest.raises(InputError, match="names the class False"):
        classes.params_for(Y % 2)


def test_priors_follow_the_numeric_order_and_the_classes_that_are_present():
    def predicted(y):
        params, names = {"priors": [0.2, 0.3, 0.5]}, ["10.5", "2.5", "3.5"]
        return fit_classifier(GaussianNB, params, X, y, names, RNG).predict_proba(X)

    theirs = GaussianNB(priors=[0.5, 0.2, 0.3]).fit(X, Y)
    np.testing.assert_allclose(predicted(Y), theirs.predict_proba(X))
    theirs = GaussianNB(priors=[5 / 7, 2 / 7]).fit(X, Y % 2)
    np.testing.assert_allclose(predicted(Y % 2)[:, :2], theirs.predict_proba(X))


def test_a_count_that_equals_a_label_names_no_class_but_a_positive_weight_does():
    counts = {"n_jobs": -1, "max_depth": 1, "random_state": 1}
    assert list(ClassLabels(["1", "-1"], Favouring, counts).labels) == [0, 1]
    assert list(ClassLabels(["1", "0"], Favouring, {"scale_pos_weight": 20}).labels) == [1, 0]


def test_keys_of_mixed_types_are_planned_and_the_stored_config_names_the_same_grid(
    folder, monkeypatch
):
    def planned(settings):
        folder.command({"mine": settings})
        return load_project([Path("mine.yaml")]).study("mine")

    monkeypatch.chdir(folder.path)
    grid = {"sampling_strategy": [{1: 7, "other": 9}]}
    sampler = {"name": "imblearn.under_sampling.RandomUnderSampler", "grid": grid}
    study = planned(selection(["iris-sklearn"], [sampler]))
    assert study.fingerprint
    stored = json.loads(json.dumps(study.description))["config"]
    assert planned(stored).variants[0].name == study.variants[0].name


def _spend(seconds):
    start = time.process_time()
    while time.process_time() < start + seconds:
        pass


def _seconds_of_workers():
    with joblib.Parallel(2, backend="multiprocessing") as workers:
        with Stopwatch() as watch:
            workers(joblib.delayed(_spend)(0.2) for _ in range(2))
        return watch.seconds


def test_workers_that_outlive_a_fit_are_charged(folder):
    assert forked(folder, _seconds_of_workers) > 0.35  # they spend 0.4 CPU seconds on any machine


def test_a_job_declares_the_threads_that_it_uses(folder, monkeypatch):
    tomek, forest = "imblearn.under_sampling.TomekLinks", "sklearn.ensemble.RandomForestClassifier"
    methods = [
        {"name": tomek, "params": {"n_jobs": -1}},
        {"name": "tuned", "method": tomek, "tune": {"n_jobs": [1, 5]}},
        {"name": "enn", "tune": {"k": [1, 3]}},
        "cnn",
    ]
    classifiers = [{"name": forest, "params": {"n_jobs": 3}}]
    folder.command({"mine": selection(["iris-sklearn"], methods, classifiers=classifiers)})
    monkeypatch.chdir(folder.path)
    project = load_project([Path("mine.yaml")])
    study = project.study("mine")
    assert [run.threads for run in study.runs] == [math.inf, 5, 3, 1]
    assert {project.threads(batch) for batch in study.batches} == {3}
    for capacity, threads in [(on_cores(16), 16), (on_cluster(200), 1)]:
        monkeypatch.setattr(project, "_capacity", capacity)
        assert project.threads(study.runs[0]) == threads
