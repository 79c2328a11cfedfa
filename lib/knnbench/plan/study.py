"""A study as runs, one for each data set and method, and the files of their jobs."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from knnbench.core.errors import InputError, about
from knnbench.core.fingerprint import PACKAGE, code_fingerprint, file_checksum, fingerprint
from knnbench.data.catalogue import Catalogue
from knnbench.plan.datasets import Dataset, resolve_dataset
from knnbench.plan.variants import Variant, resolve_variants
from knnbench.store import layout


class FoldJob(NamedTuple):
    file: str
    repeat: int
    folds: range


@dataclass(frozen=True)
class Run:
    task: str
    dataset: Dataset
    variant: Variant

    @cached_property
    def spec(self) -> str:
        """All that a job needs to know beyond its files. No display name is in it."""
        return json.dumps(
            {
                "task": self.task,
                "method": self.variant.method,
                "params": self.variant.params,
                "classifier_k": self.variant.classifier_k,
                "distance": self.dataset.distance,
                "nominal": self.dataset.nominal,
                "split": self.dataset.split,
                "code": self.variant.code,
            },
            sort_keys=True,
        )

    @cached_property
    def split_spec(self) -> str:
        code = code_fingerprint("knnbench.data.splits")
        return json.dumps({"split": self.dataset.split, "code": code}, sort_keys=True)

    @cached_property
    def wildcards(self) -> dict[str, str]:
        label = self.variant.label
        return {
            "table": self.dataset.table,
            "split": f"{self.dataset.split['kind']}-{fingerprint(self.split_spec)}",
            "run": f"{label}-{fingerprint(json.loads(self.spec) | {'method': label})}",
        }

    @property
    def folder(self) -> str:
        """Below the cache."""
        return "/".join(self.wildcards.values())

    def _file(self, pattern: str, repeat: int, numbers: range) -> str:
        return pattern.format(
            **self.wildcards, repeat=repeat, numbers=f"{numbers[0]}-{numbers[-1]}"
        )

    def fold_jobs(self, per_job: int) -> list[FoldJob]:
        """The jobs that are stored, whatever their size, and jobs of `per_job` for the rest."""
        stored: dict[int, list[range]] = {}
        for path in Path(layout.CACHE, self.folder).glob("repeat*-folds*.json"):
            if numbers := re.fullmatch(r"repeat(\d+)-folds(\d+)-(\d+)", path.stem):
                repeat, first, last = map(int, numbers.groups())
                stored.setdefault(repeat, []).append(range(first, last + 1))
        return [
            FoldJob(self._file(layout.FOLDS, repeat, folds), repeat, folds)
            for repeat in range(self.dataset.repeats)
            for folds in _cover(self.dataset.split["folds"], stored.get(repeat, []), per_job)
        ]

    def strata_files(self, repeat: int) -> list[str]:
        """The selections that the folds unite, a job each; none unless the split is stratified."""
        strata = range(self.dataset.split.get("strata", 0))
        return [self._file(layout.STRATA, repeat, strata[each : each + 1]) for each in strata]


def _cover(folds: int, stored: list[range], per_job: int) -> list[range]:
    """Spans that hold each fold once."""
    ends = {span.start: span.stop for span in sorted(stored, key=len) if span}
    spans, start = [], 0
    while start < folds:
        fresh_end = min(start + per_job, folds, *(other for other in ends if other > start))
        spans.append(range(start, ends.get(start, fresh_end)))
        start = spans[-1].stop
    return spans


@dataclass(frozen=True)
class Study:
    name: str
    task: str
    datasets: list[Dataset]
    variants: list[Variant]
    folds_per_job: int
    alpha: float
    published: Path
    # By run folder, and shared by all studies: jobs of two sizes would compute a fold twice.
    job_sizes: dict[str, int]

    def fold_jobs(self, run: Run) -> list[FoldJob]:
        return run.fold_jobs(self.job_sizes.setdefault(run.folder, self.folds_per_job))

    @cached_property
    def runs(self) -> list[Run]:
        return [
            Run(self.task, data, variant) for data in self.datasets for variant in self.variants
        ]

    @cached_property
    def jobs(self) -> list[tuple[str, str, list[str]]]:
        """For each run, its data set's name, its method's name and its files."""
        return [
            (
                run.dataset.name,
                run.variant.name,
                [job.file for job in self.fold_jobs(run)],
            )
            for run in self.runs
        ]

    @cached_property
    def description(self) -> dict[str, Any]:
        """What is stored beside the results, and what the report says of the protocol."""
        return {
            "name": self.name,
            "task": self.task,
            "alpha": self.alpha,
            "datasets": [
                {
                    "name": data.name,
                    "catalogue_name": data.catalogue_name,
                    "table": data.table,
                    "sample": data.sample,
                    "split": data.split | {"repeats": data.repeats},
                    "distance": data.distance,
                    "nominal": data.nominal,
                    **data.credits,
                }
                for data in self.datasets
            ],
            "methods": [vars(variant) for variant in self.variants],
            "runs": [run.folder for run in self.runs],
            "missing": [],
        }

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the study's table or report should."""
        shown = [*PACKAGE.glob("report/templates/*.*"), *self.published.glob("*.yaml")]
        templates = sorted(map(file_checksum, shown))
        code = code_fingerprint("knnbench.store.results", "knnbench.report.study")
        return fingerprint(self.description, code, templates)


def plan_study(
    name: str,
    settings: dict[str, Any],
    catalogue: Catalogue,
    published: Path,
    job_sizes: dict[str, int],
) -> Study:
    with about(f"study {name}"):
        datasets = []
        for item in settings["datasets"]:
            with about(f"data set {item if isinstance(item, str) else item['name']}"):
                datasets.append(resolve_dataset(item, settings, catalogue))
        variants = [
            each for item in settings["methods"] for each in resolve_variants(item, settings)
        ]
        _reject_repeats("data sets", (dataset.name for dataset in datasets))
        _reject_repeats("methods", (variant.name for variant in variants))
    per_job, alpha = int(settings.get("folds_per_job", 1)), settings.get("alpha", 0.05)
    return Study(name, settings["task"], datasets, variants, per_job, alpha, published, job_sizes)


def _reject_repeats(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} {what} are called {name!r}; give each its own `name`")
