"""Short runs share a job."""

import logging
import math
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from snakemake.jobs import Job
from snakemake_interface_logger_plugins.common import LogEvent

from direct import Plan
from knnbench.engine.attachment import _capacity
from knnbench.engine.console import Console
from knnbench.engine.internals import reveal_bundled_files
from knnbench.engine.project import Project
from knnbench.engine.status import run_status
from knnbench.home import HOME
from knnbench.plan.batching import on_cluster, on_cores
from knnbench.plan.config import read_config
from knnbench.plan.resources import fit_needs
from knnbench.run.supervisor import INTERRUPTED, STARTING
from knnbench.store import layout
from scratch import FOLDS_ONLY, NO_STUDIES, selection

CLUSTER = on_cluster(200)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def project(capacity=CLUSTER, **studies):
    return Project(NO_STUDIES | {"studies": studies}, HOME, capacity=capacity)


def wildcards_of(marker):
    table, split, run, name = Path(marker).parts[2:]
    repeat, numbers = name.removeprefix("repeat").removesuffix(".json").split("-folds")
    return SimpleNamespace(table=table, split=split, run=run, repeat=repeat, numbers=numbers)


def bundles(planned, name="mine"):
    """The methods of each."""
    planned.study(name)
    markers = sorted(set(planned.markers.values()))
    return sorted([run.variant.name for run in planned.run(wildcards_of(m)).runs] for m in markers)


def test_only_whole_repeats_of_our_own_short_methods_are_bundled():
    Path("own.py").write_text("def select(train, rng):\n    return [0]\n")
    apart = [
        "own.py",
        "cnn",
        {"name": "random", "size_of": "cnn"},
        {"name": "chc", "params": {"n_jobs": 2}},
        {"name": "gga", "params": {"evaluations": 10**8}},
    ]
    study = selection(["iris"], ["enn", *apart, "rnn"], split={"repeats": 2})
    assert bundles(project(mine=study)) == [["enn", "rnn"]] * 2
    assert bundles(project(mine=study | {"folds_per_job": 10})) == []


@pytest.mark.parametrize("capacity", [on_cores(2), on_cores(16), CLUSTER])
def test_each_fit_is_in_one_job_and_no_bundle_is_too_long(capacity):
    planned = Project(read_config(HOME / "config/config.yaml"), HOME, capacity=capacity)
    study, written = planned.study("selection-survey"), []
    for marker in set(planned.markers.values()):
        runs = planned.run(wildcards_of(marker)).runs
        assert sum(study.fit_seconds[run.folder] * run.parts for run in runs) <= study.job_seconds
        written += [(f"{layout.CACHE}/{run.folder}/{Path(marker).name}", marker) for run in runs]
    assert sorted(written) == sorted(planned.markers.items())
    assert planned.markers.keys() <= set(study.fit_files)
    jobs = {planned.markers.get(file, file) for file in study.fit_files}
    assert 8 * min(capacity.slots, 6) <= len(jobs) < len(study.runs) / 3


def test_a_node_finds_the_runs_from_the_name_whatever_has_been_stored_since():
    study = selection(["iris"], ["1nn", "enn", "cnn", "rnn"])
    stored = Path(project(mine=study).study("mine").fit_files[1])
    stored.parent.mkdir(parents=True)
    stored.touch()
    planned = project(mine=study)
    assert bundles(planned) == [["1nn", "cnn", "rnn"]]
    file, marker = planned.markers.popitem()
    Path(file).parent.mkdir()
    Path(file).touch()
    config = NO_STUDIES | {"run": ["mine"], "studies": {"mine": study}}
    node = Project(config, HOME, is_node=True)
    assert node.run(wildcards_of(marker)).spec == planned.run(wildcards_of(marker)).spec
    assert not node.markers


