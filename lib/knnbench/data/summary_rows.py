"""A row of totals or means that was left at the end of a table, and would count as data."""

import numpy as np
import pandas as pd

from knnbench.core.errors import Message
from knnbench.data.readers.grid import SUMMARY, describe_cell

_LAST_ROWS = 6  # a table can end in several summaries
_FEWEST_ROWS = 3  # above a summary. With fewer, the 3 in 1, 2, 3 would be a sum
_MOST_COLUMNS = 12  # the first numeric columns are enough to tell
_FITTING_SHARE = 0.75  # of the columns that can be compared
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
    fits, compared = {"sum": 0, "mean": 0}, 0
    with np.errstate(all="ignore"):
        for value, column in zip(row, above.T, strict=True):
            known = column[np.isfinite(column)]
            # In a column that is nearly all zeros, any row is close to the mean.
            if np.isfinite(value) and value != 0 and len(known) and (spread := known.std()) > 0:
                compared += 1
                for name, expected in {"sum": known.sum(), "mean": known.mean()}.items():
                    fits[name] += abs(value - expected) <= _TOLERANCE * spread
            if compared - max(fits.values()) > (1 - _FITTING_SHARE) * len(row):
                return None  # the other columns cannot make up for these
    return next((name for name in fits if fits[name] >= max(2, _FITTING_SHARE * compared)), None)


def _warning(details: str) -> Message:
    return Message(f"A row that looks like a summary counts as data {details}. If so, remove it.")
