"""Rebuild the rows that a stored fit kept or generated, in the format of the original file."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from knnbench.core.errors import InputError, unknown_name
from knnbench.data.list_columns import ListColumn
from knnbench.data.loading import read_with_frame
from knnbench.data.roles import resolve_columns
from knnbench.data.table import checksum_of
from knnbench.data.tabulate import untabulate
from knnbench.data.user_files import rows_as_read
from knnbench.models.named import NamedModel
from knnbench.plan.study_data import StudyData
from knnbench.run.file_details import with_file_details
from knnbench.run.fold_results import noise_level, task_of
from knnbench.run.queries import verified_results
from knnbench.run.training import named
from knnbench.store import layout
from knnbench.store.results import load_study


class ReducedRows(NamedTuple):
    frame: pd.DataFrame
    lists: Mapping[str, ListColumn]  # the list columns of their file
    # Projected prototypes have components for columns, and are of no use without their model.
    projecting_model: NamedModel | None = None


def reduced_rows(
    study: StudyData, dataset: str, method: str, repeat: int, fold: int, noise: float | None = None
) -> ReducedRows:
    """With label noise, the rows have the corrupted classes that the method was given."""
    if not (study.task.borrows_from or study.task).model:
        raise InputError(f"{study.name} is a {study.task.name} study, which selects no rows")
    path, (stored, folds) = layout.COLLECTED.format(study=study.name), load_study(study.name)
    described = {each["name"]: each for each in stored["datasets"]}
    configured = {each.name: each for each in study.datasets}
    _require(f"data set in {path}", dataset, described)
    _require("data set in the config", dataset, configured)
    _require(f"method in {path}", method, folds.method.unique())
    (entry,) = (each for each in stored["methods"] if each["name"] == method)
    if not task_of(stored, entry).model:
        raise InputError(f"{method} is a classifier, and has no rows to export; see `predictions`")

    noise = noise_level(stored, noise)
    folds = folds[(folds.dataset == dataset) & (folds.method == method) & (folds.noise == noise)]
    for column, number in {"repeat": repeat, "fold": fold}.items():
        if number not in folds[column].to_numpy():
            last = folds[column].max()
            raise InputError(f"{dataset} has no {column} {number}; they run from 0 to {last}")
    (rows,) = folds[(folds["repeat"] == repeat) & (folds["fold"] == fold)].selected_rows

    if not configured[dataset].reading:
        raise InputError(f"the rows are copied from the file of {dataset}, which is not here")
    paths = list(map(Path, configured[dataset].paths))
    for missing in (each for each in paths if not each.exists()):
        raise InputError(f"{missing} is missing; `snakemake --cores 1 {missing}` fetches it")
    kind = study.task.target_kind
    table, parsed = read_with_frame(
        kind, configured[dataset].reading["source"], paths, for_export=True
    )
    if checksum_of(table) != described[dataset]["checksum"]:
        raise InputError(f"{dataset} has changed since {study.name} ran on it; run the study again")
    if rows is not None and not noise:
        return ReducedRows(rows_as_read(parsed.frame, rows), parsed.lists)
    results = (result for _, result in verified_results(stored, [dataset], [method], False, noise))
    result = next(
        each for each in results if (each.fold.data.repeat, each.fold.number) == (repeat, fold)
    )
    model, targets = result.model, resolve_columns(parsed.options, list(parsed.frame))["target"]
    assert model
    if model.projection is not None:
        columns = [f"component_{number}" for number in range(1, model.X.shape[1] + 1)]
        made = pd.DataFrame(model.X, columns=columns)
        labels = kind.decode(model.y, table.targets, parsed.frame[targets], parsed.options)
        made = pd.concat([made, pd.DataFrame(labels)], axis=1)
        return ReducedRows(
            made, {}, with_file_details(named(model, table, kind, targets, method), parsed)
        )
    if model.rows is None:
        made = untabulate(
            model.prototype_inputs(), model.y, kind, table, parsed.frame, parsed.options
        )
        return ReducedRows(made, parsed.lists)
    rows = np.sort(model.rows)
    labels = result.fold.data.table.targets[rows]
    made = untabulate(table.inputs[rows], labels, kind, table, parsed.frame, parsed.options)
    kept = rows_as_read(parsed.frame, rows).copy()
    kept[targets[0]] = made[targets[0]].array
    return ReducedRows(kept, parsed.lists)


def _require(what: str, name: str, known: Iterable[str]) -> None:
    if name not in known:
        raise unknown_name(what, name, known)