@pytest.mark.parametrize(("is_remote", "threads"), [(False, 3), (True, 1)])
def test_the_executor_decides_whether_a_run_with_jobs_is_a_clusters(is_remote, threads):
    workflow = SimpleNamespace(resource_settings=SimpleNamespace(cores=8, nodes=3))
    planned = project(lambda: _capacity(workflow))
    workflow.non_local_exec_or_dryrun = is_remote  # known only after the Snakefile is read
    assert planned.threads(SimpleNamespace(threads=math.inf)) == threads


def test_a_run_of_two_studies_is_in_one_job():
    first, second = (selection(["iris"], each) for each in (["enn"], ["enn", "cnn", "rnn"]))
    planned = project(first=first, mine=second)
    planned.study("first")
    assert bundles(planned) == [["cnn", "rnn"]]


def test_a_marker_without_its_fits_does_not_stand_for_them():
    study = selection(["iris"], ["enn", "cnn"])
    (planned := project(mine=study)).study("mine")
    marker = Path(planned.markers.popitem()[1])
    marker.parent.mkdir(parents=True)
    marker.touch()
    project(mine=study).study("mine")
    assert not marker.exists()


def test_a_bundle_asks_for_the_most_memory_and_the_sum_of_the_times():
    (planned := project(mine=selection(["pendigits"], ["enn", "chc", "gga"]))).study("mine")
    bundle = planned.run(wildcards_of(planned.markers.popitem()[1]))
    whole, *each = (fit_needs(work, bundle.dataset.shape, 2) for work in [bundle, *bundle.runs])
    assert whole.mem_mb == max(needs.mem_mb for needs in each) > each[0].mem_mb
    assert max(needs.runtime for needs in each) < whole.runtime < sum(n.runtime for n in each)


def test_the_summary_has_the_failures_of_the_last_attempt():
    (planned := project(mine=selection(["iris"], ["enn", "cnn"]))).study("mine")
    (enn, marker), (cnn, _) = planned.markers.items()
    console = Console(planned)
    error = {"event": LogEvent.JOB_ERROR, "jobid": 1, "log": [layout.log_of(marker)]}
    for path in (enn, layout.log_of(enn), layout.log_of(cnn)):
        Path(path).parent.mkdir(parents=True)
    for file in (enn, cnn):
        Path(layout.log_of(file)).write_text("knnbench: no memory")
    console.emit(logging.makeLogRecord(error))
    assert "- enn on iris" in console.finish()
    Path(enn).touch()
    console.emit(logging.makeLogRecord(error))
    assert re.findall("^- .*", console.finish(), re.M) == ["- cnn on iris: no memory"]


def end_a_bundle(logs=(), status=None, message=None):
    """Start and fail a bundle of enn and cnn. Return the summary, and the states of their folds."""
    study = (planned := project(mine=selection(["iris"], ["enn", "cnn"]))).study("mine")
    (enn, marker), (cnn, _) = planned.markers.items()
    console, job = Console(planned), {"jobid": 1, "log": [layout.log_of(marker)]}
    paths = [Path(layout.log_of(file)) for file in (enn, cnn)]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_text("knnbench: an error of an earlier run")
    console.emit(logging.makeLogRecord(job | {"event": LogEvent.JOB_INFO}))
    for path, text in zip(paths, logs, strict=False):
        path.write_text(text)
    try:
        raise subprocess.CalledProcessError(status, "fit.py")
    except subprocess.CalledProcessError:
        error = {"event": LogEvent.JOB_ERROR, "rule_msg": message}
        console.emit(logging.makeLogRecord(job | error))
    return console.finish(), [dict(run_status(run).folds) for run in study.runs]


@pytest.mark.parametrize("status", [-2, 130, -15, 143, 129])
@pytest.mark.parametrize(
    "logs",
    [[], [""], ["Traceback (most recent call last):\n  x\nKeyboardInterrupt\n"]],
    ids=["unstarted", "silent", "traceback"],
)
def test_an_interrupted_job_has_not_failed(logs, status):
    summary, folds = end_a_bundle(logs, status)
    assert "1 job was interrupted" in summary
    assert "What failed" not in summary
    assert folds == [{"pending": 2}] * 2


