"""Scoring many fits of one data set with one classifier. Stored scores are reused."""

import json
import sys
from collections.abc import Mapping
from contextlib import chdir
from pathlib import Path
from typing import Any

from knnbench.core.fingerprint import Source, code_fingerprint, fingerprint, qualified_name, sources
from knnbench.methods.loading import import_dotted
from knnbench.methods.method import code_of
from knnbench.models.classifier import Classifier
from knnbench.neighbours.compiled import cache_folder
from knnbench.run.fit import partition_of
from knnbench.run.guard import Guard, changed
from knnbench.run.steps.noise import corrupted
from knnbench.run.stored_fits import StoredFits
from knnbench.store import layout
from knnbench.store.scores import Entry, StoredScores, save_scored
from knnbench.store.spans import span_of
from knnbench.store.versions import loaded_versions
from knnbench.tasks.common.fit import Fit
from knnbench.tasks.common.fold import Fold
from knnbench.tasks.common.lookup import find_task
from knnbench.tasks.common.task import Task


def _code(task: Task, classifier: Classifier) -> tuple[list[str], list[str]]:
    """Return the modules that scoring starts from, and the versions of the libraries it uses."""
    modules: list[str] = []
    releases: list[str] = []
    if classifier.is_class:
        estimator = import_dotted(classifier.method)
        assert isinstance(estimator, type)
        modules, releases = code_of(estimator)
    return [*modules, qualified_name(task.score), __name__], releases


def score_sources(task: Task, classifier: Classifier) -> list[Source]:
    return sources(*_code(task, classifier)[0])


def score_code(task: Task, classifier: Classifier) -> str:
    names, releases = _code(task, classifier)
    return fingerprint(code_fingerprint(*names), releases)


def scorer_of(
    described: Mapping[str, Any], metric: Mapping[str, Any], is_first: bool, noise: float = 0.0
) -> tuple[Classifier, str]:
    """Return a study's classifier as set up for a data set, and the name of its first folder."""
    classifier = Classifier(described["method"], described["params"])
    classifier = classifier._replace(leave_one_out=is_first and bool(classifier.k))
    conditions = [*map(metric.get, ("distance", "nominal", "scale")), noise]
    key = fingerprint(classifier, described.get("code"), *conditions)
    return classifier, f"scored-{classifier.method}-{key}"


class Scorer:
    """Scores one repeat of a data set with one classifier. `folder` is relative to the cache."""

    def __init__(self, task: Task, classifier: Classifier, folder: str, repeat: int) -> None:
        self._task, self._classifier = task, classifier
        self._stored = StoredScores(Path(layout.CACHE, folder), repeat)

    def entries(self, fold: Fold, fits: Mapping[str, Fit]) -> dict[str, Entry]:
        """Return the scores of the fits by their keys, computing those that are not stored."""
        assert self._task.score
        found = self._stored.find(fold.number, set(fits))
        for key in (key for key in fits if key not in found):
            arrays = self._task.score(fold, fits[key], self._classifier)
            found[key] = Entry(arrays, loaded_versions())
        return found


def prepare_checks() -> None:
    """Read our own code, with which every job compares its plan, before any fork."""
    cache_folder()
    sources(__name__)


def main() -> None:
    spec, repeat, numbers, *paths = sys.argv[1:]
    output, table, parts = map(Path, paths)
    run_score_job(json.loads(spec), int(repeat), span_of(numbers), table, parts, output)


def run_score_job(
    spec: dict[str, Any], repeat: int, numbers: range, table: Path, parts: Path, output: Path
) -> None:
    task, classifier = find_task(spec["task"]), Classifier(*spec["classifier"])
    is_users = classifier.is_class and not classifier.method.startswith("sklearn.")
    guard = Guard(spec["code"], [], Path(layout.CACHE, spec["folder"]), is_users)
    if score_code(task, classifier) != spec["code"]:
        raise changed(f"the code of {classifier.method}")
    home, data = Path.cwd(), partition_of(spec, table, parts, repeat)
    runs = [StoredFits(task.borrows_from or task, run, data) for run in spec["runs"]]
    scorer = Scorer(task, classifier, spec["folder"], repeat)
    entries: dict[str, Entry] = {}
    with guard.working(score_sources(task, classifier)):
        for number in numbers:
            fits = {run.key(number, fit): fit for run in runs for fit in [run.of_fold(number)]}
            with chdir(home):
                entries |= scorer.entries(corrupted(data.fold(number), spec["noise"]), fits)
    save_scored(output, entries)
