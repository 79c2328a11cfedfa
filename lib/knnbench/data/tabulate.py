"""Turning a reader's data frame into a `Table` of arrays, and rows of arrays back again."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from knnbench.core.errors import Fix, InputError, Part, Setting
from knnbench.data.many_levels import reject_many_levels
from knnbench.data.readers.grid import BLOCK_CELLS
from knnbench.data.roles import input_names, resolve_columns
from knnbench.data.table import Table
from knnbench.data.targets.kind import TargetKind
from knnbench.data.times import time_ranks

# scikit-learn's PredefinedSplit marks the rows that are never tested with -1.
_TRAINING_MARK = re.compile(r"train(ing)?|-1(\.0)?", re.I)


def tabulate(
    frame: pd.DataFrame,
    target_kind: TargetKind,
    options: Mapping[str, Any],
    for_export: bool = False,
) -> Table:
    """Check the columns, and return them as arrays.

    `options["target"]` lists names, or counts the last columns; by default it is 1. With
    `for_export`, the rows belong to a finished study, so a poor choice of columns is not refused.
    """
    if frame.empty:
        raise InputError("it has no rows")
    options = resolve_columns(options, columns := frame.columns.tolist())
    frame = with_declared_types(frame, options)
    names, inputs = options["target"], frame[input_names(options, columns)]
    if inputs.columns.empty:
        raise InputError("no column is left as an input")
    values, is_float = np.empty(inputs.shape), (inputs.dtypes == np.float64).to_numpy()
    is_checked = is_float.copy()
    # Floats are copied together, since a file may have thousands of columns.
    places = slice(None) if is_float.all() else is_float  # a slice is copied much faster
    floats, step = inputs.iloc[:, places], BLOCK_CELLS // inputs.shape[1] + 1
    for start in range(0, len(inputs), step):
        block = floats.iloc[start : start + step].to_numpy(float)
        values[start : start + step, places] = block
        is_checked[places] &= ~np.isinf(block).any(axis=0)
    for name in [*names, *inputs.columns[~is_checked]]:
        if isinstance(frame[name].dtype, pd.StringDtype):
            raise InputError(
                f"column {name!r} holds dates",
                Fix("To leave it out", "ignore"),
                Fix("To order the rows by it", "time_column"),
            )
        if not is_nominal(frame[name]):
            _reject(frame[name], np.isinf(frame[name].astype(float)), "is infinite; correct it")
    for name in frame[names].columns[frame[names].isna().any()]:
        reject_gaps(frame[name], "target", *target_kind.other_tasks(frame[names]))

    targets, output_names = target_kind.encode(frame[names], options)

    if not for_export:
        reject_many_levels(inputs, declared=[*options["nominal_columns"], *options["levels"]])
        if "fold_column" in options:
            _reject_training_fold(frame[options["fold_column"]])

    levels, unordered = np.zeros(inputs.shape[1], np.int64), []
    level_names: list[tuple[str, ...]] = [()] * len(levels)
    for position in np.flatnonzero(~is_float):
        name, column = inputs.columns[position], inputs.iloc[:, position]
        if is_nominal(column):
            nominal = column.array
            levels[position] = len(nominal.categories)
            level_names[position] = tuple(map(str, nominal.categories))
            if not nominal.ordered:
                unordered.append(name)
            column = np.where(nominal.codes < 0, np.nan, nominal.codes)
        values[:, position] = column
    folds, groups, times = (
        number(reject_gaps(frame[options[key]], key.removesuffix("_column")))
        if key in options
        else np.empty(0)
        for key, number in [
            ("fold_column", _fold_numbers),
            ("group_column", _group_numbers),
            ("time_column", time_ranks),
        ]
    )
    return Table(
        values, levels, targets, folds.astype(np.int32), output_names, unordered,
        groups.astype(np.int32), times.astype(np.int32),
        input_names=tuple(map(str, inputs.columns.tolist())), level_names=tuple(level_names),
    )  # fmt: skip


def untabulate(
    values: Any,
    y: Any,
    target_kind: TargetKind,
    table: Table,
    frame: pd.DataFrame,
    options: Mapping[str, Any],
) -> pd.DataFrame:
    """Return generated rows with the columns, levels and class names of `frame`."""
    options = resolve_columns(options, list(frame.columns))
    frame, columns = with_declared_types(frame, options), {}
    for name, column in zip(
        input_names(options, list(frame.columns)), np.transpose(values), strict=True
    ):
        codes = np.nan_to_num(column, nan=-1)
        is_coded = is_nominal(frame[name])
        columns[name] = (
            pd.Categorical.from_codes(codes.astype(int), dtype=frame[name].dtype)
            if is_coded
            else column
        )
    columns |= target_kind.decode(y, table.targets, frame[options["target"]], options)
    return pd.DataFrame(columns)[[name for name in frame if name in columns]]


def without_copies(frame: pd.DataFrame, table: Table, options: Mapping[str, Any]) -> pd.DataFrame:
    """Return the frame with its numeric inputs as views of the table's, which saves memory."""
    names = input_names(resolve_columns(options, list(frame.columns)), list(frame.columns))
    shared = {
        name: values
        for name, values in zip(names, table.inputs.T, strict=True)
        if frame[name].dtype == values.dtype
    }
    columns = {name: shared[name] if name in shared else frame[name].copy() for name in frame}
    return pd.DataFrame(columns, frame.index, copy=False)


