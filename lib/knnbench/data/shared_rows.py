"""Find the data sets that were made from the same rows, by the content of their inputs.

Two data sets share their rows in either of two cases:

- At least half of the smaller one's rows occur in the other, in any order. This finds copies,
  subsets, and the sets that differ only in their classes.
- They have equally many rows, and at least half of the narrower one's columns occur in the other,
  in any order. This finds one file that is read with different targets or inputs.
"""

import hashlib
import zlib
from typing import NamedTuple

import numpy as np

from knnbench.data.table import Table

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Signature(NamedTuple):
    shape: tuple[int, ...]
    rows: np.ndarray  # the hashes of the different rows
    columns: set[bytes]  # the hashes of the columns that could identify the rows


def signature_of(table: Table) -> Signature:
    rows, columns = np.zeros(len(table.inputs), np.uint64), set()
    for position in range(table.inputs.shape[1]):
        values = _comparable_values(table, position)
        rows = (rows ^ (rows >> np.uint64(29)) ^ values.view(np.uint32)) * _ODD_MULTIPLIER
        # Unrelated sets can have the same constant column, or the same counter of rows.
        present = values[~np.isnan(values)]
        if not ((present[1:] >= present[:-1]).all() or (present[1:] <= present[:-1]).all()):
            columns.add(hashlib.sha256(values.tobytes()).digest())
    return Signature(table.inputs.shape, np.unique(rows), columns)


def _comparable_values(table: Table, position: int) -> np.ndarray:
    """Return a column in a form that depends neither on its precision nor on its levels' order."""
    column = table.inputs[:, position]
    is_missing = np.isnan(column)
    if names := table.level_names[position] if table.level_names else ():
        column = np.array(list(map(_as_number, names)))[np.where(is_missing, 0, column).astype(int)]
    with np.errstate(over="ignore"):  # adding 0 turns -0.0 into 0.0
        return np.where(is_missing, np.nan, column + 0.0).astype(np.float32)


def _as_number(level: str) -> float:
    try:
        return float(level)
    except ValueError:
        return zlib.crc32(level.casefold().encode())


def share_rows(first: Signature, second: Signature) -> bool:
    if first.shape[1] == second.shape[1]:
        # A repeated row counts once, since unrelated sets of a few yes-or-no inputs have the same
        # few rows many times over.
        shared = len(np.intersect1d(first.rows, second.rows, assume_unique=True))
        if 2 * shared >= min(first.shape[0], second.shape[0]):
            return True
    shared = len(first.columns & second.columns)
    return shared > 0 and 2 * shared >= min(len(first.columns), len(second.columns))
