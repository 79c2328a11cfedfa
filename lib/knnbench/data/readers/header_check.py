"""Checking whether the first row is a header, by comparing it with the values below it."""

from collections import Counter
from collections.abc import Collection, Iterable
from enum import Enum, auto
from textwrap import shorten

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knnbench.core.errors import Fix, InputError, Message
from knnbench.data.readers.grid import (
    FIGURE,
    Grid,
    clean_name,
    is_comment,
    joined,
    repeated_header,
)
from knnbench.data.readers.numbers import MAYBE_MISSING
from knnbench.data.roles import plain

_SAMPLE = 30  # rows that show whether a column holds numbers
_MANY_ROWS = 20  # in this many rows, it is unusual for a level to occur only in the first


class _Heading(Enum):
    NAME = auto()  # a word above numbers
    NEW_LEVEL = auto()  # a value that is not among the levels below it
    VALUE = auto()  # a number above numbers, or a word that comes again
    UNCLEAR = auto()


def check_header(grid: Grid, wanted: Collection[str], missing: Collection[str]) -> list[Message]:
    """Refuse a first row that looks like data, and warn of a doubtful one. `header` is unset."""
    assert grid.header is not None
    names = list(map(clean_name, grid.header))
    if not _may_hold_values(names, grid):
        return []
    kinds = [_kind(*pair, missing) for pair in zip(names, grid.arrays, strict=True)]
    count = Counter(kinds)
    targets = set(map(plain, wanted))
    named = {kind for name, kind in zip(names, kinds, strict=True) if plain(name) in targets}
    if count[_Heading.NAME] >= count[_Heading.VALUE] or named == {_Heading.NAME}:
        return []
    numbers = [name for name in names if FIGURE.fullmatch(name)]
    counts_up = _counts_up(names, grid.arrays)
    if counts_up and named and _Heading.VALUE not in named:  # as in 0,1,2,label
        return []
    unlike = count[_Heading.NAME] + count[_Heading.NEW_LEVEL]
    has_word_target = bool(named) and named <= {_Heading.NAME, _Heading.NEW_LEVEL}
    if len(grid.rows) >= _MANY_ROWS:
        is_likely = _could_be_names(numbers) and (
            has_word_target or unlike >= count[_Heading.VALUE]
        )
    else:
        is_likely = not numbers and (has_word_target or unlike > count[_Heading.VALUE] + 1)
    if wanted and counts_up >= (2 if _has_other_values(names, grid.columns) else 5):
        is_likely = True
    if numbers and _Heading.VALUE not in named and _dwarf_their_columns(names, grid.columns):
        is_likely = True

    shown = repr(shorten(", ".join(names), 80, placeholder=" ..."))
    has_header = Fix("If that row names the columns", "header", "true")
    has_none = Fix(f"To read it as data, with columns named c1 to c{len(names)}", "header", "false")
    if is_likely and "?" not in names:
        doubt = f"The first row ({shown}) was taken for the header, but some of it looks like data"
        return [Message(doubt, has_header, has_none)]
    if not numbers and (place := repeated_header(names, grid)):
        no_header = Fix("If the file has no header", "header", "false")
        raise InputError(f"{place} repeats the header; remove it", no_header)
    raise InputError(f"its first row looks like data ({shown})", has_none, has_header)


def headerless_warnings(grid: Grid) -> list[Message]:
    """Warn of signs of a header in a file that is read with `header: false`."""
    warnings = []
    titles = [
        " ".join(values).strip()
        for _, values in grid.titles
        if not is_comment(values) or (values[0] == "#" and len(values) == len(grid.arrays))
    ]
    if titles:
        shown = " ".join(titles)[:200]
        warnings.append(Message(f"The text above the table was left out: {shown!r}."))
    # Above numbers, a name is an error. Above words, it would pass for one more level.
    filled = (array for array in grid.arrays if array[0].as_py())
    if len(grid.rows) >= _MANY_ROWS and all(
        _kind(array[0].as_py(), array[1:], ()) is _Heading.NEW_LEVEL for array in filled
    ):
        fix = Fix("If it names the columns", "header", "true")
        warnings.append(Message("The first row counts as data, but looks like names", fix))
    return warnings