def with_declared_types(frame: pd.DataFrame, options: Mapping[str, Any]) -> pd.DataFrame:
    """Make categorical the columns that `nominal_columns` and `levels` name."""
    declared, frame = options.get("levels", {}), frame.copy(deep=False)
    for name in [*options.get("nominal_columns", []), *declared]:
        frame[name] = _as_nominal(frame[name], declared.get(name))
    return frame


def is_nominal(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def number_as_code(number: float) -> str:
    """Write a number as short text, which is never the same for two numbers."""
    short = f"{number + 0.0:.15g}"  # adding 0 turns -0.0 into 0.0
    return short if float(short) == number else repr(float(number)).removesuffix(".0")


def _as_nominal(column: pd.Series, levels: list[str] | None) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        column = column.map(number_as_code, na_action="ignore")
    if not is_nominal(column):
        column = column.astype("category")
    if levels is None:
        return column
    # A level written 0.50 or 01 also stands for the cell 0.5 or 1, unless that is a level too.
    spare = [level for level in levels if level not in column.cat.categories]
    by_number = dict(zip(pd.to_numeric(spare, errors="coerce"), spare, strict=True))
    for cell in column.cat.categories.difference(levels):
        if pd.notna(number := pd.to_numeric(cell, errors="coerce")) and number in by_number:
            column = column.cat.rename_categories({cell: by_number.pop(number)})
    _reject(column, column.notna() & ~column.isin(levels), "is not among its ", Setting("levels"))
    return column.cat.set_categories(levels, ordered=True)


def _reject_training_fold(column: pd.Series) -> None:
    """Every fold is tested in turn, so rows that were meant only for training would be scored."""
    for fold in filter(_TRAINING_MARK.fullmatch, map(str, column.unique())):
        raise InputError(
            f"column {column.name!r} marks rows as {fold!r}, but every fold is tested in turn, so "
            "these rows would be tested too. For one fixed split, put the training rows first, and "
            "use a holdout split with `train_rows`. To test them, give their fold another name"
        )


def _fold_numbers(column: pd.Series) -> np.ndarray:
    column = column.astype(object)
    numbers = pd.to_numeric(column, errors="coerce")  # so that fold 10 comes after fold 9
    return pd.factorize(column if numbers.isna().any() else numbers, sort=True)[0]


def _group_numbers(column: pd.Series) -> np.ndarray:
    return pd.factorize(column)[0]  # as they appear, so that renaming a group changes no split


def reject_gaps(column: pd.Series, role: str, *fixes: Fix) -> pd.Series:
    gaps = column.isna()
    rows = f"the {gaps.sum():,} rows without one" if gaps.sum() > 1 else "the row"
    _reject(column, gaps, f"is missing, and a {role} cannot be; complete or remove {rows}", *fixes)
    return column


def _reject(column: pd.Series, wrong: pd.Series, *problem: Part) -> None:
    if wrong.any():
        row, value = next(iter(column[wrong].items()))
        shown = "the value" if pd.isna(value) else repr(value)
        place = f"{column.index.name or 'row'} {row}, column {column.name!r}"
        raise InputError(f"{place}: {shown} ", *problem)
