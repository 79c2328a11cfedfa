"""After each kind of change, exactly which fits run.

test_incremental.py has Snakemake's part, and test_fingerprint.py the rules for what counts as code.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from direct import Plan, command, fits_run
from knnbench.core import fingerprint, syntax
from knnbench.core.errors import InputError
from knnbench.run.fit import fits, method_of
from knnbench.run.keys import fit_sources, step_sources
from knnbench.store.results import load_results
from knnbench.tasks.common.fold import Partition
from one_fold import CLASSIC, STRATIFIED, make_table, partition
from scratch import assert_same_results, selection
from small_study import kept, study, write
from test_planning import plan


def test_a_further_question_runs_no_fit(folder):
    methods = ["1nn", "enn"]
    assert fits_run(folder, study(folder, methods)) == {"1nn": 2, "enn": 2}
    before = folder.folds()

    def scored(methods=methods, **settings):
        planned = Plan(folder, study(folder, methods, **settings))
        assert not planned.finish()
        return planned.scored

    assert scored(measures=["gmean", "auc"]) == {}
    assert scored(classifiers=["1nn", "sklearn.svm.SVC"]) == {"SVC": 2}
    assert_same_results(folder.folds(), before)
    assert scored(classifier_k=3) == {"3nn": 2}
    assert folder.folds().train_accuracy.tolist() != before.train_accuracy.tolist()
    assert scored(["1nn", {"name": "enn", "classifier_k": 5}]).keys() == {"1nn", "5nn"}


def test_a_new_method_has_only_its_own_fits_scored(folder):
    counting = """
from sklearn.dummy import DummyClassifier
class Counting(DummyClassifier):
    def fit(self, X, y):
        with open("trained", "a") as log:
            log.write("x")
        return super().fit(X, y)
