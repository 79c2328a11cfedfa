"""Folds and jobs share the imports of libraries, and nothing else."""

import ast
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from direct import Plan, forked
from knnbench.engine.job_server import JobServer
from knnbench.engine.project import Project
from knnbench.home import HOME
from knnbench.plan.libraries import _may_patch
from knnbench.run.libraries import PLAN_VARIABLE
from knnbench.store.fits import load_fits
from scratch import FOLDS_ONLY, NO_STUDIES, selection
from small_study import write

# A library that counts its imports. A folder called site-packages makes it an installed one.
HEAVY = """
import os
SETTING, PATCHED = os.environ.get("HEAVY_SETTING"), False
with open("imports", "a") as count: count.write(".")
"""
FOLD = """
seen, unclosed = [], open("folds", "a")
def select(train, rng):
    {}
    seen.append(train)
    print(len(seen), heavy.PATCHED, heavy.SETTING, file=unclosed)
    vars(heavy).update(PATCHED=True)  # in a way that the planner does not see
    return [0]
"""


@pytest.fixture
def installed(folder):
    write(folder, "site-packages/heavy.py", HEAVY)
    folder.env["PYTHONPATH"] = str(folder.path / "site-packages")
    return folder


def lines(folder, name):
    return (folder.path / name).read_text().splitlines()


def _planned_libraries(studies):
    sys.path.append(str(Path("site-packages").absolute()))
    project = Project(NO_STUDIES | {"studies": studies}, HOME)
    study = project.study("mine")
    return [json.loads(project.libraries(work)) for work in [*study.runs, *study.batches]]


def test_the_planner_names_the_libraries_that_are_safe_to_import_first(installed):
    ends = "def select(train, rng, size=1):\n    from heavy import SETTING\n"
    write(installed, "helper.py", "import colorsys\nif False:\n    import tkinter")
    methods = [
        write(installed, "plain.py", f"import helper\n{ends}"),
        write(installed, "sets.py", f"import os\nos.environ['HEAVY_SETTING'] = '1'\n{ends}"),
        write(installed, "moves.py", f"import sys\nsys.path.append('lib')\n{ends}"),
        {"name": "larger", "method": "moves.py", "params": {"size": 2}},
        "imblearn.under_sampling.TomekLinks",
        "imblearn.under_sampling.NearMiss",
        "enn",
    ]
    study = selection([installed.own], methods, classifiers=["1nn", "sklearn.svm.SVC"])
    planned = forked(installed, _planned_libraries, {"mine": study})
    plain, sets, moves, larger, tomek, near_miss, enn, nearest, svm = planned
    assert sorted(plain["names"]) == ["colorsys", "heavy", "heavy.SETTING"]
    assert sets["names"] == moves["names"] == []
    assert sets != moves != larger  # so that they share nothing that their folds import
    assert tomek == near_miss
    assert (tomek["names"], svm["names"], enn, nearest) == (["imblearn"], ["sklearn"], {}, {})


def test_all_jobs_of_a_method_share_one_import_and_no_state(installed):
    methods = [write(installed, "mine.py", FOLD.format("import heavy"))]
    study = selection([installed.own, installed.add_data("more.csv", 1)], methods, folds_per_job=2)
    Plan(installed, study)
    installed.run({"mine": study}, *FOLDS_ONLY)
    assert lines(installed, "imports") == ["."]
    assert lines(installed, "folds") == ["1 False None"] * 4


@pytest.mark.parametrize(
    ("code", "may_patch"),
    [
        ("import a.b; a.b.c = 1", True),
        ("from a import B as C; del C.d", True),
        ("import a; a.TABLE['b'] = 1", True),
        ("import a; setattr(a, 'b', 1)", True),
        ("from a import patch_sklearn; patch_sklearn()", True),
        ("from unittest import mock", True),
        ("import sys; sys.modules.update(a=None)", True),
        ("import sys as system", True),
        ("import os; os.putenv('A', '1')", True),
        ("import os\ndef select(train, rng): os.environ['A'] = str(len(train))", True),
        ("import os, sys; os.environ['A'] = '1'; sys.path[:0] = ['a']", False),
        ("import a\ndef fit(self, patch_size): self.b = b[0] = a.c; setattr(self, 'd', 1)", False),
    ],
)
def test_the_planner_recognises_code_that_may_change_an_import(code, may_patch):
    assert _may_patch(ast.parse(code)) == may_patch


