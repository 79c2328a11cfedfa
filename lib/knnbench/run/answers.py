"""A described study's fits and scores, fold by fold, from the cache. No config is needed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from knnbench.classifiers.classifier import Scored
from knnbench.core.errors import InputError
from knnbench.run.fit import partition_of
from knnbench.run.score import Scorer, scorer_of
from knnbench.run.stored_fits import StoredFits, parts_file
from knnbench.store import layout
from knnbench.tasks.common.fold import Fold, Partition, Record
from knnbench.tasks.common.lookup import find_task


class Answer(NamedTuple):
    """One method on one fold."""

    method: str
    fold: Fold
    fit: Record
    key: str
    scored: dict[
        str | None, Scored
    ]  # by classifier, the first one first; None where there are none


def table_file(dataset: dict[str, Any]) -> Path:
    return Path(layout.CACHE, dataset["table"], dataset["table_file"])


class Answers:
    """Of one data set. `versions` grows by those of each fit and score that is read."""

    def __init__(self, study: dict[str, Any], dataset: str, methods: list[str]) -> None:
        self._study, self._task = study, find_task(study["task"])
        place = [each["name"] for each in study["datasets"]].index(dataset)
        self._dataset, count = study["datasets"][place], len(study["methods"])
        runs = study["runs"][place * count : (place + 1) * count]
        self._methods = [
            (method, run)
            for method, run in zip(study["methods"], runs, strict=True)
            if method["name"] in methods
        ]
        self.versions: list[dict[str, str]] = []

    def __call__(self, scored: bool = True) -> Iterator[Answer]:
        """Scores that no job has stored are computed here."""
        for repeat in range(self._dataset["split"]["repeats"]):
            data = self._partition(repeat)
            runs = {each["name"]: StoredFits(self._task, run, data) for each, run in self._methods}
            scorers = self._scorers(repeat) if scored else []
            for fold in map(data.fold, range(data.split["folds"])):
                fits = {name: run.of_fold(fold.number) for name, run in runs.items()}
                if any(self._task.product[0] not in fit for fit in fits.values()):
                    raise InputError(
                        f"these results are of format version 1, which has no "
                        f"{self._task.product[0]}; run the study again"
                    )
                keys = {name: runs[name].key(fold.number, fit) for name, fit in fits.items()}
                found: dict[tuple[str, str], Scored] = {}
                for classifier, names, scorer in scorers:
                    entries = scorer.entries(fold, {keys[name]: fits[name] for name in names})
                    found |= {(name, classifier): entries[keys[name]].arrays for name in names}
                    self.versions += [entry.versions for entry in entries.values()]
                for method, _ in self._methods:
                    name, classifiers = method["name"], method["classifiers"] if scored else []
                    scores = {each: found[name, each] for each in classifiers}
                    yield Answer(name, fold, fits[name], keys[name], scores or {None: {}})
            self.versions += [each for run in runs.values() for each in run.versions]

    def _partition(self, repeat: int) -> Partition:
        files = table_file(self._dataset), parts_file(self._methods[0][1], repeat)
        for missing in (path for path in files if not path.exists()):
            raise InputError(f"{missing} is missing; run the study again to remake it")
        return partition_of(self._dataset, *files, repeat)

    def _scorers(self, repeat: int) -> list[tuple[str, list[str], Scorer]]:
        """Each with its classifier's name, and the methods that it scores."""
        methods: dict[tuple[str, bool], list[str]] = {}
        for method, _ in self._methods:
            for place, name in enumerate(method["classifiers"]):
                methods.setdefault((name, place == 0), []).append(method["name"])
        split, scorers = self._methods[0][1].rpartition("/")[0], []
        for (name, is_first), names in methods.items():
            described = self._study["classifiers"][name]
            classifier, folder = scorer_of(described, self._dataset, is_first)
            first = f"{split}/{folder}"
            used = next((each for each in self._study["scorers"] if each.startswith(first)), first)
            scorer = Scorer(self._task, classifier, used, repeat)
            scorers.append((name, names, scorer))
        return scorers
