"""A data set and its partitions as arrays in files. Fold jobs load them, with NumPy alone."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from knnbench.core.files import atomic_write, reading_stored

NEW_LEVEL = -1  # among the inputs of new rows, a level that the training table does not have
_ARRAYS = ("inputs", "levels", "targets", "given_folds", "groups", "times")
_NONE = np.empty(0, np.int32)


class Table(NamedTuple):
    inputs: np.ndarray  # [row, column]; a nominal value is its level's position, a missing one NaN
    levels: np.ndarray  # [column] the number of levels, or 0 for a numeric column
    targets: np.ndarray  # [row] classes as whole numbers from 0, or [row, target] numbers
    given_folds: np.ndarray  # [row] the test fold that the files name, or empty
    output_names: list[str]  # the classes or the targets
    unordered: list[str]  # the nominal columns whose level order nobody declared
    groups: np.ndarray = _NONE  # [row] its group, numbered from 0 as they appear, or empty
    times: np.ndarray = _NONE  # [row] the rank of its time among the different times, or empty
    warnings: tuple[str, ...] = ()
    input_names: tuple[str, ...] = ()  # these two are empty in a table of format version 1
    level_names: tuple[tuple[str, ...], ...] = ()  # [column][level]
    positive_class: int | None = None  # the class that the data set's `positive` names


class Shape(NamedTuple):
    rows: int
    inputs: int
    outputs: int  # classes or targets


def shape_of(table: Table) -> Shape:
    return Shape(len(table.inputs), len(table.levels), len(table.output_names))


def checksum_of(table: Table) -> str:
    checksum = hashlib.sha256()
    for name in _ARRAYS:
        checksum.update(getattr(table, name).tobytes())
    return checksum.hexdigest()


def save_table(table: Table, path: Path) -> None:
    arrays = {name: getattr(table, name) for name in _ARRAYS}
    description = {
        "checksum": checksum_of(table),
        "shape": shape_of(table),
        "output_names": table.output_names,
        "unordered": table.unordered,
        "groups": len(np.unique(table.groups)),
        "warnings": table.warnings,
        "input_names": table.input_names,
        "level_names": table.level_names,
        "positive_class": table.positive_class,
    }
    with atomic_write(path) as file:
        np.savez(file, description=json.dumps(description), **arrays)


def load_description(path: Path) -> dict[str, Any]:
    with reading_stored(path), np.load(path) as stored:
        return json.loads(stored["description"].item())


def load_table(path: Path) -> Table:
    description = load_description(path)
    with reading_stored(path), np.load(path) as stored:
        arrays = {name: stored[name] for name in _ARRAYS}
    return Table(
        **arrays,
        output_names=description["output_names"],
        unordered=description["unordered"],
        warnings=tuple(description["warnings"]),
        input_names=tuple(description.get("input_names", ())),
        level_names=tuple(map(tuple, description.get("level_names", ()))),
        positive_class=description.get("positive_class"),
    )


def load_shape(path: Path) -> Shape:
    return Shape(*load_description(path)["shape"])


def save_parts(parts: np.ndarray, path: Path) -> None:
    with atomic_write(path) as file:
        np.savez(file, parts=parts)  # unlike a bare array, an archive carries a checksum


def load_parts(path: Path) -> np.ndarray:
    with reading_stored(path), np.load(path) as stored:
        return stored["parts"]