def test_every_fold_patches_a_library_before_another_copies_from_it(installed):
    write(installed, "site-packages/copier.py", "from heavy import SETTING")
    source = "import heavy\nheavy.SETTING = 'patched'\nimport copier\n"
    source += FOLD.format("heavy.SETTING = copier.SETTING")
    study = selection([installed.own], [write(installed, "mine.py", source)], folds_per_job=2)
    installed.run({"mine": study}, *FOLDS_ONLY)
    assert lines(installed, "folds") == ["1 False patched"] * 2
    assert lines(installed, "imports") == [".."]  # by the planner, and then once for both folds


def test_a_library_that_a_fold_imports_is_shared_with_that_folds_settings(installed):
    source = FOLD.format("os.environ['HEAVY_SETTING'] = 'set'; import heavy")
    check = "import os\nassert 'HEAVY_SETTING' not in os.environ"
    study = selection([installed.own], [write(installed, "mine.py", check + source)])
    study |= {"split": {"folds": 4}, "folds_per_job": 4}
    ((_, _, (spec, repeat, _, table, parts, output)),) = Plan(installed, study)._fits
    job = [installed.python, "-P", HOME / "workflow/scripts/fit.py", json.dumps(spec), str(repeat)]
    installed.execute([*job, "0-3", output, table, parts])
    assert lines(installed, "imports") == [".."]  # by the first fold, and then for all the others
    assert lines(installed, "folds") == ["1 False set"] * 4
    assert len(load_fits(installed.path / output)["records"]) == 4


SCRIPT = """
import os, sys, time
from knnbench.run.startup import shared_imports, whole_job
with shared_imports():
    with open("starts", "a") as count: count.write(".")
with whole_job():
    exec(sys.argv[1])
"""


@pytest.mark.parametrize(
    ("spoiler", "is_shared"),
    [
        ("", True),
        ("import threading; threading.Timer(60, print).start()", False),
        ("import random; random.seed(0)", False),
        ("import numpy; numpy.random.seed(0)", False),
        ("import sys; sys.path.append(os.getcwd()); import plugin", False),
        ("table = open(__file__)", False),
        ("os.posix_spawnp('sleep', ['sleep', '1'], os.environ)", False),
        ("import a_missing_dependency", False),
        ("os.kill(os.getpid(), 9)", False),
    ],
)
def test_an_import_that_a_fork_cannot_share_is_undone(installed, spoiler, is_shared):
    write(installed, "site-packages/heavy.py", HEAVY + spoiler)
    write(installed, "plugin.py", "")
    installed.env[PLAN_VARIABLE] = json.dumps({"names": ["absent", "heavy", "heavy.SETTING"]})
    script = [installed.python, "-P", write(installed, "job.py", SCRIPT)]
    assert installed.execute([*script, "print('heavy' in sys.modules)"]) == f"{is_shared}\n"
    assert lines(installed, "imports") == ["."]


def test_a_library_is_not_noted_if_a_users_module_hides_another(installed):
    write(installed, "site-packages/other.py", "")
    write(installed, "lib/other.py", "")
    job = (
        "from knnbench.run import libraries\nimport heavy\n"
        "libraries.note_imports(); print(len(libraries.notes.unread()))\n"
        "sys.path.insert(0, os.path.abspath('lib')); import other\n"
        "libraries.note_imports(); print(len(libraries.notes.unread()))"
    )
    script = [installed.python, "-P", write(installed, "job.py", SCRIPT)]
    assert installed.execute([*script, job]).split() == ["1", "0"]


