"""A throw-away folder in which the real workflow runs."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measure import execute
from knnbench.engine.project import Project
from knnbench.plan.study import Run, Study
from knnbench.store import layout

HOME = Path(__file__).resolve().parents[1]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.snakemake = [*SNAKEMAKE, "--snakefile", str(HOME / "Snakefile")]

    def plan(self, **settings: Any) -> Study:
        """Make this the study that `self.snakemake` runs."""
        config = {"run": ["bench"], "studies": {"bench": settings}}
        (self.folder / "bench.json").write_text(json.dumps(config))
        self.snakemake += ["--configfile", "bench.json"]
        defaults = yaml.safe_load((HOME / "config" / "config.yaml").read_bytes())
        return Project(defaults | {"groups": {}} | config, HOME).study("bench")

    def prepare(self, study: Study) -> None:
        """Run all that comes before the fold jobs."""
        parts = [layout.PARTS.format(**run.wildcards, repeat=0) for run in study.runs]
        execute([*self.snakemake, "--", *set(parts)], self.folder)

    def job(self, run: Run, unit: str = "folds", *strata: str) -> list[str]:
        """The command of the run's first job, which writes job.json."""
        inputs = [each.format(**run.wildcards, repeat=0) for each in (layout.TABLE, layout.PARTS)]
        script = str(HOME / "workflow" / "scripts" / "run_job.py")
        return [sys.executable, script, run.spec, unit, "0", "0-0", "job.json", *inputs, *strata]


@contextmanager
def workspace() -> Iterator[Workspace]:
    mirror = os.environ.get("KNNBENCH_MIRROR")
    if mirror and Path(mirror).is_dir():
        os.environ["KNNBENCH_MIRROR"] = str(Path(mirror).resolve())
    with tempfile.TemporaryDirectory() as folder:
        yield Workspace(Path(folder))
