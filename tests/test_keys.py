"""After each kind of change, exactly which fits run. test_incremental.py has Snakemake's part."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from direct import Plan, fits_run, forked
from knnbench.cli import main
from knnbench.core import fingerprint, syntax
from knnbench.core.errors import InputError
from knnbench.data.splits import partition
from knnbench.run.fit import fits, method_of
from knnbench.run.keys import fit_sources
from knnbench.store.results import load_results
from knnbench.tasks.common.fold import Partition
from one_fold import CLASSIC, STRATIFIED, make_table
from scratch import Folder, assert_same_results, selection
from test_planning import plan

EVERY = "import numpy as np\ndef select(train, rng):\n    return np.arange(0, len(train.y), {})\n"


def study(folder, methods, **settings):
    return selection([folder.own], methods, folds_per_job=2, **settings)


def write(folder, name, text):
    (folder.path / name).parent.mkdir(parents=True, exist_ok=True)
    (folder.path / name).write_text(text)
    return name


def kept(folder, method):
    return len(folder.folds().query("method == @method").selected_rows.iloc[0])


def stored_fits(folder):
    return list(folder.path.glob("results/_cache/*/*/own-*/*.json"))


def command(folder, *arguments):
    forked(folder, main, [*arguments, "--configfile", "mine.yaml"])


@pytest.fixture
def edit(monkeypatch):
    """Makes a file of the package seem edited to every fingerprint."""
    edits, read = {}, Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: edits.get(path) or read(path))

    def replace(name, old, new):
        path = fingerprint.PACKAGE / name
        assert old.encode() in path.read_bytes()
        edits[path] = path.read_bytes().replace(old.encode(), new.encode())

    return replace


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
    write(folder, "lab.py", counting)
    for methods, trained in [(["1nn"], 2), (["1nn", "random"], 4), (["random"], 4)]:
        fits_run(folder, study(folder, methods, classifiers=["lab.Counting"]))
        assert len((folder.path / "trained").read_text()) == trained
    write(folder, "lab.py", counting + "EDITED = True\n")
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


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("data/tabulate.py", "it has no rows", "there are no rows in it"),
        ("data/suspicions.py", "Id-like inputs", "Inputs like ids"),
        ("methods/checking.py", "cannot score a first", "is too small for a first"),
        ("methods/selection/common/problem.py", "at least one row", "a row or more"),
        ("measures/classification.py", "def gmean(", "def new(fold): ...\ndef gmean("),
        ("tasks/selection.py", '"By class"', '"Classes"'),
        ("tasks/selection.py", "0.5 * reduction", "0.4 * reduction"),
        ("classifiers/knn.py", "np.int32", "np.int64"),
        ("methods/selection/enn.py", "wilson1972asymptotic", "tomek1976experiment"),
        ("methods/selection/enn.py", "passes(4)", "passes(5)"),
        ("methods/selection/common/costs.py", "1500", "1600"),
        ("store/fits.py", "a value has changed", "a value differs"),
    ],
)
def test_code_that_decides_no_fit_runs_none(folder, edit, file, old, new):
    fits_run(folder, selection([folder.own, "iris-sklearn"], ["enn"], folds_per_job=2))
    edit(file, old, new)
    assert not fits_run(folder)


@pytest.mark.parametrize(
    ("file", "old", "new", "rerun"),
    [
        ("tasks/common/fold.py", '== "manhattan"', '!= "manhattan"', {"1nn", "enn"}),
        ("methods/method.py", "**copy.deepcopy(arguments)", "", {"1nn", "enn"}),
        ("run/fit.py", 'bound(spec["params"])', "bound({})", {"1nn", "enn"}),
        ("run/fit.py", 'spec["distance"]', '"euclidean"', {"1nn", "enn"}),
        ("tasks/selection.py", "fold.rng(fold.stream)", "fold.rng(0)", {"1nn", "enn"}),
        ("data/splits.py", "rng.permutation(rows)", "np.arange(rows)", {"1nn", "enn"}),
        ("data/table.py", "stored[name] for", "-stored[name] for", {"1nn", "enn"}),
        ("methods/selection/common/editing.py", "def ", "X = 1\ndef ", {"enn"}),
        ("tasks/multi_target.py", "predicted.tolist()", "[]", set()),
    ],
)
def test_code_that_decides_a_fit_runs_those_that_it_affects(folder, edit, file, old, new, rerun):
    fits_run(folder, study(folder, ["1nn", "enn"]))
    edit(file, old, new)
    assert fits_run(folder) == dict.fromkeys(rerun, 2)


@pytest.mark.parametrize(
    ("method", "split"),
    [
        ("enn", CLASSIC),
        ("imblearn.under_sampling.TomekLinks", STRATIFIED),
        ("ibkmtrcv", CLASSIC),
        ("sklearn.linear_model.Ridge", CLASSIC),
    ],
)
def test_no_code_that_a_fit_runs_lies_outside_its_key(method, split, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    regresses = method in ("ibkmtrcv", "sklearn.linear_model.Ridge")
    settings = {"task": "multi-target", "datasets": ["edm"]} if regresses else {}
    spec = json.loads(plan(methods=[method], **settings).runs[0].spec)
    table = make_table(np.sin if regresses else None)
    data, called = Partition(table, partition(table, split, 0), split, 0), set()
    sys.setprofile(lambda frame, *_: called.add(frame.f_code))
    try:
        list(fits(spec, data, range(1)))
    finally:
        sys.setprofile(None)

    hashed = set()
    for name, path, *_ in fit_sources(method_of(spec), spec["fit"]):
        tree = syntax.parse(path.read_bytes(), path)
        if ":" in name:
            syntax.keep_definition(tree, name.partition(":")[2])
        hashed |= {(path, getattr(node, "name", "<module>")) for node in [tree, *tree.body]}
    ran = {(Path(code.co_filename), code.co_qualname.partition(".")[0]) for code in called}
    ran = {(path, name) for path, name in ran if path.is_relative_to(fingerprint.PACKAGE)}
    assert (fingerprint.PACKAGE / "data/preprocess.py", "Scaling") in ran
    assert {path.parent.name for path, _ in ran - hashed} <= {"core"}


LOADERS = {
    "sys.path": "import sys; sys.path.insert(0, 'lib'); import other; f = other.select",
    "estimator": "import knnbench; e = knnbench.estimator('lib/other.py'); "
    "f = lambda train, rng: e.fit(train.X, train.y).sample_indices_",
    "runpy": "import runpy; f = runpy.run_path('lib/other.py')['select']",
    "exec": "names = {}; exec(open('lib/other.py').read(), names); f = names['select']",
}


@pytest.mark.parametrize("way", LOADERS)
def test_code_that_a_method_loads_as_it_runs_is_in_its_key(folder, way):
    write(folder, "mine.py", f"def select(train, rng):\n  {LOADERS[way]}\n  return f(train, rng)")
    write(folder, "lib/other.py", EVERY.format(3))
    assert fits_run(folder, study(folder, ["1nn", "mine.py"])) == {"1nn": 2, "mine": 2}
    write(folder, "lib/other.py", "# A comment.\n" + EVERY.format(3))
    assert (fits_run(folder), kept(folder, "mine")) == ({}, 15)
    write(folder, "lib/other.py", EVERY.format(5))
    assert (fits_run(folder), kept(folder, "mine")) == ({"mine": 2}, 9)
    write(folder, "lib/other.py", EVERY.format(3))
    assert (fits_run(folder), kept(folder, "mine")) == ({}, 15)


def test_a_copied_folder_keeps_its_fits_until_what_it_really_loads_changes(folder, tmp_path):
    helper = folder.path / write(folder, "lib/other.py", EVERY.format(3))
    call = f"runpy.run_path({str(helper)!r})['select'](train, rng)"
    write(folder, "mine.py", f"import runpy\ndef select(train, rng): return {call}")
    fits_run(folder, study(folder, ["mine.py"]))
    (tmp_path / "deeper").mkdir()
    copy = Folder(tmp_path / "deeper/copy")
    shutil.copytree(folder.path, copy.path, dirs_exist_ok=True)
    assert not fits_run(copy)
    helper.write_text(EVERY.format(5))
    assert (fits_run(copy), kept(copy, "mine")) == ({"mine": 2}, 9)


def test_what_an_exception_carries_is_code_and_its_message_is_not(folder):
    helper = """
