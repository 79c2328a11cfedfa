"""Methods from users' files, from packages and from scikit-learn and imbalanced-learn."""

import json
import os
import pickle
import py_compile
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import sklearn
from imblearn import under_sampling
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVR

import knnbench
import twins
from direct import fits_run
from knnbench.cli import main
from knnbench.core import fingerprint
from knnbench.core.errors import InputError
from knnbench.data.splits import fold_rows
from knnbench.methods import parameter_checks
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.distance import Points, euclidean
from knnbench.preprocessing.matrix import as_matrix
from knnbench.preprocessing.scaling import fit_scaling
from knnbench.tasks.common.lookup import all_methods, find_method
from one_fold import CLASSIC, make_table, trial
from scratch import FOLDS_ONLY, selection
from test_planning import files, plan

EVERY = """
import numba
import numpy as np

from collect import step


@numba.njit(cache=True)
def rows(count):
    return np.arange(0, count, step())


def select(train, rng):
    return rows(len(train.X))
"""
STEP = "import numba\n@numba.njit\ndef step(): return {}\n"
FIRST = "def select(train, rng, count: int = 1):\n    return range(count)\n"


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return str(name)


def test_an_edit_reruns_that_method_alone_and_runs_the_new_code(folder):
    # Both helpers have one name, which is also that of a script of the workflow.
    first, second = folder.path / "my méthods/select.py", folder.path / "other/every-3.py"
    for path, step in [(first, 2), (second, 3)]:
        write(path, EVERY)
        write(path.with_name("collect.py"), STEP.format(step))

    def run(by_snakemake=False):
        methods = ["1nn", *(str(path.relative_to(folder.path)) for path in (first, second))]
        study = selection([folder.own], methods, folds_per_job=2)
        if by_snakemake:
            folder.run({"mine": study}, *FOLDS_ONLY)
            assert folder.jobs == {"1nn": 1, "own": 2}
        return fits_run(folder, study), [len(rows) for rows in folder.folds().selected_rows[::2]]

    assert run(by_snakemake=True) == ({}, [45, 23, 15])
    write(second.with_name("collect.py"), STEP.format(15))
    assert run() == ({"every-3": 2}, [45, 23, 3])
    first = first.rename(first.with_name("renamed.py"))
    assert run() == ({}, [45, 23, 3])
    assert folder.folds().method.unique().tolist() == ["1nn", "renamed", "every-3"]


def test_a_helper_in_the_working_folder_does_not_stand_in_for_another_methods():
    source = "from shared_size import SIZE\ndef select(train, rng):\n    return range(SIZE)\n"
    write("shared_size.py", "SIZE = 10")
    write("other/shared_size.py", "SIZE = 20")
    names = [write("methods/a.py", source), write("other/b.py", source)]
    assert len(set(files(methods=names, folds_per_job=1))) == 20
    assert [len(find_method(name).function(None, None)) for name in names] == [10, 20]


@pytest.mark.parametrize("add", ["insert(0, {!r})", "append({!r})"])
@pytest.mark.parametrize("helper", ["sizes.py", "sizes/__init__.py", "sizes/inner.py"])
def test_methods_that_extend_the_path_each_keep_their_own_helpers(add, helper):
    module = helper.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    source = f"import {module}\ndef select(train, rng):\n    import {module} as late\n"
    names = []
    for size in (10, 20):
        write(f"shared{size}/{helper}", f"SIZE = {size}")
        path = add.format(str(Path(f"shared{size}").resolve()))
        text = f"import sys\nsys.path.{path}\n{source}    return late.SIZE\n"
        names.append(write(f"methods/m{size}.py", text))
    before = files(methods=names, folds_per_job=1)
    assert [find_method(name).function(None, None) for name in names * 2] == [10, 20] * 2
    write(f"shared20/{helper}", "SIZE = 30")
    after = files(methods=names, folds_per_job=1)
    assert after[:10] == before[:10]
    assert not set(after[10:]) & set(before)


