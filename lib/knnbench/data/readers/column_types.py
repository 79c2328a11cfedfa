"""Turning columns of text into numeric and categorical columns.

An ambiguous value is an error that names its line, the value and the setting that settles it.
The `options` of these functions come from `resolve_columns`, and they append to `warnings`.
"""

from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knnbench.core.errors import Fix, InputError, Message
from knnbench.data.readers.grid import (
    BLOCK_CELLS,
    TEXT,
    Cells,
    as_array,
    as_text,
    describe_cell,
    in_blocks,
    is_number,
    joined,
    other_spellings,
)
from knnbench.data.readers.nominal import is_scale_with_bands, require_nominal
from knnbench.data.readers.numbers import (
    MAYBE_MISSING,
    PLAIN,
    Notation,
    missing_codes,
    notation_of,
    stored_numbers,
    to_numbers,
)
from knnbench.data.roles import split_columns
from knnbench.data.tabulate import number_as_code
from knnbench.data.targets.continuous import are_too_many_classes
from knnbench.data.targets.kind import TargetKind
from knnbench.data.times import numbers_as_times

_SPREADSHEET_ERROR = r"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!)|Err:[0-9]{3}"
_ZERO_DECIMALS = r"[.,](00?|0{4,})$"  # three zeros may be thousands
_SAY_WHICH = (
    Fix("To list the values that mean missing", "missing"),
    Fix("If none does", "missing", "[]"),
)
_LIST_CLASSES = Fix("To list the classes as they are", "levels")


def without_row_names(cells: Cells, ignored: list[str], warnings: list[Message]) -> Cells:
    """Drop the row names that R and pandas write as a first column without a heading."""
    if "" not in cells.arrays or "" in ignored:
        return cells
    names = cells.text("")
    fractions = names.str.fullmatch("[+-]?[0-9]*[.,][0-9]+").all()
    if next(iter(cells.arrays)) != "" or fractions or not names.is_unique:
        raise InputError(
            f"a column has no name ({describe_cell(names[names != ''])})",
            Fix("To leave it out", "ignore", '[""]'),
        )
    if not (np.diff(pd.to_numeric(names.astype(object), errors="coerce")) == 1).all():
        warning = (
            "The first column has no heading and no repeated value, so it was left out as the "
            "names of the rows. If it is an input, give it a heading"
        )
        warnings.append(Message(warning, Fix("To confirm that it is not", "ignore", '[""]')))
    return cells.without([""])


def typed_arrays(
    frame: pd.DataFrame,
    target_kind: TargetKind,
    options: Mapping[str, Any],
    warnings: list[Message],
) -> pd.DataFrame:
    """Type columns that come from arrays. Numbers stay, and text is read as in a CSV file."""
    words = [name for name, kind in frame.dtypes.items() if kind == TEXT]
    cells = Cells({name: pa.chunked_array([as_array(frame[name])]) for name in words}, frame.index)
    typed = dict(typed_columns(cells, target_kind, options, warnings)[0].items())
    frame = with_missing_codes(frame, options)
    for name in {*target_kind.label_columns(options["target"]), options.get("time_column")}:
        if name is not None and name not in words:
            codes = frame[name].map(number_as_code, na_action="ignore").astype(object)
            is_time = name == options.get("time_column")
            typed[name] = (
                numbers_as_times(codes, frame[name]) if is_time else codes.astype("category")
            )
    frame = frame.copy(deep=False)
    for name, column in typed.items():
        frame[name] = column
    return frame


def with_missing_codes(frame: pd.DataFrame, options: Mapping[str, Any]) -> pd.DataFrame:
    """Replace the numbers that are listed under `missing`, such as -999, by NaN."""
    if missing := options.get("missing"):
        return frame.mask(frame.isin(pd.to_numeric(missing, errors="coerce").astype(float)))
    return frame


