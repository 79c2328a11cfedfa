"""Turning new rows into a model's inputs: columns are matched by name, and levels by value.

The model decides whether a column is numeric or nominal, so no row depends on the other rows.
"""

import math
import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa

from knnbench.core.errors import InputError
from knnbench.data.list_columns import ELEMENT, is_list_of_numbers, split_lists
from knnbench.data.readers.grid import TEXT, clean_name, trimmed
from knnbench.data.readers.numbers import PLAIN, Notation, gap_marks, missing_codes, to_numbers
from knnbench.data.roles import listed, plain
from knnbench.data.spreadsheet import guarded
from knnbench.data.table import NEW_LEVEL

_FEW_ROWS = 16  # up to so many rows are quicker to convert cell by cell than column by column
_NUMERIC = {"floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"}
# A comma before exactly three digits may mark thousands.
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*|,(?![0-9]{3}$)[0-9]+)?|\.[0-9]+)(e[+-]?[0-9]{1,2})?")
_WHOLE_FLOAT = re.compile(r"-?[0-9]+\.0")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TRUTHS = {"false": 0, "true": 1}


class NotANumber(InputError):
    """A numeric input holds text."""


def inputs_of(
    frame: pd.DataFrame,
    input_names: Sequence[str],
    level_names: Sequence[Sequence[str]],
    missing: Sequence[str] | None = None,
    notation: Notation = PLAIN,
) -> np.ndarray:
    """Return the rows of a frame as [row, input]. Its other columns are not looked at.

    A gap becomes NaN, and a level that is not among an input's `level_names` becomes `NEW_LEVEL`.
    `missing` lists the marks for a gap if the user stated them, and `notation` is that of any
    numbers that the frame holds as text.
    """
    input_names, missing = tuple(input_names), None if missing is None else tuple(missing)
    labels = tuple(frame.columns.tolist())
    if lists := _lists_among(labels, input_names):
        frame = _with_elements(frame, lists)
        labels = tuple(frame.columns.tolist())
    places = find_columns(labels, input_names)
    if len(frame) <= _FEW_ROWS and missing is None:
        plain_rows = _plain_rows(frame.to_numpy()[:, places], level_names)
        if plain_rows is not None and not np.isinf(plain_rows).any():
            return plain_rows
    is_nominal = np.fromiter(map(len, level_names), bool, len(places))
    is_ready = np.array([kind.kind in "biuf" for kind in frame.dtypes.tolist()])[places]
    is_ready &= ~is_nominal

    inputs = np.empty((len(frame), len(places)))
    if is_ready.any():
        ready = frame if is_ready.sum() == len(labels) else frame.take(places[is_ready], axis=1)
        order = places[is_ready] if ready is frame else slice(None)
        inputs[:, is_ready] = ready.to_numpy(float)[:, order]
    texts = []
    for position in np.flatnonzero(~is_ready).tolist():
        column = frame.iloc[:, places[position]]
        if is_nominal[position]:
            levels = _levels(tuple(level_names[position]), missing)
            inputs[:, position] = levels.numbers_of(column, input_names[position])
        elif pd.api.types.infer_dtype(column) in _NUMERIC:
            inputs[:, position] = np.where(pd.isna(column), np.nan, column)
        else:
            texts.append(position)
    if texts:
        inputs[:, texts] = _read_numbers(frame.take(places[texts], axis=1), missing, notation)
    if missing:
        inputs[np.isin(inputs, missing_codes(missing)) & ~is_nominal] = np.nan
    if (infinite := np.isinf(inputs)).any():
        row, position = np.argwhere(infinite)[0]
        raise InputError(f"{_describe(frame, row, places[position])} is infinite; correct it")
    return inputs


def _plain_rows(cells: np.ndarray, level_names: Sequence[Sequence[str]]) -> np.ndarray | None:
    """Convert a few rows without pandas, or return None if a cell needs the general rules."""
    if cells.dtype.kind in "biuf" and not any(level_names):
        return cells.astype(float, order="C")
    if cells.dtype != object:
        return None
    inputs = np.empty(cells.shape)
    for position, names in enumerate(level_names):
        for row, cell in enumerate(cells[:, position].tolist()):
            if cell is None or cell is pd.NA or (type(cell) is float and math.isnan(cell)):
                inputs[row, position] = np.nan
            elif names and type(cell) in (str, bool, int):
                inputs[row, position] = _levels(tuple(names), None).number_of(cell)
            elif not names and type(cell) in (float, bool, int):
                inputs[row, position] = cell
            else:
                return None
    return inputs


@lru_cache(maxsize=16)
def find_columns(labels: tuple[Hashable, ...], input_names: tuple[str, ...]) -> np.ndarray:
    """Return the position of each input among a frame's column labels."""
    names = list(map(str, labels))
    exact = _positions(names)
    # A column that has the exact name of one input cannot also stand for another.
    taken = set(input_names)
    loose = _positions(["" if name in taken else plain(clean_name(name)) for name in names])
    found = [exact.get(name) or loose.get(plain(name), []) for name in input_names]
    if absent := [name for name, places in zip(input_names, found, strict=True) if not places]:
        spare = [name for name in names if name not in taken]
        problem = f"the model needs the column {absent[0]!r}, which is missing"
        if len(absent) > 1:
            problem = f"the model needs {len(absent):,} columns that are missing: {listed(absent)}"
        raise InputError(problem + f". The other columns are {listed(spare)}" * bool(spare))
    for name, places in zip(input_names, found, strict=True):
        if len(places) > 1:
            raise InputError(f"{len(places)} columns are called {name!r}; keep only one of them")
    return np.array([places[0] for places in found], int)


