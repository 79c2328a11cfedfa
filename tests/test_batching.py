"""Short fits share a job, which stores each as it ends."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from direct import Plan
from knnbench.engine.failures import error_in
from knnbench.engine.project import Project
from knnbench.engine.status import run_status
from knnbench.home import HOME
from knnbench.plan.batching import folds_per_job, on_cluster, on_cores
from knnbench.plan.resources import fit_needs
from knnbench.run.supervisor import STARTING
from knnbench.store import layout
from knnbench.store.fits import load_fits
from scratch import NO_STUDIES, selection

UNEVEN = """
import os
from pathlib import Path

import numpy as np


def select(train, rng):
    turn = len(os.listdir("turns"))
    Path("turns", str(turn)).write_text(" ".join(map(str, Path().glob("results/**/*folds*.json"))))
    if turn == 1:
        raise RuntimeError("no luck")
    if turn == 3:
        os.kill(os.getpid(), 11)
    return np.arange(3)
"""


def planned(capacity, **settings):
    study = {"task": "selection", "datasets": ["nursery"], "methods": ["ssma"]} | settings
    config = NO_STUDIES | {"studies": {"mine": study}}
    return Project(config, HOME, capacity=capacity).study("mine")


def sizes(study):
    return [[len(job.numbers) for job in study.fit_jobs(run)] for run in study.runs]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_repeat_is_cut_into_even_jobs_that_are_not_too_long():
    assert [folds_per_job(10, cost, 12) for cost in (0, 1.2, 1.3, 3, 7, 99)] == [10, 10, 5, 4, 1, 1]


def test_cheap_fits_share_a_job_and_dear_ones_do_not():
    study = planned(on_cores(16), datasets=["iris", "adult"], methods=["chc"])
    assert sizes(study) == [[10], [1] * 10]
    assert sizes(planned(on_cores(16), datasets=["iris"], folds_per_job=4)) == [[4, 4, 2]]
    strata = {"kind": "stratified", "strata": 200}
    assert len(planned(on_cores(2), split=strata).fit_files) < 30


def test_more_cores_get_more_jobs_and_a_cluster_gets_long_ones():
    def jobs(capacity):
        return len(planned(capacity, split={"repeats": 20}).fit_files)

    assert (
        jobs(on_cores(256)) > jobs(on_cores(8)) > jobs(on_cores(1)) == jobs(on_cluster(200)) == 20
    )


def test_short_folds_that_share_a_job_do_not_each_ask_for_the_time_limit():
    Path("own.py").write_text("def select(train, rng):\n    return [0]\n")
    study = planned(on_cluster(200), datasets=["iris"], methods=["enn", "own.py"])
    hours = [fit_needs(run, run.dataset.shape, 10, 3600).runtime // 60 for run in study.runs]
    assert hours == [1, 10]


def test_only_what_is_left_to_do_counts():
    for file in planned(on_cores(2), split={"repeats": 20}).fit_files:
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).touch()
    ((*stored, last),) = sizes(planned(on_cores(2), split={"repeats": 21}))
    assert stored[:20] == [10] * 20
    assert last < 4


def test_a_method_of_unknown_cost_fills_the_cores_alone_and_gets_a_job_a_fold_on_a_cluster():
    Path("mine.py").write_text("def select(train, rng):\n    return [0]\n")
    study = {"datasets": ["iris", "wine", "glass", "adult"], "methods": ["mine.py", "ssma"]}
    assert sizes(planned(on_cluster(1), **study))[::2] == [[1] * 10] * 4
    assert sizes(planned(on_cores(256), **study))[::2] == [[1] * 10] * 4
    assert sizes(planned(on_cores(2), **study))[::2] == [[10]] * 3 + [[1] * 10]


def test_a_download_of_unknown_size_gets_a_job_a_fit_and_one_to_score_them():
    remote = {"name": "far", "url": "http://127.0.0.1/far.csv", "sha256": "0" * 64, "target": "y"}
    study = planned(on_cores(2), datasets=[remote])
    assert (len(study.fit_files), len(study.score_files)) == (10, 1)


def test_each_fold_is_stored_as_it_ends_and_a_failure_loses_no_other(folder, monkeypatch):
    (folder.path / "uneven.py").write_text(UNEVEN)
    (folder.path / "turns").mkdir()
    settings = selection([folder.own], ["uneven.py"], split={"folds": 5}, folds_per_job=5)
    ((_, _, (spec, repeat, _, table, parts, output)),) = Plan(folder, settings)._fits
    monkeypatch.chdir(folder.path)
    log = Path(layout.log_of(str(output)))
    log.parent.mkdir(parents=True)
    job = [sys.executable, HOME / "workflow/scripts/fit.py", json.dumps(spec), str(repeat), "0-4"]

    def stored():
        return sorted(path.stem[-3:] for path in output.parent.glob("repeat*.json"))

    log.write_text(folder.execute([*job, output, table, parts], fails=True))
    assert stored() == ["0-0", "2-2", "4-4"]
    assert "folds0-0.json" in Path("turns/1").read_text()
    assert error_in(log) == "RuntimeError: no luck"
    assert "the job crashed" in log.read_text()
    study = planned(on_cores(1), **settings)
    assert [job.numbers for job in study.fit_jobs(study.runs[0])][1::2] == [
        range(1, 2),
        range(3, 4),
    ]
    assert run_status(study.runs[0]).folds == {"done": 3, "failed": 2}

    folder.execute([*job, output, table, parts])  # as a cluster tries it again
    assert (stored(), len([*Path("turns").iterdir()])) == (["0-4"], 7)
    assert [record["fold"] for record in load_fits(output)["records"]] == [0, 1, 2, 3, 4]


REMEMBERS = """
import pathlib
import numpy as np
seen = []
def select(train, rng):
    seen.append(train)
    pathlib.Path("draws", str(np.random.random())).touch()
    return list(range(len(seen)))
"""


def test_what_a_method_keeps_in_its_module_reaches_no_other_fold(folder):
    (folder.path / "remembers.py").write_text(REMEMBERS)
    (folder.path / "draws").mkdir()
    settings = selection([folder.own], ["remembers.py"], split={"folds": 3}, folds_per_job=3)
    ((_, _, (spec, repeat, _, table, parts, output)),) = Plan(folder, settings)._fits
    job = [sys.executable, HOME / "workflow/scripts/fit.py", json.dumps(spec), str(repeat), "0-2"]
    log = folder.execute([*job, output, table, parts])
    assert list(filter(None, log.splitlines())) == [STARTING.format(fold) for fold in range(3)]
    records = load_fits(folder.path / output)["records"]
    assert [len(record["selected_rows"]) for record in records] == [1, 1, 1]
    assert len([*(folder.path / "draws").iterdir()]) == 3


def test_a_crash_after_the_last_fold_does_not_fail_the_job_that_holds_them_all(tmp_path):
    script = (
        "import os, pathlib; from knnbench.run.supervisor import continue_supervised\n"
        "continue_supervised(output := pathlib.Path('folds0-4.json'), range(5))\n"
        "output.touch(); os.kill(os.getpid(), 11)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"the job crashed" in done.stderr) == (0, True)