def typed_columns(
    cells: Cells, target_kind: TargetKind, options: Mapping[str, Any], warnings: list[Message]
) -> tuple[pd.DataFrame, Notation | None]:
    """Type each column by its role and its values. An ignored column stays text.

    Also return the notation of the numbers, unless a file like this one leaves no doubt about it.
    """
    classes = target_kind.label_columns(options["target"])
    keys = [options[key] for key in ("fold_column", "group_column") if key in options]
    as_written = options["target"] if target_kind.parses_cells else []
    words = {
        *classes,
        *as_written,
        *keys,
        *options["nominal_columns"],
        *options["levels"],
        *cells.nominal,
    }
    unread = set(options["ignore"]) - set(split_columns(options))
    maybe_numbers = [name for name in cells.arrays if name not in words and name not in unread]
    notation = _notation(cells, maybe_numbers, options.get("decimal"))
    names = [name for name in maybe_numbers if name != options.get("time_column")]
    numeric = _numeric_columns(cells, names, notation, options.get("missing"))
    columns = {}
    for name in cells.without(set(numeric.columns.tolist())).arrays:
        text = cells.text(name)
        if name in unread:
            columns[name] = text.mask(text == "")
            continue
        if name in as_written:
            columns[name] = text.mask(text.isin(options.get("missing", ["?"]))).astype("category")
            continue
        column = _Column(text, notation, options.get("missing"))
        if name not in words and column.words.empty:  # only the time column is left
            columns[name] = numbers_as_times(text, column.numbers)
        elif name == options.get("time_column"):
            columns[name] = text.mask(column.gaps | column.doubtful)
        elif name in options["levels"] or (name in cells.nominal and name not in classes):
            columns[name] = column.as_declared(cells.nominal.get(name))
        elif name in classes:
            columns[name] = column.as_classes(warnings)
        elif name in keys:
            columns[name] = column.as_keys()
            if name == options.get("group_column"):
                column.warn_of_equal_numbers(columns[name], warnings)
        else:
            if name not in words:
                require_nominal(column.words, column.numbers.dropna())
            columns[name] = column.as_levels(warnings)
            column.warn_of_equal_numbers(columns[name], warnings)
    is_plain = notation == PLAIN and not cells.semicolons
    frame = pd.concat([numeric, pd.DataFrame(columns, cells.rows, copy=False)], axis=1)
    return frame[list(cells.arrays)], None if is_plain else notation


def _notation(cells: Cells, names: list[str], decimal: str | None) -> Notation:
    texts = joined(array for name in names if not is_number((array := cells.arrays[name]).type))
    is_doubtful = cells.semicolons or pc.any(pc.match_substring(texts, ",")).as_py()
    return notation_of(map(cells.text, names) if is_doubtful else [], cells.semicolons, decimal)


