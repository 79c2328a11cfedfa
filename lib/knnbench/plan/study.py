"""Planning a study: one run for each level of noise, data set and method, and their jobs."""

import json
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product, starmap
from pathlib import Path
from typing import Any

from knnbench.core.errors import InputError, about
from knnbench.core.fingerprint import PACKAGE, code_fingerprint, file_checksum, fingerprint, sources
from knnbench.methods.import_scope import is_user_file
from knnbench.models.classifier import Classifier
from knnbench.plan.batching import Capacity, folds_per_job
from knnbench.plan.classifiers import Described, resolve_classifiers, resolve_measures
from knnbench.plan.data_entries import shown_url
from knnbench.plan.datasets import Dataset
from knnbench.plan.published import resolve_published
from knnbench.plan.resources import fold_seconds
from knnbench.plan.runs import Batch, Run
from knnbench.plan.steps import Steps, noise_steps, resolve_noise, variant_steps
from knnbench.plan.study_data import StudyData
from knnbench.plan.variants import Variant, check_variants, resolve_variants
from knnbench.run.provenance import shown_paths
from knnbench.run.score import score_sources, scorer_of
from knnbench.store import layout
from knnbench.store.spans import Span, plan_spans
from knnbench.tasks.common.lookup import find_task
from knnbench.tasks.common.task import Task

RUNS_IN_A_JOB = 50  # their names go on a command line


@dataclass(frozen=True)
class Study:
    name: str
    settings: dict[str, Any]  # its entry in the config, with one entry for each data set
    task: Task
    datasets: list[Dataset]
    variants: list[Variant]
    classifiers: Described
    scored_by: dict[str, list[str]]  # each method's classifiers; the first is that of folds.parquet
    measures: list[str]
    noise: list[float]
    rivals: list[dict[str, Any]]  # the tables under `published`
    capacity: Capacity
    alpha: float
    published: Path
    # The folds in a job, by folder. All studies share this, or a fold could be in two jobs.
    job_sizes: dict[str, int]

    @cached_property
    def runs(self) -> list[Run]:
        variants = {variant.name: variant for variant in self.variants}
        own = {variant.name: self._steps(variant) for variant in self.variants}
        noisy = {level: noise_steps(level) for level in self.noise}

        @cache
        def run(level: float, place: int, name: str) -> Run:
            variant, steps = variants[name], noisy[level].around(own[name])
            leader = run(level, place, variant.size_of) if variant.size_of else None
            return Run(find_task(variant.task), self.datasets[place], variant, level, steps, leader)

        return list(starmap(run, product(self.noise, range(len(self.datasets)), variants)))

    def _steps(self, variant: Variant) -> Steps:
        first = [self.classifiers[name] for name in self.scored_by[variant.name][:1]]
        classifier = Classifier(first[0]["method"], first[0]["params"]) if first else None
        return variant_steps(variant, self.task, classifier)

    def job_size(self, run: Run) -> int:
        if run.folder not in self.job_sizes:
            seconds = self.job_seconds
            if run.has_users_code:
                seconds = self.capacity.guessed_job_seconds(self._pending[run.variant.name])
            size = folds_per_job(run.parts, self.fit_seconds[run.folder], seconds)
            if stated := self.settings.get("folds_per_job"):
                size = 1 if "strata" in run.dataset.split else int(stated)
            self.job_sizes[run.folder] = size
        return self.job_sizes[run.folder]

    @cached_property
    def fit_seconds(self) -> dict[str, float]:
        """The estimated seconds of one fold or stratum, by the folder of its run."""
        return {run.folder: fold_seconds(run) for run in self.runs}

    @cached_property
    def _pending(self) -> dict[str, float]:
        """The seconds that are left to do, by method."""
        pending = {variant.name: 0.0 for variant in self.variants}
        for run in self.runs:
            if (seconds := self.fit_seconds[run.folder]) < math.inf:
                jobs = run.jobs(run.parts, run.dataset.repeats)
                folds = sum(len(job.numbers) for job in jobs if not Path(job.file).exists())
                pending[run.variant.name] += seconds * folds
        return pending

    @cached_property
    def job_seconds(self) -> float:
        """The length of a job. It shrinks with the remaining work, to keep all cores busy."""
        return self.capacity.job_seconds(sum(self._pending.values()))

    def fit_jobs(self, run: Run) -> list[Span]:
        return run.jobs(self.job_size(run), run.dataset.repeats)

    @cached_property
    def batches(self) -> list[Batch]:
        scored: dict[tuple[str, int, str], dict[str, Run]] = {}
        scorers = {}
        for run in self.runs:
            for place, name in enumerate(self.scored_by[run.variant.name]):
                described = self.classifiers[name]
                is_first = place == 0 and self.task.has_classifiers
                classifier, scorer = scorer_of(described, run.dataset.protocol, is_first, run.noise)
                scorers[scorer] = name, classifier, described["code"], scorer
                key = run.dataset.folder, run.dataset.repeats, scorer
                scored.setdefault(key, {})[run.folder] = run
        return [
            Batch(self.task, *scorers[scorer], [*runs.values()][start : start + RUNS_IN_A_JOB])
            for (*_, scorer), runs in scored.items()
            for start in range(0, len(runs), RUNS_IN_A_JOB)
        ]

    def score_jobs(self, batch: Batch) -> list[Span]:
        data = batch.dataset
        names = dict(
            zip(("table", "split", "scorer", "batch"), batch.folder.split("/"), strict=True)
        )
        # The estimate assumes that each fit keeps every row. Few do, so a job gets twice as many.
        usual = folds_per_job(data.split["folds"], fold_seconds(batch), 2 * self.job_seconds)
        per_job = self.job_sizes.setdefault(batch.folder, usual)
        return plan_spans(layout.SCORED, names, data.repeats, data.split["folds"], per_job)

    @cached_property
    def fit_files(self) -> list[str]:
        return [job.file for run in self.runs for job in self.fit_jobs(run)]

    @cached_property
    def score_files(self) -> list[str]:
        return [job.file for batch in self.batches for job in self.score_jobs(batch)]

    @cached_property
    def description(self) -> dict[str, Any]:
        """The description that is stored with the results, from which the report is written."""
        config = self.settings | {"datasets": list(map(_shown, self.settings["datasets"]))}
        return {
            "name": self.name,
            "config": json.loads(json.dumps(config)),  # with all keys as text, so that they sort
            "task": self.task.name,
            "alpha": self.alpha,
            "datasets": [data.description for data in self.datasets],
            "methods": [self._describe(variant) for variant in self.variants],
            "classifiers": self.classifiers if self.task.has_classifiers else {},
            "borrowed_classifier": None
            if self.task.has_classifiers
            else self.classifiers.get("1nn"),
            "measures": self.measures,
            "noise": self.noise,
            "published": self.rivals,
            "runs": [run.folder for run in self.runs],
            "scorers": sorted({batch.scorer_folder for batch in self.batches}),
            "missing": [],
            "own_code": self._own_code(),
        }

    def _own_code(self) -> list[str]:
        """Return the user's files that define the methods and classifiers, or that those import."""
        found = []
        runs = {run.variant.method: run for run in self.runs}.values()
        methods = [part.method for run in runs for part in run.method.parts({})]
        for method in (each for each in methods if not each.is_built_in):
            found += sources(*method.code()[0])
        for each in self.classifiers.values():
            found += score_sources(self.task, Classifier(each["method"], {}))
        files = (source.path for source in found if is_user_file(str(source.path)))
        return shown_paths(files, (method.name for method in methods))

    def _describe(self, variant: Variant) -> dict[str, Any]:
        names = self.scored_by[variant.name] if self.task.has_classifiers else []
        k = Classifier(self.classifiers[names[0]]["method"], {}).k if names else 1
        return vars(variant) | {"classifier_k": k, "classifiers": names}

    @cached_property
    def fingerprint(self) -> str:
        """A fingerprint that changes whenever the study's table or report has to be made again."""
        shown = [*PACKAGE.glob("report/templates/*.*"), *self.published.glob("*.yaml")]
        templates = sorted(map(file_checksum, shown))
        task = self.task.fit.__module__
        code = code_fingerprint("knnbench.run.collect", "knnbench.report.study", task)
        config = self.description["config"] | {"folds_per_job": None}  # which changes no result
        return fingerprint(self.description | {"config": config}, code, templates)


