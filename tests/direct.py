"""Running a study's jobs without Snakemake, which is far quicker.

Whatever may load a user's code runs in a fork of this process, and the rest in this process itself.
A job runs if its file is missing. What rests on Snakemake's dates is tested through Snakemake.
"""

import copy
import gc
import json
import multiprocessing
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numba
import yaml

from knnbench.cli import main
from knnbench.core import fingerprint
from knnbench.engine.project import Project
from knnbench.home import CONFIG, HOME, config_files
from knnbench.plan.config import read_config, read_configs
from knnbench.report.study import write_report
from knnbench.run.collect import collect
from knnbench.run.fit_job import run_fit_job
from knnbench.run.prepare import make_split, read_as_planned
from knnbench.run.score import run_score_job
from knnbench.store import layout
from knnbench.store.tables import store_table
from scratch import Folder, selection

SHIPPED = HOME / CONFIG


def forked(folder, function, *arguments):
    """So that nothing which a user's method imports or changes stays in this process."""
    _warm_up()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), gc.freeze) as pool:
        return pool.submit(_within, folder.path, function, *arguments).result()


@cache
def _warm_up():
    """Run a small study here, so that each fork need not import and load what all studies use."""
    with TemporaryDirectory() as path:
        folder = Folder(Path(path))
        fits_run(folder, selection([folder.own], ["enn"], folds_per_job=2))


@cache
def _shipped_config():
    return read_config(SHIPPED)


def _with_config(folder, words, function, *arguments):
    """Call a function that reads the folder's config, without the shipped studies if it can.

    Checking them takes longer than planning a small study, and `prune` would plan them all. They
    stay if the config or one of the `words` names any.
    """
    files = filter(Path.exists, [folder.path / "mine.yaml", folder.path / CONFIG])
    text = " ".join([*map(str, words), *(file.read_text() for file in files)])
    shipped = _shipped_config()
    if not any(name in text for name in [*shipped["studies"], *shipped["groups"]]):
        shipped = shipped | {"studies": {}, "groups": {}, "run": []}

    def read(path):
        return copy.deepcopy(shipped) if path == SHIPPED else read_config(path)

    has_code = ".py" in text or any(folder.path.rglob("*.py"))
    with patch("knnbench.plan.config.read_config", read):
        return (forked if has_code else _here)(folder, function, *arguments)


def _within(path, function, *arguments):
    os.chdir(path)
    fingerprint.forget_module_paths()
    return function(*arguments)


def _prepare(name):
    """Makes the tables and the splits. Returns the other jobs, each with a name to count it by."""
    project = Project(read_configs([*config_files(), Path("mine.yaml")]), HOME)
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
        self._fits, self._scores, self._collecting = _with_config(folder, [name], _prepare, name)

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
    _with_config(folder, arguments, main, [*arguments, "--configfile", "mine.yaml"])
