"""Reading a study's fits and scores from the cache, given its description and no config."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from knnbench.core.errors import InputError
from knnbench.models.classifier import Scored
from knnbench.models.model import Model
from knnbench.run.fit import partition_of
from knnbench.run.score import Scorer, scorer_of
from knnbench.run.steps.noise import corrupted
from knnbench.run.stored_fits import StoredFits
from knnbench.store import layout
from knnbench.store.fit_records import parts_file
from knnbench.store.results import noise_levels
from knnbench.tasks.common.fit import Fit
from knnbench.tasks.common.fold import Fold, Partition
from knnbench.tasks.common.lookup import find_task
from knnbench.tasks.common.task import Task


class FoldResult(NamedTuple):
    """The fit and the scores of one method on one fold."""

    method: str
    task: Task  # the one that fitted it
    fold: Fold  # under noise, its table has the wrong classes
    fit: Fit
    key: str
    # By classifier, in the study's order. A task without classifiers has the single key None.
    scored: dict[str | None, Scored]
    noise: float
    corrupted: np.ndarray  # the numbers of the rows with a wrong class

    @property
    def model(self) -> Model | None:
        """The model of its prototypes, or None if the method keeps or generates no rows."""
        return self.task.model(self.fold, self.fit) if self.task.model else None

    @property
    def chosen(self) -> dict[str, Any] | list[dict[str, Any]] | None:
        """The values that tuning chose: in the fold, or in each of its strata."""
        if not (values := [search["chosen"] for search in self.fit.searches or []]):
            return None
        return values if "strata" in self.fold.data.split else values[0]


def noise_level(study: dict[str, Any], asked: float | None) -> float:
    """Return the level that was asked for, after checking it, or else the study's lowest."""
    levels = noise_levels(study)
    if asked is not None and asked not in levels:
        known = ", ".join(f"{level:g}" for level in levels)
        raise InputError(f"{study['name']} has no noise level {asked:g}; it has {known}")
    return levels[0 if asked is None else levels.index(asked)]


def task_of(study: dict[str, Any], method: dict[str, Any]) -> Task:
    """Return the task that fitted one of a study's methods."""
    return find_task(method.get("task", study["task"]))


def table_file(dataset: dict[str, Any]) -> Path:
    return Path(layout.CACHE, dataset["table"], dataset["table_file"])


class FoldResults:
    """Reads the results of one data set at one level of noise, and gathers their `versions`."""

    def __init__(
        self, study: dict[str, Any], dataset: str, methods: list[str], noise: float | None = None
    ) -> None:
        self._study, self._task = study, find_task(study["task"])
        self.noise = noise_level(study, noise)
        place = [each["name"] for each in study["datasets"]].index(dataset)
        self._dataset, count = study["datasets"][place], len(study["methods"])
        place += noise_levels(study).index(self.noise) * len(study["datasets"])
        runs = study["runs"][place * count : (place + 1) * count]
        self._methods = [
            (method, run)
            for method, run in zip(study["methods"], runs, strict=True)
            if method["name"] in methods
        ]
        self._tasks = {each["name"]: task_of(study, each) for each, _ in self._methods}
        self.versions: list[dict[str, str]] = []
        self.origins: set[str | None] = set()  # of the fits that were read

    def __call__(self, scored: bool = True) -> Iterator[FoldResult]:
        """Yield each method's result on each fold. Scores that no job has stored are computed."""
        for repeat in range(self._dataset["split"]["repeats"]):
            data = self._partition(repeat)
            runs = {
                method["name"]: StoredFits(self._tasks[method["name"]], run, data)
                for method, run in self._methods
            }
            scorers = self._scorers(repeat) if scored else []
            for clean in map(data.fold, range(data.split["folds"])):
                fold = corrupted(clean, self.noise)
                wrong = np.unique(fold.train[np.nonzero(fold.y_train != clean.y_train)[0]])
                fits = {name: run.of_fold(fold.number) for name, run in runs.items()}
                self._require_equal_sizes(fits)
                keys = {name: runs[name].key(fold.number, fit) for name, fit in fits.items()}
                found: dict[tuple[str, str | None], Scored] = {}
                for classifier, names, scorer in scorers:
                    entries = scorer.entries(fold, {keys[name]: fits[name] for name in names})
                    found |= {(name, classifier): entries[keys[name]].arrays for name in names}
                    self.versions += [entry.versions for entry in entries.values()]
                for method, _ in self._methods:
                    name, classifiers = method["name"], self._classifiers(method) if scored else []
                    scores = {each: found[name, each] for each in classifiers} or {None: {}}
                    stored = fits[name], keys[name], scores
                    yield FoldResult(name, self._tasks[name], fold, *stored, self.noise, wrong)
            self.versions += [each for run in runs.values() for each in run.versions]
            self.origins.update(*(run.origins for run in runs.values()))

    def _require_equal_sizes(self, fits: dict[str, Fit]) -> None:
        """Refuse a follower whose leader has since been fitted again, and has another size."""
        for method, _ in self._methods:
            name, leader = method["name"], method.get("size_of")
            if leader in fits and fits[name].asked_size != fits[leader].size:
                raise InputError(
                    f"{leader} was fitted again after {name} took its size; have {name} made "
                    "again too, with `knnbench forget`"
                )

    def _partition(self, repeat: int) -> Partition:
        files = table_file(self._dataset), parts_file(self._methods[0][1], repeat)
        for missing in (path for path in files if not path.exists()):
            raise InputError(f"{missing} is missing; run the study again to remake it")
        return partition_of(self._dataset, *files, repeat)

    def _classifiers(self, method: dict[str, Any]) -> list[str | None]:
        """Name a method's classifiers. The one that scores a borrowed method has no name."""
        return method["classifiers"] if self._tasks[method["name"]] is self._task else [None]

    def _scorers(self, repeat: int) -> list[tuple[str | None, list[str], Scorer]]:
        """Return each classifier's name, the methods that it scores, and its scorer."""
        methods: dict[tuple[str | None, bool], list[str]] = {}
        for method, _ in self._methods:
            for place, name in enumerate(self._classifiers(method)):
                methods.setdefault((name, bool(name) and place == 0), []).append(method["name"])
        split, scorers = self._methods[0][1].rpartition("/")[0], []
        for (name, is_first), names in methods.items():
            described = (
                self._study["classifiers"][name] if name else self._study["borrowed_classifier"]
            )
            classifier, folder = scorer_of(described, self._dataset, is_first, self.noise)
            first = f"{split}/{folder}"
            used = next((each for each in self._study["scorers"] if each.startswith(first)), first)
            scorer = Scorer(self._task, classifier, used, repeat)
            scorers.append((name, names, scorer))
        return scorers
