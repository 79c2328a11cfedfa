"""Asking a finished study for its predictions or its folds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knnbench.core.errors import InputError, unknown_name
from knnbench.core.fingerprint import fingerprint
from knnbench.run.answers import Answer, Answers
from knnbench.store.results import load_study
from knnbench.tasks.common.lookup import find_task


@dataclass(frozen=True)
class StudyFold:
    """One method on one fold. X is scaled and imputed as the method got it in `train.X`."""

    dataset: str
    method: str
    repeat: int
    fold: int
    X_train: np.ndarray
    y_train: np.ndarray
    X_prototypes: np.ndarray | None  # None where the task keeps no rows
    y_prototypes: np.ndarray | None
    X_test: np.ndarray
    y_test: np.ndarray
    train_rows: np.ndarray  # their numbers in the data set
    prototype_rows: np.ndarray | None  # None for generated ones too
    test_rows: np.ndarray
    output_names: list[str]  # of the classes that y numbers, or of its columns


def _chosen(what: str, name: str | None, described: list[dict[str, Any]]) -> list[str]:
    names = [each["name"] for each in described]
    if name is not None and name not in names:
        raise unknown_name(what, name, names)
    return names if name is None else [name]


def checked_answers(
    study: dict[str, Any], datasets: list[str], methods: list[str], scored: bool
) -> Iterator[tuple[str, Answer]]:
    """Only from the very fits that the study's table was made of."""
    for dataset in (each for each in study["datasets"] if each["name"] in datasets):
        answers = Answers(study, dataset["name"], methods)
        keys: dict[str, list[str]] = {method: [] for method in methods}
        for answer in answers(scored=False):
            keys[answer.method].append(answer.key)
        for method, collected in dataset.get("fits", {}).items():
            if method in keys and fingerprint(keys[method]) != collected:
                raise InputError(
                    f"the fits of {method} on {dataset['name']} have changed since the table of "
                    f"{study['name']} was made; run the study again"
                )
        yield from ((dataset["name"], answer) for answer in answers(scored))


def stored_folds(name: str, dataset: str | None, method: str | None) -> Iterator[StudyFold]:
    study = load_study(name).study
    datasets = _chosen(f"data set in {name}", dataset, study["datasets"])
    methods = _chosen(f"method in {name}", method, study["methods"])
    task = find_task(study["task"])

    def as_fold(dataset: str, answer: Answer) -> StudyFold:
        fold = answer.fold
        X_kept, y_kept, rows = task.kept(fold, answer.fit) if task.kept else (None, None, None)
        return StudyFold(
            dataset, answer.method, fold.data.repeat, fold.number, fold.matrix(fold.points.values),
            fold.known, X_kept, y_kept, fold.matrix(fold.queries), fold.truth, fold.train.copy(),
            rows, fold.test.copy(), list(fold.data.table.output_names),
        )  # fmt: skip

    return (as_fold(*each) for each in checked_answers(study, datasets, methods, scored=False))


def predictions(name: str, dataset: str | None = None, method: str | None = None) -> pd.DataFrame:
    """A row for each test row and classifier, or for each test row and target."""
    study = load_study(name).study
    datasets = _chosen(f"data set in {name}", dataset, study["datasets"])
    methods = _chosen(f"method in {name}", method, study["methods"])
    task, frames = find_task(study["task"]), []
    for each, answer in checked_answers(study, datasets, methods, scored=True):
        fold = answer.fold
        names = np.array(fold.data.table.output_names, object)
        for classifier, scored in answer.scored.items():
            outcome = task.outcome(fold, answer.fit, scored)
            if task.has_classes:
                predicted = None if outcome is None else names[outcome.predicted]
                rows = {"row": fold.test, "truth": names[fold.truth], "predicted": predicted}
            else:
                rows = {
                    "row": np.repeat(fold.test, len(names)),
                    "truth": fold.truth.ravel(),
                    "predicted": outcome.predicted.ravel(),
                    "target": np.tile(names, len(fold.test)),
                }
            keys: dict[str, Any] = {
                "dataset": each,
                "method": answer.method,
                "classifier": classifier,
            }
            keys |= {"repeat": fold.data.repeat, "fold": fold.number}
            frames.append(pd.DataFrame(keys | rows))
    return pd.concat(frames, ignore_index=True)