class Done(Exception): ...
def run(rows):
    if not rows: raise ValueError({!r})
    raise Done(range(0, rows, {}))
"""
    source = """
import helper
def select(train, rng):
    try: helper.run(45)
    except helper.Done as done: return done.args[0]
"""
    for message, step, expected in [("a", 3, {"mine": 2}), ("b", 3, {}), ("b", 5, {"mine": 2})]:
        write(folder, "helper.py", helper.format(message, step))
        assert fits_run(folder, study(folder, [write(folder, "mine.py", source)])) == expected
        assert kept(folder, "mine") == 45 // step


@pytest.mark.parametrize("decorator", ["numba.njit(cache=True)", "toolkit.kernel"])
def test_a_kernel_never_keeps_what_it_read_from_a_file_that_changed(folder, decorator):
    source = f"""
import numba
from knnbench import toolkit
SIZE = int(open("listed").read()) + int(open("unlisted").read())
@{decorator}
def size(): return SIZE
def select(train, rng): return range(size())
"""
    entry = {"name": write(folder, "mine.py", source), "depends": ["listed"]}
    for listed, unlisted, forgotten in [(1, 0, True), (2, 0, False), (2, 5, True)]:
        write(folder, "listed", str(listed))
        write(folder, "unlisted", str(unlisted))
        Plan(folder, study(folder, [entry]))
        if forgotten:
            command(folder, "forget", "mine", "mine")
        assert (fits_run(folder), kept(folder, "mine")) == ({"mine": 2}, listed + unlisted)


def test_a_classifier_follows_the_code_that_it_loads_and_can_be_forgotten(folder):
    source = """