@pytest.mark.parametrize("edited", ["quick.py", "quick_helper.py"])
def test_an_edit_that_keeps_size_and_date_runs(edited):
    write("quick_helper.py", "A = 1")
    write("quick.py", "from quick_helper import A\nB = 1\ndef select(train, rng): return A + B")
    py_compile.compile(edited, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    date = Path(edited).stat().st_mtime
    write(edited, Path(edited).read_text().replace("1", "2"))
    os.utime(edited, (date, date))
    assert find_method("quick.py").function(None, None) == 3


def test_copies_of_a_file_that_looks_at_its_own_place_share_no_results():
    source = "def select(train, rng):\n    return range(len(__file__))\n"
    names = [write("a/one.py", source), write("b/two.py", source)]
    assert len(set(files(methods=names, folds_per_job=1))) == 20


def test_each_call_gets_its_own_parameters_with_the_defaults_tuples():
    source = """
def select(train, rng, steps=[2, 3], sizes=((1, 2),), named={"a": (1,)}):
    return steps.pop(), sizes, named
"""
    method = find_method(write("changing.py", source))
    function = method.bound(
        json.loads(json.dumps(parameter_checks.resolve_params(method, {"sizes": [[1, 2], [3, 4]]})))
    )
    assert [function(None, None) for _ in range(2)] == [(3, ((1, 2), (3, 4)), {"a": (1,)})] * 2


def test_an_installed_packages_own_modules_count_as_its_code():
    sys.path.append(str(Path("site-packages").resolve()))
    write("site-packages/lab/__init__.py", "")
    write("site-packages/lab/keep.py", "from . import sizes\n" + FIRST)
    write("site-packages/lab/sizes.py", "COUNT = 1")
    write("site-packages/lab/unused.py", "")
    before = files(methods=["lab.keep"])
    write("site-packages/lab/unused.py", "CHANGED = True")
    assert files(methods=["lab.keep"]) == before
    write("site-packages/lab/sizes.py", "COUNT = 2")
    assert not set(files(methods=["lab.keep"])) & set(before)


@pytest.mark.parametrize(
    "line",
    [
        "import knnbench; make = knnbench.estimator",
        "from knnbench import estimator",
        "from knnbench.estimators import CHC",
        "from knnbench import NeighbourClassifier",
    ],
)
def test_a_method_built_on_an_estimator_follows_that_ones_code(line, monkeypatch):
    before = files(methods=[write("mine.py", f"{line}\n{FIRST}")])
    read = fingerprint._read
    edited = {"knnbench.methods.selection.chc": ("edited", [], False)}
    monkeypatch.setattr(fingerprint, "_read", lambda *at: edited.get(at[0], read(*at)))
    assert not set(files(methods=["mine.py"])) & set(before)


def test_a_release_of_scikit_learn_reruns_its_classes(monkeypatch):
    study = {"task": "multi-target", "datasets": ["edm"], "methods": ["sklearn.svm.SVR"]}
    before = files(**study)
    monkeypatch.setattr(sklearn, "__version__", "99")
    assert not set(files(**study)) & set(before)


def test_a_grid_expands_to_named_variants_that_share_their_runs():
    grid = {"alpha": [0.4, 0.5], "population": [10, 50]}
    item = {"name": "chc", "params": {"evaluations": 10_000}, "grid": grid}
    assert [variant.name for variant in plan(methods=[item]).variants] == [
        f"chc (alpha={alpha}, population={size})" for alpha in (0.4, 0.5) for size in (10, 50)
    ]
    stored = files(methods=[item], folds_per_job=1)
    assert stored[-10:] == files(methods=["chc"], folds_per_job=1)
    assert len(set(stored)) == 40


@pytest.mark.parametrize(
    ("item", "source", "message"),
    [
        ("nowhere.py", "", "nowhere.py does not exist"),
        ("m.py", "", "must define a function `select"),
        ("m.py", "def select(X): pass", "must take `train` and `rng` first"),
        ("m.py", "def fit(train, rng): pass", "is a multi-target method"),
        ("m.py", "x = 1\ndef select(", r"cannot be imported: SyntaxError: .*m\.py, line 2"),
        ("m.py", "\nimport nump", r"No module named 'nump' \(m\.py, line 2\)"),
        ("m.py", "def select(train, rng, size): pass", "needs a value for its parameter size"),
        ("m.py", "def select(train, rng, f=max): pass", "parameter f must be a number"),
        ({"name": "m.py", "params": {"cont": 1}}, FIRST, "did you mean 'count'"),
        ({"name": "m.py", "grid": {"count": [1, 1.5]}}, FIRST, "1.5 is not of type 'integer'"),
        ({"name": "m.py", "grid": {"count": 1}}, FIRST, "not of type 'array'"),
        ({"name": "chc", "grid": {"alpha": [1]}, "params": {"alpha": 0}}, "", "under both"),
        ("imblern.under_sampling.NearMiss", "", "No module named 'imblern'"),
        ("imblearn.under_sampling.NearMis", "", "did you mean 'NearMiss'"),
        ("sklearn.svm.SVR", "", "is a multi-target method"),
        ("imblearn.over_sampling.RandomOverSampler", "", "is an over-sampler"),
        ("sklearn.svm.SVC", "", "a classifier goes under `classifiers`"),
        ({"name": "imblearn.under_sampling.NearMiss", "params": {"version": 4}}, "", "'version'"),
        ({"name": "imblearn.under_sampling.NearMiss", "params": {"versio": 1}}, "", "did you mean"),
    ],
)
def test_a_mistake_is_named_before_any_job(item, source, message):
    write("m.py", source)
    with pytest.raises(InputError, match=message):
        plan(methods=[item])


@pytest.mark.parametrize(
    ("nominal", "manhattan"), [("overlap", 0), ("overlap", 1), ("ordinal", 1), ("hvdm", 0)]
)
def test_the_plain_matrix_has_the_studys_distances(nominal, manhattan):
    rng = np.random.default_rng(0)
    inputs = np.column_stack([rng.normal(5, 9, 50), rng.integers(4, size=(50, 3))])
    scaling = fit_scaling(
        inputs[:40], np.array([0, 0, 4, 4]), nominal, np.arange(40) % 3, manhattan
    )
    points = Points(scaling.transform(inputs[:40]), scaling.caps, scaling.weights, manhattan)
    queries = scaling.transform(inputs[40:])
    plain = [as_matrix(points, values) for values in (queries, points.values)]
    found = cdist(*plain, "cityblock" if manhattan else "euclidean")
    np.testing.assert_allclose(found**2, twins.distance_matrix(points, queries))


@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize(
    ("path", "regressor"), [("sklearn.linear_model.Ridge", Ridge), ("sklearn.svm.SVR", SVR)]
)
def test_a_regressor_gives_what_it_does_by_itself(path, regressor, targets):
    table = make_table(lambda inputs: np.sin(inputs[:, :targets]))
    each = trial(table, CLASSIC, path, tol=1e-9)
    train, test = fold_rows(each.parts, CLASSIC, 0, 0)
    values = MinMaxScaler().fit(table.inputs[train]).transform(table.inputs)
    expected = [
        np.sum(
            (regressor(tol=1e-9).fit(values[train], y[train]).predict(values[test]) - y[test]) ** 2
        )
        for y in table.targets.T
    ]
    assert each.fold(0)["sse"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", under_sampling.__all__)
def test_every_under_sampler_runs_and_repeats(name):
    table = make_table()
    table = table._replace(targets=table.targets % 2)
    params = {"voting": "hard"} if name == "ClusterCentroids" else {}
    each = trial(table, CLASSIC, f"imblearn.under_sampling.{name}", **params)
    first, again = (each.fold(0) for _ in range(2))
    assert first["selected_rows"] == again["selected_rows"]
    assert 0 < first["reduction"] < 100
    assert json.dumps(first)


def test_repeated_rows_that_a_sampler_returns_all_count():
    rng = np.random.default_rng(0)
    points = euclidean(rng.integers(3, size=(200, 3)))
    train = TrainingSet(points, np.repeat([0, 1], [60, 140]), class_names=["a", "b"])
    method = find_method("imblearn.under_sampling.ClusterCentroids")
    with warnings.catch_warnings(action="ignore"):  # of more clusters than distinct rows
        kept = method.function(train, rng, voting="hard")
    assert sorted(kept[kept < 60]) == list(range(60))


def test_a_file_as_an_estimator():
    selector = knnbench.estimator(write("first.py", FIRST), count=2)
    copy = pickle.loads(pickle.dumps(selector))
    assert copy.fit_resample([[5], [6], [7]], ["a", "b", "a"]) == ([[5], [6]], ["a", "b"])


def test_the_listings(capsys):
    main(["methods"])
    listing = " ".join(capsys.readouterr().out.split())
    assert all(f"{name} ({method.task})" in listing for name, method in all_methods().items())
    assert "Eshelman" in listing
    assert 'max_k=30, validation="leave-one-out"' in listing
    main(["datasets"])
    listing = " ".join(capsys.readouterr().out.split())
    assert "adult (selection): 45,222 rows, 14 inputs, 2 classes B. Becker" in listing
    assert listing.count("needs no network") == 12


def test_init_overwrites_nothing():
    write("study/config/config.yaml", "mine")
    with pytest.raises(SystemExit, match="exists already"):
        main(["init", "study"])
    assert [path.read_text() for path in Path("study").rglob("*.*")] == ["mine"]
