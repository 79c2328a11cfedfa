"""Asking a finished study for its predictions or its folds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knnbench.core.errors import InputError, unknown_name
from knnbench.core.fingerprint import fingerprint
from knnbench.run.fold_results import FoldResult, FoldResults, noise_level
from knnbench.store.results import load_study, noise_levels
from knnbench.tasks.common.lookup import find_task


@dataclass(frozen=True)
class StudyFold:
    """The data and the result of one method on one fold, as `knnbench.folds` yields them.

    Attributes
    ----------
    dataset, method : str
        The names of the data set and the method in the study.
    repeat, fold : int
        The numbers of the repetition and of the fold within it, counted from 0.
    X_train, X_test : ndarray of shape (n_rows, n_columns)
        The training and test rows, imputed and scaled by the training rows. `X_train` is what the
        method received as `train.X`.
    y_train, y_test : ndarray of shape (n_rows,) or (n_rows, n_targets)
        The class numbers of those rows, their targets, or a 0 or a 1 for each label.
    X_prototypes, y_prototypes : ndarray or None
        The rows that the method selected or generated, and their classes or targets. They are None
        if the method is a classifier or a regressor.
    projection : ndarray of shape (n_columns, n_components) or None
        The method's projection, if it has one. `X_prototypes` then lies in the space of
        `X_train @ projection`. A diagonal projection is given as a square matrix.
    train_rows, test_rows : ndarray of int
        The positions of the training and test rows in the data set, counted from 0.
    prototype_rows : ndarray of int or None
        The positions of the selected rows in the data set. It is None unless the method selects
        rows.
    output_names : list of str
        The name of each class number, target or label.
    noise : float
        The level of label noise, which is 0 in a study without noise.
    corrupted_rows : ndarray of int
        The positions in the data set of the training rows that label noise gave a wrong class.
    chosen : dict, list of dict or None
        The parameter values that `tune` chose, with one dict for each stratum under a stratified
        split. It is None if the method was not tuned.
    """

    dataset: str
    method: str
    repeat: int
    fold: int
    X_train: np.ndarray
    y_train: np.ndarray
    X_prototypes: np.ndarray | None
    y_prototypes: np.ndarray | None
    X_test: np.ndarray
    y_test: np.ndarray
    train_rows: np.ndarray
    prototype_rows: np.ndarray | None
    test_rows: np.ndarray
    output_names: list[str]
    noise: float
    corrupted_rows: np.ndarray
    chosen: dict[str, Any] | list[dict[str, Any]] | None
    projection: np.ndarray | None = None


def _chosen(what: str, name: str | None, described: list[dict[str, Any]]) -> list[str]:
    names = [each["name"] for each in described]
    if name is not None and name not in names:
        raise unknown_name(what, name, names)
    return names if name is None else [name]


def verified_results(
    study: dict[str, Any],
    datasets: list[str],
    methods: list[str],
    scored: bool,
    noise: float | None = None,
) -> Iterator[tuple[str, FoldResult]]:
    """Yield results after checking that the cache holds the fits that the table was made from.

    Without `noise`, they are those of the study's lowest level.
    """
    for dataset in (each for each in study["datasets"] if each["name"] in datasets):
        results = FoldResults(study, dataset["name"], methods, noise)
        keys: dict[str, list[str]] = {method: [] for method in methods}
        for result in results(scored=False):
            keys[result.method].append(result.key)
        for method, collected in dataset.get("fits", {}).get(str(results.noise), {}).items():
            if method in keys and fingerprint(keys[method]) != collected:
                raise InputError(
                    f"the fits of {method} on {dataset['name']} have changed since the table of "
                    f"{study['name']} was made; run the study again"
                )
        yield from ((dataset["name"], result) for result in results(scored))


def _asked_for(
    study: dict[str, Any],
    dataset: str | None,
    method: str | None,
    noise: float | None,
    scored: bool,
) -> Iterator[tuple[str, FoldResult]]:
    """An argument that is None stands for all. An unknown name is refused before iterating."""
    datasets = _chosen(f"data set in {study['name']}", dataset, study["datasets"])
    methods = _chosen(f"method in {study['name']}", method, study["methods"])
    levels = noise_levels(study) if noise is None else [noise_level(study, noise)]
    return (
        each
        for level in levels
        for each in verified_results(study, datasets, methods, scored, level)
    )


def stored_folds(
    name: str, dataset: str | None, method: str | None, noise: float | None = None
) -> Iterator[StudyFold]:
    study = load_study(name).study

    def as_fold(dataset: str, result: FoldResult) -> StudyFold:
        fold, model = result.fold, result.model
        W = model.projection if model else None
        return StudyFold(
            dataset=dataset,
            method=result.method,
            repeat=fold.data.repeat,
            fold=fold.number,
            X_train=fold.X_train,
            y_train=fold.y_train,
            X_prototypes=model.X if model else None,
            y_prototypes=model.y if model else None,
            X_test=fold.X_test,
            y_test=fold.y_test,
            train_rows=fold.train.copy(),
            prototype_rows=model.rows if model else None,
            test_rows=fold.test.copy(),
            output_names=list(fold.data.table.output_names),
            noise=result.noise,
            corrupted_rows=result.corrupted.copy(),
            chosen=result.chosen,
            projection=np.diag(W) if W is not None and W.ndim == 1 else W,
        )

    return (as_fold(*each) for each in _asked_for(study, dataset, method, noise, scored=False))


def predictions(
    name: str, dataset: str | None = None, method: str | None = None, noise: float | None = None
) -> pd.DataFrame:
    """Return a row for each test row and classifier, or for each test row and target."""
    study = load_study(name).study
    task, frames = find_task(study["task"]), []
    for each, result in _asked_for(study, dataset, method, noise, scored=True):
        fold = result.fold
        names = fold.data.table.output_names
        for classifier, scored in result.scored.items():
            outcome = task.outcome(fold, result.fit, scored)
            rows = task.target_kind.prediction_columns(fold.test, fold.y_test, outcome, names)
            keys: dict[str, Any] = {
                "dataset": each,
                "method": result.method,
                "classifier": classifier,
            }
            if any(noise_levels(study)):
                keys["noise"] = result.noise
            keys |= {"repeat": fold.data.repeat, "fold": fold.number}
            frames.append(pd.DataFrame(keys | rows))
    return pd.concat(frames, ignore_index=True)
