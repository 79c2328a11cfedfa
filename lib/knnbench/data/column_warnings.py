"""Warnings about columns that can be read, but are probably not what the study should use."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from knnbench.core.errors import Fix, Message
from knnbench.data.many_levels import has_id_like_levels, memory_warnings
from knnbench.data.roles import input_names, listed
from knnbench.data.tabulate import is_nominal
from knnbench.data.targets.kind import TargetKind

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid)$|^id[\W_]|^unnamed: \d+$|^index$)|[a-z]I[Dd]$")
_FEWEST_ROWS = 10  # in fewer rows, any column can be sorted or free of repeats by chance
_FIRST_ROWS = 100


def column_warnings(
    frame: pd.DataFrame, target_kind: TargetKind, options: Mapping[str, Any]
) -> Iterator[Message]:
    inputs = frame[input_names(options, frame.columns.tolist())]
    suspects = _may_be_ids(inputs.iloc[:_FIRST_ROWS])
    if ids := [name for name in suspects if _is_id_like(frame[name].dropna())]:
        yield Message(
            f"Id-like inputs count in the distance: {listed(ids)}. An id "
            "adds noise, or gives the target away in a sorted file",
            Fix("To leave it out", "ignore"),
            Fix("If it marks rows that belong together", "group_column"),
        )
    yield from memory_warnings(inputs)
    yield from target_kind.warnings(frame[options["target"]], options)


def _may_be_ids(first_rows: pd.DataFrame) -> pd.Index:
    """Rule out most numeric columns at once, by a fraction or a repeat among their first rows."""
    is_suspect = (first_rows.dtypes != np.float64).to_numpy(copy=True)
    numbers = first_rows.loc[:, ~is_suspect]
    values = np.sort(numbers.to_numpy(float), axis=0)
    is_named = np.array([bool(_ID_NAME.search(name)) for name in numbers.columns.tolist()], bool)
    has_repeats = (values[1:] == values[:-1]).any(axis=0)
    is_suspect[~is_suspect] = ~(values > np.floor(values)).any(axis=0) & (is_named | ~has_repeats)
    return first_rows.columns[is_suspect]


def _is_id_like(column: pd.Series) -> bool:
    if not is_nominal(column) and (column.dtype != float or (column % 1 != 0).any()):
        return False
    rows, different = len(column), column.nunique()
    if _ID_NAME.search(column.name) and different > 2:
        return True
    if rows < _FEWEST_ROWS:
        return False
    if is_nominal(column):
        return has_id_like_levels(column)
    in_order = column.is_monotonic_increasing or column.is_monotonic_decreasing
    # Whole numbers of a wide range rarely repeat either, but they neither fill it nor come sorted.
    return different == rows and (in_order or column.max() - column.min() < 2 * rows)