def test_a_library_is_not_shared_if_it_looks_for_a_users_module(installed):
    write(installed, "site-packages/heavy.py", "try: from plugin import A\nexcept Exception: A = 0")
    write(installed, "lib/plugin.py", "A = 1")
    job = (
        "from knnbench.run import libraries\n"
        "if not os.fork():\n"
        "    sys.path.append(os.path.abspath('lib')); import heavy\n"
        "    libraries.note_imports(); os._exit(0)\n"
        "os.wait(); libraries.import_noted()\n"
        "sys.path.append(os.path.abspath('lib')); import heavy; print(heavy.A)"
    )
    script = [installed.python, "-P", write(installed, "job.py", SCRIPT)]
    assert installed.execute([*script, job]) == "1\n"


@pytest.fixture
def start_job(folder):
    server = JobServer()
    command = [sys.executable, "-P", write(folder, "job.py", SCRIPT)]
    yield lambda job, **env: subprocess.Popen(
        [*command, job], cwd=folder.path, env=os.environ | env, stdout=subprocess.PIPE, text=True
    )
    server.close()


def test_a_served_job_ends_as_it_would_alone(folder, start_job):
    endings = {"print('done')": 0, "sys.exit(3)": 3, "os.kill(os.getpid(), 9)": 137, "pass": 0}
    for job, status in endings.items():
        with start_job(job) as process:
            assert (process.stdout.read(), process.wait()) == ("done\n" * ("done" in job), status)
    assert lines(folder, "starts") == ["."]
    with start_job("print(os.environ['OTHER'])", OTHER="setting") as process:
        assert process.stdout.read() == "setting\n"


def test_served_jobs_draw_different_global_random_numbers(folder, start_job):
    write(folder, "job.py", SCRIPT.replace("with open", "import numpy.random\n    with open"))
    draws = {start_job("print(numpy.random.rand())").communicate()[0] for _ in range(2)}
    assert (len(draws), lines(folder, "starts")) == (2, ["."])


@pytest.mark.parametrize("limit", ["ulimit -t 1000", "umask 057"])
def test_a_job_with_limits_of_its_own_runs_by_itself(folder, start_job, limit):
    job = [sys.executable, "-P", "job.py", "print(os.getpid())"]
    command = ["sh", "-c", f'{limit}; exec "$@"', "sh", *job]
    with subprocess.Popen(command, cwd=folder.path, stdout=subprocess.PIPE) as process:
        assert int(process.stdout.read()) == process.pid


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_signal_to_a_job_reaches_the_fork_that_does_its_work(start_job, stop, status):
    with start_job("print(os.getpid(), flush=True); time.sleep(600)") as process:
        worker = psutil.Process(int(process.stdout.readline()))
        assert worker.pid != process.pid
        while stop == signal.SIGTERM and not _handles(process.pid, stop):
            time.sleep(0.01)
        process.send_signal(stop)
        assert (process.wait(60), process.stdout.read()) == (status, "")  # which waits for both


def _handles(process, number):
    mask = Path(f"/proc/{process}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(mask, 16) >> (number - 1) & 1


def test_an_edit_to_our_code_starts_another_template(folder, start_job, monkeypatch):
    monkeypatch.setattr("knnbench.engine.job_server.PACKAGE", folder.path / "package")
    edited = folder.path / write(folder, "package/module.py", "")
    for date in (1, 1, 2):
        os.utime(edited, (date, date))
        with start_job("pass") as process:
            assert process.wait() == 0
    assert lines(folder, "starts") == [".."]


def test_a_job_runs_by_itself_if_its_template_fails(folder, start_job):
    failing = SCRIPT.replace(
        "with open", "assert '_KNNBENCH_TEMPLATE' not in os.environ\n    with open"
    )
    write(folder, "job.py", failing)
    with start_job("print(os.getpid())") as process:
        assert int(process.stdout.read()) == process.pid
