"""A folder of results that format version 1 stored: it opens, is spared, and its fits are adopted.

Fits are adopted only by modules that are listed as giving that release's results. After an edit
that changes none, renew the list with `python tests/test_version1.py`. After one that does, run it
only once the methods that it affects are in `CHANGED`.
"""

import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knnbench
from direct import Plan, command, fits_run, forked
from knnbench.cli import main
from knnbench.commands.project import load_project
from knnbench.core.errors import InputError
from knnbench.core.fingerprint import name_of, sources
from knnbench.plan.adoption import earlier_folders
from knnbench.run.keys import fit_sources
from knnbench.store.fits import load_fits
from knnbench.store.results import load_results
from knnbench.store.version1.code import EQUIVALENT, line_of, released_key
from knnbench.tasks.common.lookup import find_method, find_task
from scratch import Folder, assert_same_results

STORED = Path(__file__).parent / "stored/v1"
CHANGED: set[str] = set()


def equivalent_lines():
    study = load_results(STORED / "project/results/every/folds.parquet").study
    names = {each["method"] for each in study["methods"]} - CHANGED
    methods = map(find_method, [*names, "imblearn.under_sampling.TomekLinks"])
    found = [each for m in methods for each in fit_sources(m, name_of(find_task(m.task).fit))]
    return sorted(set(map(line_of, [*found, *sources("knnbench.toolkit")])))


@pytest.fixture
def old(tmp_path):
    folder = Folder(tmp_path / "old")
    shutil.copytree(STORED / "project", folder.path, dirs_exist_ok=True)
    return folder


def assert_as_in_version_1(folder, study):
    released = pd.read_parquet(STORED / f"project/results/{study}/folds.parquet")
    assert list(folder.folds(study))[: released.shape[1]] == list(released)
    ours, theirs = (t[~t.method.isin(CHANGED)] for t in (folder.folds(study), released))
    assert_same_results(ours[list(released)], theirs)


def originals(folder):
    """The content that the fixture's cached files have now, or False for one that is gone."""
    files = filter(Path.is_file, STORED.glob("project/results/_cache/**/*"))
    copies = (folder.path / file.relative_to(STORED / "project") for file in files)
    return {path: path.exists() and path.read_bytes() for path in copies}


def test_the_list_of_equivalent_modules_is_current():
    assert EQUIVALENT.read_text().splitlines() == equivalent_lines()


@pytest.mark.parametrize("study", ["every", "mine", "numbers"])
def test_the_present_code_gives_the_same_numbers(old, study):
    shutil.rmtree(old.path / "results")
    assert fits_run(old, name=study)
    assert_as_in_version_1(old, study)


def test_every_file_opens_whole():
    files = list(STORED.glob("project/results/_cache/**/*.json"))
    assert len(files) > 40
    for path in files:
        raw = json.loads(path.read_bytes())
        del raw["sha256"]
        assert json.dumps(load_fits(path)) == json.dumps(raw)


def test_fits_are_adopted_with_their_seconds_and_the_rest_is_said_once(old, capfd):
    before = originals(old)
    assert fits_run(old, name="every").keys() == CHANGED
    released = pd.read_parquet(STORED / "project/results/every/folds.parquet")
    assert old.folds("every").seconds.tolist() == released.seconds.tolist()
    assert "cannot be adopted" not in capfd.readouterr().err

    assert fits_run(old) == {"indirect": 4 + 2}
    assert "computed again: indirect (it loads code or files" in capfd.readouterr().err
    assert fits_run(old, name="numbers") == {"mean": 2, "ibkmtrcvw": 2}
    assert "mean, ibkmtrcvw (they hold no predictions)" in capfd.readouterr().err
    for study in ("every", "mine", "numbers"):
        assert not fits_run(old, name=study)
        assert_as_in_version_1(old, study)
    assert "cannot be adopted" not in capfd.readouterr().err
    assert originals(old) == before


