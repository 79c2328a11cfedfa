"""A run, which is one method on one data set, and a batch of runs that one classifier scores."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from knnbench.classifiers.classifier import Classifier
from knnbench.core.fingerprint import fingerprint, name_of
from knnbench.methods.method import Method
from knnbench.plan.datasets import Dataset
from knnbench.plan.variants import Variant
from knnbench.run.fit import method_of
from knnbench.store import layout
from knnbench.store.fits import fit_spans
from knnbench.store.loaded import current_generation
from knnbench.store.spans import Span
from knnbench.tasks.common.task import Task


@dataclass(frozen=True)
class Run:
    task: Task
    dataset: Dataset
    variant: Variant

    @cached_property
    def _spec(self) -> dict[str, Any]:
        return {
            "task": self.task.name,
            "fit": name_of(self.task.fit),
            "family": self.task.methods,
            "method": self.variant.method,
            "is_class": self.variant.is_class,
            "params": self.variant.params,
            "depends": list(self.variant.depends.items()),
            "code": self.variant.code,
            **self.dataset.protocol,
        }

    @property
    def method(self) -> Method:
        """As its job finds it."""
        return method_of(self._spec)

    @cached_property
    def spec(self) -> str:
        """All that a job needs to know beyond its files. No display name is in it."""
        return json.dumps(self._spec, sort_keys=True)

    @cached_property
    def first_folder(self) -> Path:
        """Where its fits go, until code that the method loads as it runs is edited."""
        label = self.variant.label
        params = dict(self.variant.params)
        if self.method.is_built_in:  # ours give the same for any number of threads
            params.pop("n_jobs", None)
        # Without the names of files: moving one changes no result.
        key = fingerprint(
            self._spec
            | {"method": label, "params": params, "depends": [*self.variant.depends.values()]}
        )
        return Path(layout.CACHE, self.dataset.folder, f"{label}-{key}")

    @cached_property
    def folder(self) -> str:
        """Below the cache."""
        first = self.first_folder
        path = first if self.method.is_built_in else current_generation(first)
        return f"{self.dataset.folder}/{path.name}"

    @property
    def threads(self) -> int:
        asked = self.variant.params.get("n_jobs")
        return asked if isinstance(asked, int) and asked > 1 else 1

    @property
    def subject(self) -> str:
        return f"{self.variant.name} on {self.dataset.name}"

    def jobs(self, folds_per_job: int, repeats: int) -> list[Span]:
        return fit_spans(self.folder, self.dataset.split, repeats, folds_per_job)


@dataclass(frozen=True)
class Batch:
    """Many fits share a score job, since starting one takes longer than scoring most fits."""

    name: str  # of the classifier
    classifier: Classifier
    code: str
    scorer: str  # the name of the classifier's first folder
    runs: list[Run]

    @property
    def dataset(self) -> Dataset:
        return self.runs[0].dataset

    @property
    def subject(self) -> str:
        return f"scoring by {self.name} on {self.dataset.name}"

    @property
    def first_folder(self) -> Path:
        return Path(layout.CACHE, self.dataset.folder, self.scorer)

    @cached_property
    def scorer_folder(self) -> str:
        """Below the cache. It moves on as a run's does."""
        return f"{self.dataset.folder}/{current_generation(self.first_folder).name}"

    @cached_property
    def folder(self) -> str:
        batch = fingerprint(sorted(run.folder for run in self.runs))
        return f"{self.scorer_folder}/{batch}"

    @cached_property
    def spec(self) -> str:
        return json.dumps(
            {
                "task": self.runs[0].task.name,
                "classifier": self.classifier,
                "code": self.code,
                "folder": self.scorer_folder,
                "runs": [run.folder for run in self.runs],
                **self.dataset.protocol,
            }
        )