import sys
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
class Constant(ClassifierMixin, BaseEstimator):
    def fit(self, X, y): return self
    def predict_proba(self, X): return np.eye(2)[self.predict(X)]
    def predict(self, X):
        sys.path.insert(0, "lib")
        from verdict import FLIP
        return (X[:, 0] > 0.5) ^ FLIP ^ int(open("flip").read())
"""
    write(folder, "lab.py", source)

    def is_mostly_right(flip_in_code, flip_in_file):
        write(folder, "lib/verdict.py", f"FLIP = {flip_in_code}")
        write(folder, "flip", str(flip_in_file))
        fits_run(folder, study(folder, ["1nn"], classifiers=["lab.Constant"], measures=["auc"]))
        return folder.folds().test_accuracy.mean() > 50

    first = is_mostly_right(0, 0)
    assert is_mostly_right(1, 0) == is_mostly_right(1, 1) != first
    command(folder, "forget", "mine", "Constant")
    assert is_mostly_right(1, 1) == first


def test_pruning_the_fits_of_an_earlier_helper_leaves_the_present_ones_in_use(folder):
    write(
        folder, "mine.py", f"def select(train, rng):\n  {LOADERS['exec']}\n  return f(train, rng)"
    )
    for step in (3, 5):
        write(folder, "lib/other.py", EVERY.format(step))
        fits_run(folder, study(folder, ["mine.py"]))
    command(folder, "prune", "--delete")
    assert len(stored_fits(folder)) == 1
    assert (fits_run(folder), kept(folder, "mine")) == ({}, 9)


def test_code_that_a_method_writes_for_itself_is_no_change(folder):
    source = """
import pathlib, runpy
def select(train, rng):
    pathlib.Path("made.py").write_text(f"ROW = {rng.integers(40)}")
    return [runpy.run_path("made.py")["ROW"]]
"""
    assert fits_run(folder, study(folder, [write(folder, "mine.py", source)])) == {"mine": 2}
    (folder.path / "made.py").unlink()
    assert not fits_run(folder)


READS = "def select(train, rng):\n    return range(int(open('tool/size.txt').read()))\n"


@pytest.mark.parametrize("listed", ["tool/size.txt", "tool"])
def test_a_file_under_depends(folder, listed):
    entry = {"name": write(folder, "mine.py", READS), "depends": [listed]}
    with pytest.raises(InputError, match="is listed under `depends`, and does not exist"):
        fits_run(folder, study(folder, ["1nn", entry]))
    for size, expected in [(4, {"1nn": 2, "mine": 2}), (4, {}), (7, {"mine": 2})]:
        write(folder, "tool/size.txt", str(size))
        assert (fits_run(folder), kept(folder, "mine")) == (expected, size)


def test_forget(folder):
    write(folder, "tool/size.txt", "4")
    grid = {"name": "random", "grid": {"reduction": [0.5, 0.8]}}
    fits_run(folder, study(folder, ["1nn", write(folder, "mine.py", READS), grid]))
    write(folder, "tool/size.txt", "7")
    assert (fits_run(folder), kept(folder, "mine")) == ({}, 4)
    command(folder, "forget", "mine", "mine")
    assert (fits_run(folder), kept(folder, "mine")) == ({"mine": 2}, 7)
    command(folder, "forget", "mine", "random (reduction=0.5)")
    assert fits_run(folder) == {"random (reduction=0.5)": 2}
    command(folder, "forget", "mine", "random")
    assert fits_run(folder).total() == 4
    with pytest.raises(SystemExit, match="did you mean 'random'"):
        command(folder, "forget", "mine", "randum")


EDITS = """
import os, sys
from named import STEP
def select(train, rng):
    sys.path.insert(0, "lib")
    import unnamed
    os.system(open("during").read())
    return range(0, 45, STEP)
"""


@pytest.mark.parametrize("file", ["mine.py", "named.py", "lib/unnamed.py", "tool.txt"])
@pytest.mark.parametrize("when", ["waits", "runs"])
def test_what_is_edited_while_a_job_waits_or_runs_is_not_stored_under_the_old_key(
    folder, file, when
):
    for name in ("named.py", "lib/unnamed.py", "tool.txt"):
        write(folder, name, "STEP = 3\n")
    write(folder, "during", "")
    entry = {"name": write(folder, "mine.py", EDITS), "depends": ["tool.txt"]}
    fits_run(folder, selection([folder.own], [entry]))
    stored_fits(folder)[0].unlink()

    planned = Plan(folder)
    if when == "waits":
        write(folder, file, (folder.path / file).read_text() + "STEP = 5\n")
    else:
        write(folder, "during", f"echo STEP = 5 >> {file}")
    with pytest.raises(InputError, match="changed after this run started; run again"):
        planned.fit()
    assert len(stored_fits(folder)) == 1
    write(folder, "during", "")
    assert fits_run(folder) == {"mine": 2}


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
