"""Detect whether a file uses decimal points or commas, and convert its text to numbers."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knnbench.core.errors import Fix, InputError, Message
from knnbench.data.readers.grid import as_array, as_text, describe_cell
from knnbench.data.readers.single_precision import as_printed

NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
# These mean a missing value in a numeric column, but could be categories in a nominal one.
MAYBE_MISSING = ["na", "n/a", "#n/a", "<na>", "nan", "null"]
_SIGN = "[+\N{MINUS SIGN}-]?"
_INFINITY = r"(?i:[+-]?inf(inity)?)"
_SPACING = " '\u2019\xa0\u2009\u202f"  # these mark thousands, and never decimals
_TRIAL_CELLS = 100
_DECIMAL_FIXES = (
    Fix("For decimal commas", "decimal", '","'),
    Fix("For decimal points", "decimal", '"."'),
)


class Notation(NamedTuple):
    decimal: str
    thousands: str  # the characters that may separate groups of three digits


PLAIN = Notation(".", _SPACING)


def gap_marks(missing: Collection[str] | None) -> list[str]:
    """Return, in lower case, what marks a gap among numbers besides the stated `missing` values."""
    return ["", "?", *(MAYBE_MISSING if missing is None else [])]


def missing_codes(missing: Collection[str]) -> np.ndarray:
    """Return the stated `missing` values as numbers, since -999 is also -999.0."""
    codes = pd.to_numeric([code.replace(",", ".") for code in missing], errors="coerce")
    return codes[~np.isnan(codes)]


def notation_of(
    columns: Iterable[pd.Series],
    semicolons: bool,
    decimal: str | None,
    usual: Notation | None = None,
) -> Notation:
    """Find the decimal mark of a file's columns.

    A point or a comma marks thousands only if the user has named the other one as `decimal`.
    The `usual` notation, such as that of a model's training file, holds until it is disproved.
    """
    if decimal:
        return Notation(decimal, _SPACING + ("." if decimal == "," else ","))
    columns = list(columns)
    if usual and _evidence(columns, "." if usual.decimal == "," else ",")[0] is None:
        return usual
    comma, ambiguous_comma = _evidence(columns, ",")
    if comma is None and ambiguous_comma is None and not semicolons:
        return PLAIN
    point, ambiguous_point = _evidence(columns, ".")
    if comma is not None and point is not None:
        raise InputError(
            f"{describe_cell(comma)} has a decimal comma, but {describe_cell(point)} has a point. "
            "The file must have one decimal mark",
            *_DECIMAL_FIXES,
        )
    for ambiguous, proof in [(ambiguous_comma, comma), (ambiguous_point, point)]:
        if ambiguous is not None and proof is None:
            raise InputError(
                f"{describe_cell(ambiguous)} could be a decimal or thousands", *_DECIMAL_FIXES
            )
    return Notation("." if comma is None else ",", _SPACING)


def _evidence(columns: list[pd.Series], mark: str) -> tuple[pd.Series | None, pd.Series | None]:
    """Look for cells that show whether `mark` is the decimal mark.

    Return (cells, None) if some prove that it is, as 1,5 does. Otherwise return (None, cells) with
    any ambiguous cells, such as 1,500, or else (None, None).
    """
    ambiguous = None
    for column in columns:
        if not (has_mark := pc.match_substring(as_array(column), mark)).true_count:
            continue
        marked = column[has_mark.fill_null(False).to_numpy(zero_copy_only=False)]
        grouped = marked.str.fullmatch(f"{_SIGN}[1-9][0-9]{{0,2}}([{mark}][0-9]{{3}})+")
        fraction = marked.str.fullmatch(f"{_SIGN}[0-9{_SPACING}]*[{mark}][0-9]+([eE][+-]?[0-9]+)?")
        if (fraction & ~grouped).any():
            return marked[fraction & ~grouped], None
        if ambiguous is None and grouped.any():
            ambiguous = marked[grouped]
    return None, ambiguous


def to_numbers(column: pd.Series, notation: Notation) -> pd.Series:
    """Convert a column of text to floats, with NaN for whatever is not a number."""
    cells = as_array(column)
    if notation.decimal == ".":
        is_empty = pc.equal(pc.binary_length(cells), 0)
        cells = pc.if_else(is_empty, None, cells) if is_empty.true_count else cells
        with suppress(pa.ArrowInvalid):  # most columns need none of the patterns
            cells[:_TRIAL_CELLS].cast(pa.float64())  # Arrow is slow to fail on many cells
            return pd.Series(stored_numbers(cells), column.index, name=column.name)
    coded = cells.fill_null("").dictionary_encode()  # a column of words has few different ones
    values = _by_patterns(as_text(coded.dictionary), notation)[coded.indices.to_numpy()]
    return pd.Series(values, column.index, name=column.name)


def _by_patterns(column: pd.Series, notation: Notation) -> np.ndarray:
    if column.str.contains("[^0-9.eE+-]" if notation.decimal == "." else "[^0-9,eE+-]").any():
        column = column.str.replace("\N{MINUS SIGN}", "-")
        marks = f"[{notation.thousands}]"
        grouped = rf"[+-]?[1-9][0-9]{{0,2}}({marks}[0-9]{{3}})+([{notation.decimal}][0-9]*)?"
        if (in_groups := column.str.fullmatch(grouped)).any():
            column = column.mask(in_groups, column.str.replace(marks, "", regex=True))
    if notation.decimal == ",":
        column = column.mask(column.str.contains(".", regex=False), "").str.replace(",", ".")
    numbers = column.where(column.str.fullmatch(f"({NUMBER}|{_INFINITY})"))
    return numbers.astype("float64[pyarrow]").to_numpy(dtype=float, na_value=np.nan)


def stored_numbers(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Return the floats that Arrow's numbers would be read as if they were written as text."""
    if column.type == pa.float32():
        return as_printed(column.to_numpy(zero_copy_only=False))
    if column.type == pa.float16():
        column = column.cast(pa.string())
    values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    gaps = np.isnan(values)  # the bits of a NaN count in a checksum
    return np.where(gaps, np.nan, values) if gaps.any() else values


def not_a_number(cells: pd.Series) -> Message:
    """Return the message that says that the first of `cells` is not a number."""
    problem = f"{describe_cell(cells)} is not a number"
    if "." in cells.iloc[0] and "," in cells.iloc[0]:
        return Message(f"{problem}, unless one of its marks separates thousands", *_DECIMAL_FIXES)
    return Message(problem)
