"""Rows of totals or means that were left in a table, known in any language by their numbers."""

import warnings
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from knnbench.data.readers.grid import SUMMARY, describe_cell

Statistic = Callable[..., Any]
_USUAL: dict[str, Statistic] = {"sum": np.nansum, "mean": np.nanmean}
_RARER: dict[str, Statistic] = {
    "median": np.nanmedian,
    "minimum": np.nanmin,
    "maximum": np.nanmax,
    "standard deviation": partial(np.nanstd, ddof=1),
}
_EDGE_ROWS = 6  # summaries come in blocks, above or below the data
_SMALL_TABLE = 20_000  # rows. A larger one gets fewer trials, to bound the time
_MOST_COLUMNS, _MOST_COLUMNS_IF_LARGE = 12, 4
_ACCEPTED_CHANCE = 0.005  # that a row of data fits as well


def summary_warnings(text: pd.DataFrame, frame: pd.DataFrame) -> list[str]:
    """`frame` has the typed columns of the `text`."""
    numeric = [name for name, kind in frame.dtypes.items() if kind == np.float64]
    compared = numeric[: _MOST_COLUMNS if len(frame) <= _SMALL_TABLE else _MOST_COLUMNS_IF_LARGE]
    with warnings.catch_warnings(action="ignore"):  # of empty columns and infinite values
        found = _find(frame[compared].to_numpy(), text.drop(columns=numeric))
    if found:
        row, statistic = found
        labels = (name for name in text if name not in numeric and text[name].iloc[row])
        cell = describe_cell(text[next(labels, numeric[0])].iloc[row:])
        return [_warning(cell, f", and its numbers are the {statistic} of other rows")]
    # The rows that it sums may have changed since.
    last = text.tail(_EDGE_ROWS)
    for (row, place), value in np.ndenumerate(last.to_numpy(object)):
        if SUMMARY.fullmatch(value) and (text.iloc[:, place] == value).sum() == 1:
            return [_warning(describe_cell(last.iloc[row:, place]))]
    return []


def _warning(cell: str, reason: str = "") -> str:
    return f"A row that looks like a summary counts as data ({cell}){reason}; if so, remove it."


def _find(values: np.ndarray, words: pd.DataFrame) -> tuple[int, str] | None:
    """A row's position, and what it is of other rows."""
    if len(values) < 3 or not values.size:
        return None
    for others, rows, tries in _candidates(values):
        if len(others) < 2:
            continue
        usual = {name: statistic(others, axis=0) for name, statistic in _USUAL.items()}
        results = {name: [result] for name, result in usual.items()}
        results["sum or mean"] = list(usual.values())
        if len(values) <= _SMALL_TABLE:
            results |= {name: [statistic(others, axis=0)] for name, statistic in _RARER.items()}
        for row in rows:
            units = np.array([_last_digit(value) for value in values[row]])
            for name, expected in results.items():
                errors = np.abs(np.array(expected) - values[row])
                fits = (errors <= 0.501 * units + 1e-9 * np.abs(values[row])).any(axis=0)
                # An id or a year may be among the columns.
                if not fits.any() or 4 * fits.sum() < 3 * np.isfinite(values[row]).sum():
                    continue
                misses = np.isfinite(values[row]).sum() - fits.sum()
                chance = _chance(values[:, fits], others[:, fits], row, units[fits])
                chance *= tries * (1 if name in _USUAL else 20) * len(fits) ** misses
                if chance < _ACCEPTED_CHANCE * (20 if _has_odd_label(words, row) else 1):
                    return row, name
    return None


def _candidates(values: np.ndarray) -> Iterator[tuple[np.ndarray, range, int]]:
    """Rows of data, the rows that may summarise them, and how many such pairs there are to try."""
    count = len(values)
    for size in range(1, min(_EDGE_ROWS, count // 2) + 1):
        yield values[:-size], range(count - size, count), 1 if size == 1 else 50
        yield values[size:], range(size), 50
    # Elsewhere, only the row that comes nearest is tried: to all others, or to those above it.
    filled, present = np.nan_to_num(values, posinf=0, neginf=0), np.isfinite(values)
    spread = filled.std(axis=0) + 1e-300
    for above in (False, True):
        add = np.cumsum if above else np.sum
        sums, counts = add(filled, axis=0) - filled, add(present, axis=0) - present
        for expected in (sums, sums / np.maximum(counts, 1)):
            distances = np.minimum(np.abs(expected - filled) / spread, 1).sum(axis=1, where=present)
            distances = np.where(present.any(axis=1), distances, np.inf)
            row = 2 + int(distances[2:].argmin()) if above else int(distances.argmin())
            others = values[:row] if above else np.delete(values, row, axis=0)
            yield others, range(row, row + 1), 10 * count


def _last_digit(value: float) -> float:
    """Its unit: 0.01 for 2.75, and 1 for 300."""
    exponent = Decimal(repr(float(value))).normalize().as_tuple().exponent
    return 10.0 ** min(exponent, 0) if isinstance(exponent, int) else np.nan


def _chance(values: np.ndarray, others: np.ndarray, row: int, units: np.ndarray) -> float:
    """That a row like the `others` has these very numbers."""
    steps = np.diff(values, axis=0)
    if np.isclose(steps, steps[0]).all():  # in 1, 2, 3 the last is the sum and the second the mean
        return 1
    spread = np.nanstd(others, axis=0, ddof=1)
    distance = (values[row] - np.nanmean(others, axis=0)) / spread
    if_normal = units / spread * np.maximum(0.4 * np.exp(-(distance**2) / 2), 1e-3)
    seen = (np.abs(others - values[row]) <= units / 2).mean(axis=0)
    chances = np.fmin(np.maximum(if_normal, seen), 1)
    # A copy of another row is one coincidence, not one for each column.
    copies = (others == values[row]).all(axis=1).mean()
    return max(float(chances.prod()), float(copies))


def _has_odd_label(words: pd.DataFrame, row: int) -> bool:
    """A word or a gap that no other row has, in a column whose words otherwise repeat."""
    return any(
        (column == column.iloc[row]).sum() == 1 and 2 * column.nunique() <= len(column) + 2
        for _, column in words.iloc[:, :_MOST_COLUMNS].items()
    )