@pytest.mark.parametrize(("status", "cause"), [(137, "SIGKILL"), (127, "exit status 127")])
def test_a_silent_end_fails_only_the_fold_that_had_started(status, cause):
    summary, folds = end_a_bundle([STARTING.format(0) + "\n"], status)
    assert cause in summary
    assert folds == [{"failed": 1, "pending": 1}, {"pending": 2}]


@pytest.mark.parametrize(
    ("state", "cause", "failed"),
    [
        ("TIMEOUT", "time limit", 1),
        ("OUT_OF_MEMORY", "memory limit", 1),
        ("CANCELLED", "cancel", 0),
    ],
)
def test_slurm_says_what_a_signal_meant(state, cause, failed):
    message = f"SLURM-job '7' failed, SLURM status is: '{state}'."
    summary, folds = end_a_bundle([f"{STARTING.format(0)}\n{INTERRUPTED}\n"], message=message)
    assert cause in summary
    assert ("memory" in summary) == (state == "OUT_OF_MEMORY")
    assert [each["pending"] for each in folds] == [2 - failed, 2]


def test_snakemake_locks_and_waits_for_the_files_behind_a_marker(monkeypatch):
    monkeypatch.setattr(Job, "get_wait_for_files", lambda job: job)
    records = SimpleNamespace(all_outputfiles=lambda: ["marker", "other"], _input_changed=None)
    workflow = SimpleNamespace(_prepare_dag=lambda: None, persistence=records)
    reveal_bundled_files(workflow, {"a": "marker", "b": "marker", "c": "not due"}, bool)
    workflow._prepare_dag()
    assert records.all_outputfiles() == ["marker", "other", "a", "b"]
    assert Job.get_wait_for_files(["marker"]) == ["marker", "a", "b"]


def test_a_failure_in_a_bundle_is_named_and_loses_no_other_run(folder):
    studies = {"mine": selection([folder.own], ["1nn", "enn", "cnn"])}
    blocked = Plan(folder, studies["mine"])._fits[1][2][-1]
    (folder.path / blocked.parent).touch()  # a file where its folder should be
    assert "run_folds" not in folder.run(studies, *FOLDS_ONLY, fails=True)
    (log,) = folder.path.glob(f"{layout.LOGS}/*/*/{layout.BUNDLE}*/*.log")
    assert "cannot be written" in log.read_text()
    assert folder.jobs == {"1nn": 1, "enn": 1, "cnn": 1}
    summary, status = folder.output.partition("What failed:")[2], folder.knnbench("status")
    for text in (summary, status):
        (failure,) = (line for line in text.splitlines() if line.startswith("- "))
        assert failure.startswith(f"- enn on {folder.own['name']}: ")
        assert "cannot be written" in failure
    assert "of 6 folds, 4 done, 0 pending, 2 failed" in status


TURNS = """
import os
from pathlib import Path
from knnbench.run.bundle_job import continue_for_each
from knnbench.run.supervisor import continue_supervised
from knnbench.neighbours import compiled

run, output = continue_for_each(["a", "b", "c"], Path("marker"))
continue_supervised(output)
with open("turns", "a") as turns: turns.write(run)
if run != "b":  # another process holds the lock of a kernel, until this one has to wait for it
    lock = compiled._file_lock(Path("lock"), 0)
    lock.acquire()
    compiled._file_lock = lambda *_: type(lock)("lock", is_singleton=False)
    compiled.before_waiting.append(lambda: os.system("echo -n ! >>turns") or lock.release())
    compiled._compile_once(print, Path(run), Path("lock"), "signature")
output.parent.mkdir(parents=True)
output.touch()
"""


def test_a_bundle_waits_for_a_kernel_only_if_none_of_its_runs_can_go_on(folder):
    (folder.path / "turns.py").write_text(TURNS)
    folder.execute([folder.python, "-P", "turns.py"])
    assert (folder.path / "turns").read_text() == "abca!c!"
    assert (folder.path / "marker").exists()