def _positions(keys: Sequence[Hashable]) -> dict[Hashable, list[int]]:
    positions: dict[Hashable, list[int]] = {}
    for position, key in enumerate(keys):
        positions.setdefault(key, []).append(position)
    return positions


@lru_cache(maxsize=16)
def _lists_among(
    labels: tuple[Hashable, ...], input_names: tuple[str, ...]
) -> dict[int, tuple[str, int]]:
    """Map the position of each list column that holds inputs to its name and its length."""
    names = [plain(str(label)) for label in labels]
    present, lengths = set(names), dict[str, int]()
    for name in input_names:
        if plain(name) not in present and (element := ELEMENT.fullmatch(name)):
            lengths[element[1]] = max(lengths.get(element[1], 0), int(element[2]) + 1)
    return {
        names.index(plain(name)): (name, length)
        for name, length in lengths.items()
        if plain(name) in present
    }


def _with_elements(frame: pd.DataFrame, lists: dict[int, tuple[str, int]]) -> pd.DataFrame:
    parts = [frame]
    for place, (name, length) in lists.items():
        column = frame.iloc[:, place]
        values = pa.nulls(len(column), pa.list_(pa.float64()))
        if column.notna().any():
            try:
                values = pa.array(column, from_pandas=True)
            except (pa.ArrowInvalid, pa.ArrowTypeError):
                values = pa.nulls(0)
        if not is_list_of_numbers(values.type):
            raise InputError(f"column {name!r} must hold a list of {length:,} numbers in each row")
        column = pd.Series(pd.arrays.ArrowExtensionArray(values), frame.index)
        parts.append(split_lists(name, column, length))
    return pd.concat(parts, axis=1)


def _read_numbers(
    frame: pd.DataFrame, missing: tuple[str, ...] | None, notation: Notation
) -> np.ndarray:
    """Read columns of text as numbers. They are joined first, since there may be thousands."""
    text = pd.concat([column.astype(TEXT) for _, column in frame.items()], ignore_index=True)
    numbers = to_numbers(text, notation)
    if (unread := numbers.isna() & text.notna()).any():
        others = trimmed(text[unread])
        truths = others.str.lower().astype(object).map(_TRUTHS)
        numbers[unread] = to_numbers(others, notation).fillna(truths)
        others = others[numbers[unread].isna()]
        words = others[~others.isin(missing or ()) & ~others.str.lower().isin(gap_marks(missing))]
        if len(words):
            row, place = min(divmod(each, len(frame))[::-1] for each in words.index)
            raise NotANumber(
                f"{_describe(frame, row, place)} is not a number, but the model needs one"
            )
    return numbers.to_numpy(float).reshape(frame.shape[::-1]).T


def _describe(frame: pd.DataFrame, row: int, place: int) -> str:
    cell = f"{frame.index.name or 'row'} {frame.index[row]}, column {frame.columns[place]!r}"
    return f"{cell}: {str(frame.iloc[row, place])[:80]!r}"


class _Levels:
    """Finds a value among the levels of one input, however it is typed or spelled.

    The exact spelling is tried first, and then ever looser ones. A spelling that two levels share,
    as the codes 01 and 001 share the number 1, stands for neither.
    """

    def __init__(self, names: tuple[str, ...], missing: tuple[str, ...] | None) -> None:
        self._exact = {guarded(name): number for number, name in enumerate(names)}
        self._exact |= {name: number for number, name in enumerate(names)}
        self._marks, self._missing = gap_marks(missing), missing or ()
        self._codes = set(map(_as_number, self._missing)) - {None}
        self._looser: list[tuple[Callable[[str], Hashable], dict[Hashable, list[int]]]] = [
            (spelling, _positions([spelling(clean_name(name)) for name in names]))
            for spelling in (str, _as_word, _as_number, _as_date)
        ]

    def numbers_of(self, column: Any, name: str) -> np.ndarray:
        """Return the level number of each value of a column or an array."""
        try:
            codes, values = pd.factorize(column)
        except (TypeError, pa.ArrowException):
            raise InputError(f"column {name!r} holds lists or other nested values") from None
        return np.array([*map(self.number_of, values), np.nan])[codes]  # the code of a gap is -1

    def number_of(self, value: Any) -> float:
        if (text := str(value)) in self._exact:
            return self._exact[text]
        if (text := clean_name(text)) in self._exact:
            return self._exact[text]
        if text in self._missing or text.lower() in self._marks or _as_number(text) in self._codes:
            return np.nan
        # The number 1.0 is the level 1, even beside the level 01.
        if _WHOLE_FLOAT.fullmatch(text) and text[:-2] in self._exact:
            return self._exact[text[:-2]]
        for spelling, levels in self._looser:
            if (key := spelling(text)) is not None and len(levels.get(key, ())) == 1:
                return levels[key][0]
        return NEW_LEVEL


_levels = lru_cache(maxsize=4096)(_Levels)


def _as_word(text: str) -> str:
    """Ignore case, spacing and a final full stop, as the readers of training data do."""
    return plain(normalize("NFKC", text)).rstrip(".")


def _as_number(text: str) -> Decimal | float | None:
    """Return the number that a text spells. A fraction is rounded to single precision."""
    if (text := text.lower()) in _TRUTHS:
        return _TRUTHS[text]
    if not _NUMBER.fullmatch(text):
        return None
    number = Decimal(text.replace(",", "."))
    is_whole = number == number.to_integral_value()
    return number if is_whole or abs(number) > 1e6 else float(np.float32(number))


def _as_date(text: str) -> datetime | None:
    """Workbooks and Parquet files add the time 00:00 to a date."""
    with suppress(ValueError):
        return datetime.fromisoformat(text) if _DATE.match(text) else None
    return None
