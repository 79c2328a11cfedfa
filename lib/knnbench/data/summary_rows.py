"""A row of totals or means that was left at the end of a table, and would count as data."""

import numpy as np
import pandas as pd

from knnbench.core.errors import Message
from knnbench.data.readers.grid import SUMMARY, describe_cell

_LAST_ROWS = 6  # a table can end in several summaries
_FEWEST_ROWS = 3  # above a summary. With fewer, the 3 in 1, 2, 3 would be a sum
_MOST_COLUMNS = 12  # the first numeric columns are enough to tell
_TOLERANCE = 0.02  # in standard deviations of a column, which allows for rounding


def summary_warnings(words: pd.DataFrame, frame: pd.DataFrame) -> list[Message]:
    """Warn if one of the last rows is named as a summary, or is the sum or mean of those above.

    `frame` has the typed columns, and `words` the text of those that are not numeric.
    """
    first = max(len(frame) - _LAST_ROWS, 0)
    for row, cells in enumerate(words.iloc[first:].to_numpy(object), first):
        for name, cell in zip(words.columns, cells, strict=True):
            if SUMMARY.fullmatch(cell) and (words[name] == cell).sum() == 1:
                return [_warning(f"({describe_cell(words[name].iloc[row:])})")]
    values = frame.iloc[:, np.flatnonzero(frame.dtypes == np.float64)[:_MOST_COLUMNS]].to_numpy()
    for row in range(max(first, _FEWEST_ROWS), len(frame)):
        if statistic := _statistic_of(values[row], values[:row]):
            place = f"{frame.index.name} {frame.index[row]}"
            return [_warning(f"({place}): its numbers are the {statistic} of the rows above it")]
    return []


def _statistic_of(row: np.ndarray, above: np.ndarray) -> str | None:
    """Return "sum" or "mean" if most numbers of the row are that. One may be an id or a year."""
    sums, means, spread = np.zeros((3, len(row)))
    with np.errstate(all="ignore"):
        for place, column in enumerate(above.T):  # a copy of them all would take much memory
            if len(known := column[np.isfinite(column)]):
                sums[place], means[place], spread[place] = known.sum(), known.mean(), known.std()
        # In a column that is nearly all zeros, any row is close to the mean.
        compared = np.isfinite(row) & (row != 0) & (spread > 0)
        for name, expected in {"sum": sums, "mean": means}.items():
            fits = compared & (np.abs(row - expected) <= _TOLERANCE * spread)
            if fits.sum() >= max(2, 0.75 * compared.sum()):
                return name
    return None


def _warning(details: str) -> Message:
    return Message(f"A row that looks like a summary counts as data {details}. If so, remove it.")