def _may_hold_values(names: list[str], grid: Grid) -> bool:
    """Return False if no heading can be of the kind VALUE, which spares a look at each column."""
    if "?" in names or any(map(FIGURE.fullmatch, names)):
        return True
    headings = pa.array(list(filter(None, names)), pa.large_string())
    return bool(pc.any(pc.is_in(joined(grid.arrays), headings)).as_py())


def _kind(name: str, column: pa.ChunkedArray, missing: Collection[str]) -> _Heading:
    gaps = {"", "?", "inf", "-inf", *MAYBE_MISSING, *map(str.lower, missing)}
    sample = [value for value in column[:_SAMPLE].to_pylist() if value.lower() not in gaps]
    if name == "?":  # UCI's missing value, which no program writes for a name
        return _Heading.VALUE
    if name.lower() in gaps:
        return _Heading.UNCLEAR
    if FIGURE.fullmatch(name):
        above_words = sample and not any(map(FIGURE.fullmatch, sample))
        return _Heading.NEW_LEVEL if above_words and not _occurs(name, column) else _Heading.VALUE
    if _occurs(name, column):
        return _Heading.VALUE
    if sample and all(map(FIGURE.fullmatch, sample)):
        return _Heading.NAME if any(map(str.isalpha, name)) else _Heading.UNCLEAR
    has_levels = 0 < len(set(sample)) <= 0.75 * len(sample)  # among ids, any one is new
    return _Heading.NEW_LEVEL if has_levels else _Heading.UNCLEAR


def _occurs(value: str, column: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.equal(column, value)).as_py())


def _could_be_names(numbers: list[str]) -> bool:
    """Numbers can be names if they are whole, like years, or in order, like wavelengths."""
    steps = np.diff(_floats(numbers))
    return all(map(str.isdecimal, numbers)) or (len(steps) > 2 and abs(np.sign(steps).mean()) == 1)


def _floats(numbers: Iterable[str]) -> np.ndarray:
    return pd.to_numeric([each.replace(",", ".") for each in numbers], errors="coerce")


def _counts_up(names: list[str], columns: list[pa.ChunkedArray]) -> int:
    """Count the headings that rise in even steps, as years do, unless the next row does so too."""
    places = [place for place, name in enumerate(names) if FIGURE.fullmatch(name)]
    headings = [names[place] for place in places]
    if len(places) < 3:
        return 2 * (headings == ["0", "1"])
    steps = np.diff(_floats(headings))
    below = np.diff(_floats(columns[place][0].as_py() for place in places))
    is_even = steps[0] > 0 and np.allclose(steps, steps[0])
    return len(places) if is_even and not np.allclose(below, steps) else 0


def _dwarf_their_columns(names: list[str], columns: list[pd.Series]) -> bool:
    """Return whether each numeric heading is far larger than its column, as a year above rates."""
    return all(
        name.isdecimal() and float(name) > 10 * np.abs(_floats(column.iloc[:_SAMPLE])).max()
        for name, column in zip(names, columns, strict=True)
        if FIGURE.fullmatch(name)
    )


def _has_other_values(names: list[str], columns: list[pd.Series]) -> bool:
    """Return whether a whole number heads a column of fractions, or one of a different range."""
    for name, column in zip(names, columns, strict=True):
        if name.isdecimal():
            sample = column.iloc[:_SAMPLE]
            whole = sample[sample.str.fullmatch("[+-]?[0-9]+")].astype(float)
            is_outside = not whole.min() <= float(name) <= whole.max()
            if whole.empty or (len(whole) >= _MANY_ROWS and is_outside):
                return True
    return False