def _numeric_columns(
    cells: Cells, names: list[str], notation: Notation, missing: list[str] | None
) -> pd.DataFrame:
    """Read those of the named columns that hold only numbers and gaps, many at a time."""

    rows, found = len(cells.rows), [name for name in names if is_number(cells.arrays[name].type)]
    texts = [name for name in names if not is_number(cells.arrays[name].type)]
    values = np.empty((len(found) + len(texts), rows))
    for position, name in enumerate(found):
        values[position] = stored_numbers(cells.arrays[name])
        if missing:
            values[position, np.isin(values[position], missing_codes(missing))] = np.nan
    for group in in_blocks(texts, BLOCK_CELLS // rows + 1):
        text = joined(cells.arrays[name] for name in group).combine_chunks()
        # Most nominal columns show a word in their first row, and need not be read here.
        if words := set(_Column(as_text(text[::rows]), notation, missing).words.index):
            group = [name for place, name in enumerate(group) if place not in words]
            text = joined(cells.arrays[name] for name in group).combine_chunks()
        column = _Column(as_text(text), notation, missing)
        is_numeric = np.bincount(column.words.index // rows, minlength=len(group)) == 0
        numbers = column.numbers.to_numpy().reshape(len(group), rows)
        values[len(found) : len(found) + is_numeric.sum()] = numbers[is_numeric]
        found += compress(group, is_numeric)
    return pd.DataFrame(values[: len(found)].T, cells.rows, found, copy=False)


class _Column:
    """A column whose cells are sorted into numbers, missing values, doubtful ones and words."""

    def __init__(self, text: pd.Series, notation: Notation, missing: list[str] | None) -> None:
        self.text, self._gaps_are_stated = text, missing is not None
        numbers = to_numbers(text, notation)
        marks, is_unread = ["", *(["?"] if missing is None else missing)], numbers.isna()
        self.gaps = text.isin(marks) if missing or is_unread.any() else is_unread
        if missing:
            self.gaps |= numbers.isin(missing_codes(missing))
        self.numbers = numbers.mask(self.gaps)
        is_other, is_doubtful = (is_unread & ~self.gaps).to_numpy(), np.zeros(len(text), bool)
        others = text[is_other]
        # A cell such as NA is missing among numbers, but among words it could be a level.
        doubtful = others.str.lower().isin(MAYBE_MISSING if missing is None else ["?"])
        is_doubtful[is_other] = doubtful
        self.doubtful = pd.Series(is_doubtful, text.index)
        self.words = others[~doubtful]

    def as_declared(self, order: list[str] | None) -> pd.Series:
        """Return the levels without any checks, since the user or the file has declared them."""
        column = self.text.mask(self.gaps).astype(object)
        return column.astype(pd.CategoricalDtype(order and dict.fromkeys(order), bool(order)))

    def as_classes(self, warnings: list[Message]) -> pd.Series:
        numbers = self.numbers.dropna()
        is_mostly_numbers = 0 < 4 * len(self.words) < len(numbers)
        if is_mostly_numbers and not is_scale_with_bands(self.words, numbers):
            raise InputError(
                f"{describe_cell(self.words)} is a word among classes that are numbers",
                _LIST_CLASSES,
            )
        if self.doubtful.any():
            if self.words.empty or self._gaps_are_stated:
                raise self._missing_or("class")
            warning = (
                f"{self._doubtful_values()} was read as a class. If it means that the class is "
                "unknown, remove those rows"
            )
            warnings.append(Message(warning, _LIST_CLASSES))
        classes = self._categories(self.gaps, are_codes=False)
        # A target with too many classes gets its own error later.
        is_plausible = not are_too_many_classes(len(classes.cat.categories), len(classes))
        if is_plausible and (cell := self._equal_number(classes)):
            raise InputError(
                f"{cell} is the number of another class, written differently", _LIST_CLASSES
            )
        self._warn_of_spellings(self._merged(classes), None, warnings)
        return classes

    def as_keys(self) -> pd.Series:
        if self.doubtful.any():
            raise self._missing_or("name")
        return self._categories(self.gaps)

    def as_levels(self, warnings: list[Message]) -> pd.Series:
        if self.doubtful.any():
            # Beside EU, NA may be North America. Beside empty cells, it may mean something else.
            among_codes = self.words.str.fullmatch("[A-Z]{2,4}").any()
            if among_codes or self.gaps.any() or self._gaps_are_stated:
                raise self._missing_or("level")
            warnings.append(Message(f"{self._doubtful_values()} was read as missing", *_SAY_WHICH))
        return self._categories(self.gaps | self.doubtful)

    def warn_of_equal_numbers(self, values: pd.Series, warnings: list[Message]) -> None:
        self._warn_of_spellings(self._merged(values), self._equal_number(values), warnings)

    @staticmethod
    def _warn_of_spellings(merged: str | None, apart: str | None, warnings: list[Message]) -> None:
        codes = "Codes that are one number written in two ways were"
        if apart:
            advice = "If they mean the same, write them alike."
            warnings.append(Message(f"{codes} kept apart ({apart}). {advice}"))
        if merged:
            fix = Fix("To list them as different levels", "levels")
            warnings.append(Message(f"{codes} taken for one ({merged})", fix))

    def _merged(self, values: pd.Series) -> str | None:
        """Describe the first cell that was merged with another spelling, as 1.0 is with 1."""
        again = self.text[~self.text.duplicated() & values.duplicated() & values.notna()]
        return describe_cell(again) if len(again) else None

    def _equal_number(self, values: pd.Series) -> str | None:
        """Describe the first cell that was kept apart from an equal number, as 01 is from 1."""
        # Codes that are too long for a float are not compared.
        firsts = ~values.duplicated() & self.numbers.notna() & (self.text.str.len() < 16)
        again = self.text[firsts][self.numbers[firsts].duplicated()]
        return describe_cell(again) if len(again) else None

    def _doubtful_values(self) -> str:
        values = ", ".join(map(repr, self.text[self.doubtful].unique()))
        rows = f"{self.doubtful.sum():,} of {len(self.text):,} rows"
        return f"In column {self.text.name!r}, {values} ({rows})"

    def _missing_or(self, other: str) -> InputError:
        cell = describe_cell(self.text[self.doubtful])
        problem = f"{cell} could be a missing value or a {other}"
        if self._gaps_are_stated:
            as_value = Fix("To list it among the column's values", "levels")
            return InputError(problem, Fix("If it is missing", "missing"), as_value)
        return InputError(problem, *_SAY_WHICH)

    def _categories(self, gaps: pd.Series, are_codes: bool = True) -> pd.Series:
        if len(failed := self.words[self.words.str.fullmatch(_SPREADSHEET_ERROR)]):
            raise InputError(
                f"{describe_cell(failed)} is a spreadsheet's error; correct it",
                Fix("To read it as a missing value", "missing"),
            )
        text = self.text
        # The class 1.0 is the class 1, but beside 250.01, the codes 250.0 and 250.00 may differ.
        if self.words.empty and not (are_codes and (self.numbers % 1 > 0).any()):
            short = text.str.replace(_ZERO_DECIMALS, "", regex=True)
            # Beside 01, how a code is written matters.
            if not (
                are_codes and text.str.match("0[0-9]").any() and short.nunique() < text.nunique()
            ):
                text = short
        if len(variants := other_spellings(text[~gaps])):
            raise InputError(
                f"{describe_cell(variants)} differs from another value only in case, spacing or a "
                "final full stop; correct it",
                Fix("To list them as different levels", "levels"),
            )
        return text.mask(gaps).astype(object).astype("category")
