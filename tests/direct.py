"""Running a study's jobs without Snakemake, each in a fork of this process, which is far quicker.

A job runs if its file is missing. What rests on Snakemake's dates is tested through Snakemake.
"""

import gc
import importlib
import json
import multiprocessing
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numba
import yaml

import knnbench
from knnbench.cli import main
from knnbench.core import fingerprint
from knnbench.engine.project import Project
from knnbench.home import HOME, config_files
from knnbench.plan.config import merged, read_configs
from knnbench.report.study import write_report
from knnbench.run.collect import collect
from knnbench.run.fit_job import run_fit_job
from knnbench.run.prepare import READER, make_split, read_as_planned
from knnbench.run.score import run_score_job
from knnbench.store import layout
from knnbench.store.tables import store_table


def forked(folder, function, *arguments):
    """So that nothing which a user's method imports or changes stays in this process."""
    _warm_up()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), gc.freeze) as pool:
        return pool.submit(_within, folder.path, function, *arguments).result()


@cache
def _shipped_config():
    return read_configs([HOME / "config/config.yaml"])


@cache
def _warm_up():
    """Once here, and not in every fork."""
    _shipped_config()
    importlib.import_module(READER)
    fingerprint.code_fingerprint(READER, "knnbench.report.study", "knnbench.run.collect")
    knnbench.estimator("enn").fit([[0], [1], [2], [3], [4]], [0, 0, 0, 0, 1])


def _within(path, function, *arguments):
    os.chdir(path)
    fingerprint.forget_module_paths()
    return function(*arguments)


def _prepare(name):
    """Makes the tables and the splits. Returns the other jobs, each with a name to count it by."""
    own = read_configs([*config_files()[1:], Path("mine.yaml")])
    project = Project(merged(_shipped_config(), own), HOME)
    study = project.study(name)
    project.remember_files()
    for data in study.datasets:
        if not data.rows.table_file.exists():
            store_table(read_as_planned(json.loads(data.reading_spec)), data.rows.table_file)
        for repeat in range(data.repeats):
            if not (parts := Path(data.parts_file(repeat))).exists():
                make_split(json.loads(data.split_spec), repeat, data.rows.table_file, parts)

    def jobs(function, label, work, spans):
        for file, repeat, numbers in spans:
            files = work.dataset.rows.table_file, Path(work.dataset.parts_file(repeat)), Path(file)
            yield label, function, (json.loads(work.spec), repeat, numbers, *files)

    runs = sorted(study.runs, key=lambda run: len(run.leaders))
    fits = [jobs(run_fit_job, run.variant.name, run, study.fit_jobs(run)) for run in runs]
    scores = [
        jobs(run_score_job, each.name, each, study.score_jobs(each)) for each in study.batches
    ]
    output = Path(layout.COLLECTED.format(study=name))
    return (
        [job for each in fits for job in each],
        [job for each in scores for job in each],
        (study.description, study.fingerprint, output),
    )


class Plan:
    """A planned run of mine.yaml, whose jobs have yet to start."""

    def __init__(self, folder, study=None, name="mine"):
        if study:
            config = {"run": [name], "studies": {name: study}}
            (folder.path / "mine.yaml").write_text(yaml.safe_dump(config))
        self._folder = folder
        self._fits, self._scores, self._collecting = forked(folder, _prepare, name)

    def _run(self, jobs):
        ran = Counter()
        for label, function, (spec, *arguments) in jobs:
            if not (self._folder.path / arguments[-1]).exists():
                classes = [name for step in spec.get("steps", []) for name in step["classes"]]
                is_users = "." in "".join([spec.get("method") or spec["classifier"][0], *classes])
                (forked if is_users else _here)(self._folder, function, spec, *arguments)
                ran[label] += len(arguments[1])
        return ran

    def fit(self):
        """The number of fits that ran, by method."""
        return self._run(self._fits)

    def finish(self, report=False):
        fitted, self.scored = self.fit(), self._run(self._scores)
        _here(self._folder, collect, *self._collecting)
        if report:
            table, published = self._collecting[2], HOME / "resources/published"
            _here(self._folder, write_report, table, published, table.with_name("report.html"))
        return fitted


def _here(folder, function, *arguments):
    """Built-in code runs in this process, which then loads each kernel once."""
    home, compiled = Path.cwd(), numba.config.CACHE_DIR
    try:
        return _within(folder.path, function, *arguments)
    finally:
        os.chdir(home)
        numba.config.CACHE_DIR = compiled


def fits_run(folder, study=None, name="mine", report=False):
    return Plan(folder, study, name).finish(report)


def command(folder, *arguments):
    forked(folder, main, [*arguments, "--configfile", "mine.yaml"])