def plan_study(
    data: StudyData,
    published: Path,
    capacity: Capacity,
    job_sizes: dict[str, int],
    without_files: bool = False,
) -> Study:
    """With `without_files`, an absent data file is assumed to be as it was in the last run."""
    name, task, datasets, settings = data
    with about(f"study {name}"):
        measures, noise = resolve_measures(settings, task), resolve_noise(settings, task)
        variants = [
            each for item in settings["methods"] for each in resolve_variants(item, settings, task)
        ]
        _reject_repeats("data sets", (dataset.name for dataset in datasets))
        _reject_repeats("methods", (variant.name for variant in variants))
        check_variants(variants)
        rivals = resolve_published(
            settings, task, datasets, measures, noise, published, name if without_files else None
        )
        classifiers, names = resolve_classifiers(settings, task, variants)
    scored_by = {variant.name: each for variant, each in zip(variants, names, strict=True)}
    return Study(
        name, settings, task, datasets, variants, classifiers, scored_by, measures, noise, rivals,
        capacity, settings.get("alpha", 0.05), published, job_sizes,
    )  # fmt: skip


def _shown(dataset: str | dict[str, Any]) -> str | dict[str, Any]:
    if isinstance(dataset, dict) and "url" in dataset:
        return dataset | {"url": shown_url(dataset["url"])}
    return dataset


def _reject_repeats(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} {what} are called {name!r}; give each its own `name`")
