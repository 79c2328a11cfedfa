"""Running the real workflow and the real command in a scratch folder."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from knnbench.plan.config import read_config
from knnbench.store.results import load_results
from warm_python import warm_python

HOME = Path(__file__).parents[1]
# Checking the shipped studies takes longer than planning a small one.
NO_STUDIES = read_config(HOME / "config/config.yaml") | {"studies": {}, "groups": {}, "run": []}
SHORT = {"evaluations": 80}
# A study's table and its report each take longer than all the folds of these tests.
FOLDS_ONLY, NO_REPORT = ("--until", "run_folds"), ("--until", "collect_folds")


def selection(datasets, methods, **settings):
    study = {"task": "selection", "datasets": datasets, "methods": methods, "split": {"folds": 2}}
    return study | settings


def assert_same_results(*tables):
    keys = ["dataset", "method", "repeat", "fold"]
    untimed = (table.drop(columns=table.filter(like="seconds").columns) for table in tables)
    first, second = (table.sort_values(keys, ignore_index=True) for table in untimed)
    pd.testing.assert_frame_equal(first, second)


class Folder:
    def __init__(self, path):
        self.path, self.env, self.home = path, {}, HOME
        path.mkdir(exist_ok=True)
        self.data = path / "it's {my} $data; ü.csv"
        self.own = self.add_data(self.data.name, 0) | {"name": "<i>own</i> $x$"}

    @cached_property
    def python(self):
        """The interpreter of Snakemake and its jobs. A test that needs a real one assigns it."""
        return warm_python()

    def add_data(self, name, seed):
        values = np.random.default_rng(seed).normal(size=(90, 3)).round(2)
        frame = pd.DataFrame(values, columns=["a", "b", "c"])
        frame.assign(kind=np.where(frame.a > 0, "up", "down")).to_csv(self.path / name, index=False)
        return {"name": name, "path": name, "target": "kind"}

    def copy_the_code(self):
        """Run from a copy of the project, which the test may edit. Returns its package."""
        self.home = self.path.with_name("checkout")
        for name in ("lib", "config", "profiles", "workflow", "resources"):
            shutil.copytree(
                HOME / name, self.home / name, ignore=shutil.ignore_patterns("downloads")
            )
        shutil.copy(HOME / "Snakefile", self.home)
        self.env = {"PYTHONPATH": str(self.home / "lib"), "NUMBA_CACHE_DIR": str(self.home / "jit")}
        self.env["NUMBA_OPT"] = "0"  # the copy compiles its own kernels, which then hardly run
        return self.home / "lib/knnbench"

    def command(self, studies, *flags, cores=2, **config):
        (self.path / "mine.yaml").write_text(
            yaml.safe_dump({"run": list(studies), "studies": studies} | config)
        )
        flags += ("--cores", str(cores)) if cores else ()
        return [
            self.python,
            "-m",
            "snakemake",
            "-s",
            self.home / "Snakefile",
            *flags,
            "--configfile",
            "mine.yaml",
        ]

    def execute(self, command, fails=False):
        done = subprocess.run(
            command,
            cwd=self.path,
            env=os.environ | self.env,
            capture_output=True,
            text=True,
            timeout=600,
        )
        self.output = done.stdout + done.stderr
        assert bool(done.returncode) == fails, self.output
        return self.output

    def run(self, studies, *flags, fails=False, **config):
        """The rules that ran, each as often as it did, by Snakemake's own log."""
        before, fit_logs = set(self.path.glob(".snakemake/log/*")), self._fit_logs()
        self.execute(self.command(studies, *flags, **config), fails)
        log = "".join(path.read_text() for path in set(self.path.glob(".snakemake/log/*")) - before)
        written = (path.parent.name for path, _ in self._fit_logs() - fit_logs)
        self.jobs = Counter(name.rpartition("-")[0] for name in written)
        return re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", log)

    def _fit_logs(self):
        """Each run in a bundle has its own."""
        logs = self.path.glob("results/_logs/*/*/[!.]*/repeat*-folds*.json.log")
        return {(path, path.stat().st_mtime_ns) for path in logs}

    def program(self, name, *arguments, fails=False):
        """Run a command that is installed beside Python, such as `snakemake` or `knnbench`."""
        script = Path(sys.executable).with_name(name)
        return self.execute([self.python, "-P", script, *arguments], fails)

    def knnbench(self, *arguments, fails=False):
        return self.program("knnbench", *arguments, "--configfile", "mine.yaml", fails=fails)

    def folds(self, study="mine"):
        return load_results(self.path / "results" / study / "folds.parquet").folds

    def report(self, study="mine"):
        return (self.path / "results" / study / "report.html").read_text()