def test_no_fit_is_adopted_by_other_code_or_for_other_rows(old, edit):
    method = old.path / "edited.py"
    method.write_text(method.read_text().replace("[:5, 0]", "[:6, 0]"))
    edit("methods/selection/rmhc.py", "def select", "CHANGED = True\ndef select")
    assert Plan(old).fit().keys() == {"edited", "indirect", "rmhc"}
    data = old.path / "data.csv"
    data.write_text(data.read_text().replace("red", "blue", 1))
    assert Plan(old).fit()["RandomUnderSampler"] == 6


@pytest.mark.parametrize(
    ("line", "is_covered"),
    [
        ("estimator = 1", True),
        ("from knnbench import toolkit", True),
        ("import numpy, os.path, sys", True),
        ("from sys import path", False),
        ("import sys; sys.path.append('lib')", False),
        ("import ctypes", False),
        ("import site", False),
        ("def late(): import found_elsewhere", False),
        ("import knnbench; make = knnbench.estimator", False),
    ],
)
def test_which_methods_the_keys_of_version_1_covered(tmp_path, monkeypatch, line, is_covered):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(f"{line}\ndef select(train, rng): return [0]")
    assert released_key(find_method(str(tmp_path / "mine.py")))[1] == is_covered


def test_parameters_that_python_takes_for_equal_are_not_confused(old, monkeypatch):
    monkeypatch.chdir(old.path)
    run = load_project([Path("mine.yaml")]).study("mine").runs[1]
    assert run.variant.params == {"k": 3}
    assert earlier_folders(run)
    assert not earlier_folders(replace(run, variant=replace(run.variant, params={"k": 3.0})))


def test_forgotten_fits_are_not_adopted_again(old):
    command(old, "forget", "mine", "edited")
    assert Plan(old).fit().keys() == {"edited", "indirect"}
    before = originals(old)
    command(old, "forget", "numbers", "mean")  # which could never be adopted
    assert originals(old) == before


def test_prune_spares_it_unless_asked(old):
    before = originals(old)
    command(old, "prune", "--delete", "--older-formats")  # its tables still use all of it
    fits_run(old, name="every")
    for study in ("mine", "numbers"):
        shutil.rmtree(old.path / "results" / study)
    command(old, "prune", "--delete")
    assert originals(old) == before
    command(old, "prune", "--delete", "--older-formats")
    assert not any(content for name, content in originals(old).items() if name.suffix == ".json")
    assert not fits_run(old, name="every")


def test_its_tables_answer_questions_without_a_run_or_the_data(old, monkeypatch, capfd):
    monkeypatch.chdir(old.path)
    Path("data.csv").unlink()
    main(["predictions", "mine", "-o", "p.csv"])
    rows, keys = pd.read_csv("p.csv"), ["dataset", "method", "repeat", "fold"]
    accuracy = 100 * rows.truth.eq(rows.predicted).groupby([rows[key] for key in keys]).mean()
    np.testing.assert_allclose(accuracy, old.folds().set_index(keys).test_accuracy.sort_index())
    assert len(list(knnbench.folds("every"))) == 50
    with pytest.raises(InputError, match="format version 1, which has no predictions"):
        list(knnbench.folds("numbers"))
    forked(old, main, ["status", "mine", "--configfile", "mine.yaml"])
    assert "of 24 folds, 18 done, 6 pending" in capfd.readouterr().out


def test_its_pickles_and_imports_work():
    selector, model = pickle.loads((STORED / "estimators.pickle").read_bytes())
    assert len(selector.fit_resample([[0], [1], [2], [9]], [0, 0, 0, 1])[1]) == 3
    assert model.predict([[0.25]]) == pytest.approx([0.25])
    imports = """
from knnbench.study.results import load_results
from knnbench.errors import InputError
import knnbench.selection.common.problem as former
from knnbench.methods.selection.common import problem
assert former is problem and problem.__spec__.name == problem.__name__
"""
    subprocess.run([sys.executable, "-c", imports], check=True)


if __name__ == "__main__":
    EQUIVALENT.write_text("\n".join(equivalent_lines()) + "\n")