"""
    write(folder, "counting.py", counting)
    for methods, trained in [(["1nn"], 2), (["1nn", "random"], 4), (["random"], 4)]:
        fits_run(folder, study(folder, methods, classifiers=["counting.Counting"]))
        assert len((folder.path / "trained").read_text()) == trained
    write(folder, "counting.py", counting + "EDITED = True\n")
    assert not fits_run(folder)
    assert len((folder.path / "trained").read_text()) == 6


def test_the_same_rows_in_another_file_run_no_fit(folder):
    fits_run(folder, study(folder, ["enn"]))
    before, frame = folder.folds(), pd.read_csv(folder.data)
    folder.data.write_bytes(b"\xef\xbb\xbf" + folder.data.read_bytes().replace(b"\n", b"\r\n"))
    assert not fits_run(folder)
    folder.data.rename(folder.path / "moved.csv")
    frame.replace({"up": "high"}).to_parquet(folder.path / "renamed.parquet")
    for name in ("moved.csv", "renamed.parquet"):
        assert not fits_run(folder, selection([folder.own | {"path": name}], ["enn"]))
        assert_same_results(folder.folds(), before)
    (data,) = load_results(folder.path / "results/mine/folds.parquet").study["datasets"]
    assert sorted(data["output_names"]) == ["down", "high"]

    frame.loc[3, "b"] += 0.01
    frame.to_csv(folder.data, index=False)
    assert fits_run(folder, study(folder, ["enn"])) == {"enn": 2}


def test_code_that_decides_no_fit_runs_none(folder, edit):
    fits_run(folder, selection([folder.own, "iris-sklearn"], ["enn"], folds_per_job=2))
    for file in (
        "data/tabulate.py",
        "data/column_warnings.py",
        "measures/classification.py",
        "models/voting.py",
        "methods/selection/common/costs.py",
        "store/fits.py",
        "tasks/multi_target.py",
    ):
        edit(file)
    edit("tasks/selection.py", "TASK")
    edit("tasks/selection.py", "model")
    edit("methods/selection/enn.py", "REFERENCES")
    edit("methods/selection/enn.py", "job_cost")
    assert not fits_run(folder)


def test_code_that_decides_a_fit_runs_those_that_it_affects(folder, edit):
    fits_run(folder, study(folder, ["1nn", "enn"]))
    for edited in [
        ("preprocessing/preprocessor.py",),
        ("methods/method.py",),
        ("run/fit.py",),
        ("tasks/selection.py", "fit"),
        ("data/splits.py",),
        ("data/table.py",),
    ]:
        edit(*edited)
        assert fits_run(folder) == {"1nn": 2, "enn": 2}, edited
    edit("methods/selection/common/editing.py")
    assert fits_run(folder) == {"enn": 2}


@pytest.mark.parametrize(
    ("method", "split"),
    [
        ("enn", CLASSIC),
        ("imblearn.under_sampling.TomekLinks", STRATIFIED),
        ("ibkmtrcv", CLASSIC),
        ("sklearn.linear_model.Ridge", CLASSIC),
        ({"name": "enn", "tune": {"k": [1, 3]}, "tune_by": "balance"}, CLASSIC),
        ({"name": "ibkmtr", "tune": {"k": [1, 3]}}, CLASSIC),
        ({"name": "knn", "tune": {"k": [1, 3]}, "tune_by": "minority_f1"}, CLASSIC),
        ({"name": "enn-rhc", "steps": ["imblearn.under_sampling.TomekLinks", "rhc"]}, CLASSIC),
        (
            {"name": "pca", "steps": ["sklearn.decomposition.PCA", "enn", "sklearn.svm.SVC"]},
            CLASSIC,
        ),
    ],
)
def test_no_code_that_a_fit_runs_lies_outside_its_key(method, split, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    regresses = method in ("ibkmtrcv", "sklearn.linear_model.Ridge") or "ibkmtr" in str(method)
    settings = {"task": "multi-target", "datasets": ["edm"]} if regresses else {}
    if isinstance(method, dict) and method["name"] in ("knn", "pca"):
        settings["task"] = "classification"
    if "balance" in str(method):
        settings["noise"] = {"labels": [0.1]}
    spec = json.loads(plan(methods=[method], **settings).runs[0].spec)
    table = make_table(np.sin if regresses else None)
    data, called = Partition(table, partition(table, split, 0), split, 0), set()
    sys.setprofile(lambda frame, *_: called.add(frame.f_code))
    try:
        list(fits(spec, data, range(1)))
    finally:
        sys.setprofile(None)

    hashed = set()
    of_steps = [source for step in spec["steps"] for source in step_sources(step)]
    for name, path, *_ in fit_sources(method_of(spec), spec["fit"]) + of_steps:
        tree = syntax.parse(path.read_bytes(), path)
        if ":" in name:
            syntax.keep_definition(tree, name.partition(":")[2])
        hashed |= {(path, getattr(node, "name", "<module>")) for node in [tree, *tree.body]}
    ran = {(Path(code.co_filename), code.co_qualname.partition(".")[0]) for code in called}
    ran = {(path, name) for path, name in ran if path.is_relative_to(fingerprint.PACKAGE)}
    assert (fingerprint.PACKAGE / "preprocessing/scaling.py", "fit_scaling") in ran
    assert {path.parent.name for path, _ in ran - hashed} <= {"core"}


def test_a_config_that_is_edited_while_a_job_waits_does_not_reach_it(folder):
    def reduced_by(share):
        return study(folder, [{"name": "random", "params": {"reduction": share}}])

    waiting = Plan(folder, reduced_by(0.8))
    edited = Plan(folder, reduced_by(0.6))
    assert (waiting.finish(), kept(folder, "random")) == ({"random": 2}, 9)
    assert (edited.finish(), kept(folder, "random")) == ({"random": 2}, 18)


def test_an_upgrade_runs_no_fit_and_a_mixed_study_says_so(folder, monkeypatch, capfd):
    fits_run(folder, study(folder, ["1nn"]))
    before = np.__version__
    monkeypatch.setattr(np, "__version__", "99.0.0")
    assert not fits_run(folder)
    command(folder, "status")
    assert "mixes" not in capfd.readouterr().out
    assert fits_run(folder, study(folder, ["1nn", "random"]), report=True) == {"random": 2}
    command(folder, "status")
    for text in (capfd.readouterr().out, folder.report()):
        assert f"This study mixes versions: numpy {before} and 99.0.0." in text


def test_fits_are_never_scored_on_another_split(folder, monkeypatch):
    fits_run(folder, study(folder, ["random"]))
    (parts,) = folder.path.glob("results/_cache/*/*/repeat0.npz")
    np.savez(parts, parts=np.arange(90) % 2)  # as a NumPy with other random streams could
    shutil.rmtree(next(parts.parent.glob("scored-*")))
    with pytest.raises(InputError, match="was made again and differs"):
        fits_run(folder)
