"""The units of work in a plan.

A `Run` is one method on one data set at one level of noise. A `Bundle` is several short runs that
share a fit job, and a `Batch` is several runs that share a score job.
"""

import json
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from knnbench.core.fingerprint import fingerprint, qualified_name
from knnbench.methods.method import Method
from knnbench.models.classifier import Classifier
from knnbench.plan.datasets import Dataset
from knnbench.plan.steps import Steps
from knnbench.plan.variants import Variant
from knnbench.run.fit import method_of
from knnbench.run.keys import runs_users_code
from knnbench.store import layout
from knnbench.store.fits import fit_spans
from knnbench.store.loaded_code import current_generation
from knnbench.store.spans import Span
from knnbench.tasks.common.task import Task


def _threads_for(n_jobs: object) -> float:
    """A negative `n_jobs` asks for every core, as in scikit-learn."""
    if not isinstance(n_jobs, int):
        return 1
    return math.inf if n_jobs < 0 else max(n_jobs, 1)


@dataclass(frozen=True)
class Run:
    task: Task  # the one that fits it, which the study's task may borrow the method from
    dataset: Dataset
    variant: Variant
    noise: float
    steps: Steps
    leader: "Run | None"  # under `size_of`, the run whose size it takes and must wait for

    @cached_property
    def _spec(self) -> dict[str, Any]:
        return {
            "task": self.task.name,
            "fit": qualified_name(self.task.fit),
            "family": self.task.methods,
            "method": self.variant.method,
            "is_class": self.variant.is_class,
            **({"chain": self.variant.steps} if self.variant.steps else {}),
            "params": self.variant.params,
            "depends": list(self.variant.depends.items()),
            "code": self.variant.code,
            **self.dataset.protocol,
            "steps": self.steps.steps,
            **self.steps.settings,
        }

    @property
    def method(self) -> Method:
        """The method, found in the same way as its job finds it."""
        return method_of(self._spec)

    @cached_property
    def spec(self) -> str:
        """Everything that a job needs besides its files, as JSON. It holds no display name."""
        leader = {"leader": self.leader.folder} if self.leader else {}
        return json.dumps(self._spec | leader, sort_keys=True)

    @cached_property
    def first_folder(self) -> Path:
        """The folder of its fits, until a change to code that it loads only while running."""
        label = self.variant.label
        params = dict(self.variant.params)
        for part in self.method.parts(params):
            if part.method.is_built_in:  # their results do not depend on the number of threads
                params.pop(part.full_name("n_jobs"), None)
        steps = zip(self.variant.steps, self.method.steps, strict=True)
        chain = [step | {"method": method.label} for step, (_, method) in steps]
        # The key leaves out the names of files, since moving a file changes no result.
        key = fingerprint(
            self._spec
            | {"method": label, "params": params, "depends": [*self.variant.depends.values()]}
            | ({"chain": chain} if chain else {}),
            [leader.first_folder.name for leader in self.leaders[:1]],
        )
        return Path(layout.CACHE, self.dataset.folder, f"{label}-{key}")

    @cached_property
    def folder(self) -> str:
        """The present folder of its fits, relative to the cache."""
        first = self.first_folder
        moves = any(run.has_users_code for run in [self, *self.leaders])
        return f"{self.dataset.folder}/{(current_generation(first) if moves else first).name}"

    @cached_property
    def has_users_code(self) -> bool:
        return runs_users_code(self.method, self.steps.steps)

    @property
    def leaders(self) -> list["Run"]:
        """Its leader, that leader's leader, and so on."""
        return [self.leader, *self.leader.leaders] if self.leader else []

    @property
    def runs(self) -> list["Run"]:
        """The runs in its jobs, so that a run can be handled like a `Bundle`."""
        return [self]

    @property
    def threads(self) -> float:
        """The most that the method, or the classifier that it is tuned with, asks for."""
        tuning = self.steps.settings.get("tuning", {})
        asked = []
        for name in (part.full_name("n_jobs") for part in self.method.parts({})):
            asked += [self.variant.params.get(name), *dict(tuning.get("values", [])).get(name, [])]
        if classifier := tuning.get("classifier"):
            asked.append(classifier.params.get("n_jobs"))
        return max(map(_threads_for, asked))

    @property
    def title(self) -> str:
        return f"{self.variant.name} on {self.place}"

    @property
    def place(self) -> str:
        return self.dataset.name + (f" at noise {self.noise:g}" if self.noise else "")

    @property
    def parts(self) -> int:
        """The number of fits in a repeat: its strata if it has any, and otherwise its folds."""
        split = self.dataset.split
        return split["strata" if "strata" in split else "folds"]

    def jobs(self, per_job: int, repeats: int) -> list[Span]:
        return fit_spans(self.folder, self.dataset.split, repeats, per_job)

    def files(self, per_job: int, repeat: int, numbers: range) -> list[str]:
        """Return the files that hold these folds or strata."""
        jobs = (job for job in self.jobs(per_job, repeat + 1) if job.repeat == repeat)
        return [job.file for job in jobs if any(number in numbers for number in job.numbers)]


@dataclass(frozen=True)
class Bundle:
    """Short runs that share a fit job. Its name encodes them, since a node is told nothing else."""

    peers_folder: str
    peers: list[Run]
    chosen: int  # a bit for each of the peers, set if it is in this bundle
    threads, leader = 1, None

    @cached_property
    def runs(self) -> list[Run]:
        return [run for place, run in enumerate(self.peers) if self.chosen >> place & 1]

    @property
    def dataset(self) -> Dataset:
        return self.peers[0].dataset

    @property
    def title(self) -> str:
        return f"{', '.join(run.variant.name for run in self.runs)} on {self.peers[0].place}"

    @property
    def spec(self) -> str:
        return json.dumps({run.folder: json.loads(run.spec) for run in self.runs})

    def marker(self, job: Span) -> str:
        """Return the marker file that the bundle's job writes in place of this job's output."""
        return f"{layout.CACHE}/{self.peers_folder}-{self.chosen:x}/{Path(job.file).name}"


@dataclass(frozen=True)
class Batch:
    """Many fits share a score job, since starting one takes longer than scoring most fits."""

    task: Task
    name: str  # of the classifier
    classifier: Classifier
    code: str
    scorer: str  # the name of the classifier's first folder
    runs: list[Run]

    @property
    def dataset(self) -> Dataset:
        return self.runs[0].dataset

    @property
    def threads(self) -> float:
        return _threads_for(self.classifier.params.get("n_jobs"))

    @property
    def title(self) -> str:
        return f"scoring by {self.name} on {self.runs[0].place}"

    @property
    def first_folder(self) -> Path:
        return Path(layout.CACHE, self.dataset.folder, self.scorer)

    @cached_property
    def scorer_folder(self) -> str:
        """The classifier's folder, relative to the cache. It changes as a run's `folder` does."""
        return f"{self.dataset.folder}/{current_generation(self.first_folder).name}"

    @cached_property
    def folder(self) -> str:
        batch = fingerprint(sorted(run.folder for run in self.runs))
        return f"{self.scorer_folder}/{batch}"

    @cached_property
    def spec(self) -> str:
        return json.dumps(
            {
                "task": self.task.name,
                "classifier": self.classifier,
                "code": self.code,
                "folder": self.scorer_folder,
                "runs": [run.folder for run in self.runs],
                "noise": self.runs[0].noise,
                **self.dataset.protocol,
            }
        )
