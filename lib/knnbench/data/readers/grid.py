"""Finding the header of a CSV file or a sheet, and turning its rows into named columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa

from knnbench.core.errors import Fix, InputError
from knnbench.data.roles import plain

Row = tuple[int, list[str]]  # its number in the file, and its values
TEXT = "string[pyarrow]"
TOP_ROWS = 40  # the header is searched for in this many rows that are not empty
_SPACES = " \t\n\xa0\u2007\u2009\u202f\u3000\u200b\ufeff"
FIGURE = re.compile(r"[+\N{MINUS SIGN}-]?[0-9.,]*[0-9]\.?([eE][+-]?[0-9]+)?")
_STATISTIC = r"mean|average|avg\.?|median|(grand |sub)?total|sum|overall"
_MEASURE = r"rank(s|ings?)?|scores?|acc(uracy|\.)?|errors?|auc|mean|average"
# What a summary row is called. In capitals, ALL is a leukaemia data set.
SUMMARY = re.compile(
    rf"(({_STATISTIC})([ _]({_MEASURE}))?|(friedman )?rank(s|ing)?|(?-i:[Aa]ll)|min|max|wins|losses"
    r"|ties|sd|std?\.? ?dev\.?|std\.?|standard deviation)( ?\(.*\))?:?",
    re.I,
)


class Grid(NamedTuple):
    """A file's columns before they have names."""

    header: list[str] | None
    columns: list[pd.Series]  # trimmed, and indexed by line or row number
    semicolons: bool = False
    titles: Collection[Row] = ()  # what was left out above a table without a header


class Cells(NamedTuple):
    text: pd.DataFrame  # trimmed, and indexed by line or row number
    semicolons: bool = False  # as in countries where a point can mark thousands
    nominal: Mapping[str, list[str] | None] = {}  # declared so, with any order of levels
    # Parquet columns that are not read as text. In `text`, an empty column keeps the place of each.
    nested: Mapping[str, pd.Series] = {}


def clean_name(name: str) -> str:
    return normalize("NFC", name.strip(_SPACES).strip())


def is_filled(values: list[str]) -> bool:
    return bool("".join(values).strip(_SPACES))


def is_mostly_figures(values: Collection[str]) -> bool:
    filled = list(filter(None, values))
    return 2 * sum(bool(FIGURE.fullmatch(value)) for value in filled) >= len(filled)


def width_of(values: list[str]) -> int:
    """Count the values up to the last one that is not empty."""
    return next((len(values) - n for n, value in enumerate(reversed(values)) if value.strip()), 0)


def find_header(top: list[Row], wanted: Collection[str]) -> int | None:
    """Return the position of the row with the `wanted` names or, without any, with two names."""
    rows = [list(map(clean_name, values)) for _, values in top]
    filled = [sum(map(bool, names)) for names in rows]
    found = [
        position
        for position, names in enumerate(rows)
        if len(names) > 1
        and set(map(plain, wanted)) <= set(map(plain, names))
        and (wanted or filled[position] > 1)
        and (position == 0 or _is_title(rows[:position], names))
    ]
    # A title can hold a separator or a wanted name too, but it is narrower than the table.
    for position in found:
        below = max(map(width_of, rows[position + 1 : position + 6]), default=0)
        is_named = wanted or position == found[0] or not is_mostly_figures(rows[position][1:])
        if width_of(rows[position]) >= below and is_named:
            return position
    return next(iter(found), None)


def _is_title(above: list[list[str]], header: list[str]) -> bool:
    """A line as full as the header is data, which must not be lost as a title."""
    full = max(sum(map(bool, header)), 2)
    return all(row[0].startswith("# ") or sum(map(bool, row)) < full for row in above)


def count_titles(top: list[Row]) -> int:
    """Count the comments and titles above a table with no header. A title is one cell of words."""
    for position, (_, values) in enumerate(top):
        filled = list(filter(None, map(clean_name, values)))
        is_title = len(filled) == 1 and not FIGURE.fullmatch(filled[0])
        if not is_title and not is_comment(values):
            return position
    return 0


def is_comment(values: list[str]) -> bool:
    return values[0] == "#" or values[0].startswith("# ")


def no_header(first_row: str, wanted: Collection[str]) -> InputError:
    need = f"names the target {', '.join(map(repr, wanted))}" if wanted else "has two names"
    problem = f"no header was found that {need}; it starts with {first_row[:200]!r}"
    fixes = [Fix("If it has no header", "header", "false")] if wanted else []
    return InputError(problem, *fixes)


def numbered_names(count: int, first: int = 1) -> list[str]:
    """Name columns c1, c2 and so on. Bare numbers would not do, since `target: 2` is a count."""
    return [f"c{number}" for number in range(first, first + count)]


def as_text(
    cells: pa.Array | pa.ChunkedArray, rows: pd.Index | None = None, name: str | None = None
) -> pd.Series:
    """Wrap Arrow's strings in a series, without copying them."""
    return pd.Series(pd.arrays.ArrowStringArray(cells), rows, name=name, copy=False)


def in_blocks(rows: Iterable[Any], size: int) -> Iterator[list[Any]]:
    rows = iter(rows)
    return iter(lambda: list(islice(rows, size)), [])


def column_after_column(rows: list[Row]) -> pa.Array:
    """Return the values of rows of one width as one array, in which each column is a slice."""
    values = pa.array(list(chain.from_iterable(values for _, values in rows)), pa.large_string())
    return values.take(np.arange(len(values)).reshape(len(rows), -1).T.ravel())


def columns_of(rows: Iterable[Row], unit: str) -> list[pd.Series]:
    """Turn rows of one width into trimmed columns, indexed by line or row number."""
    blocks, rows = [], iter(rows)
    if (first := next(rows, None)) is None:
        raise InputError("it has a header but no rows")
    rows, width = chain([first], rows), len(first[1])
    # In blocks, since as Python strings a large file would take many gigabytes.
    while block := list(islice(rows, max(100, 1_000_000 // width))):
        numbers, values = zip(*block, strict=True)
        blocks.append(pd.DataFrame(list(values), pd.Index(numbers, name=unit), dtype=TEXT))
    columns = [column for _, column in pd.concat(blocks).items()]
    del blocks  # so that each column is freed as it is trimmed
    return [trimmed(columns.pop(0)) for _ in range(width)]


def cells_of(grid: Grid) -> Cells:
    if grid.header is None:
        numbered = zip(numbered_names(len(grid.columns)), grid.columns, strict=True)
        filled = {name: column for name, column in numbered if (column != "").any()}
        return Cells(pd.DataFrame(filled), grid.semicolons)
    text = with_names(grid.header, grid.columns)
    if place := repeated_header(grid.header, grid.columns):
        raise InputError(f"{place} repeats the header; remove it")
    return Cells(text, grid.semicolons)


def repeated_header(header: list[str], columns: list[pd.Series]) -> str | None:
    """Return the place of a row that repeats the header, as happens when files are joined."""
    names, rows = list(map(clean_name, header)), columns[0].index
    if is_mostly_figures(names):
        return None
    for name, column in zip(names, columns, strict=True):
        if name and (rows := rows[column.loc[rows] == name]).empty:
            return None
    return f"{rows.name} {rows[0]}"


def with_names(header: list[str], columns: list[pd.Series]) -> pd.DataFrame:
    """Make a data frame of the columns. Empty columns without a name are left out."""
    named = [
        (name, column)
        for name, column in zip(map(clean_name, header), columns, strict=True)
        if name or (column != "").any()
    ]
    for name, count in Counter(name for name, _ in named).items():
        if count > 1:
            problem = f"are called {name!r}" if name else "have no name"
            raise InputError(f"{count} columns {problem}; give each a name of its own")
    return pd.DataFrame(dict(named))


def trimmed(column: pd.Series) -> pd.Series:
    column = column.str.strip(_SPACES)
    return column.str.normalize("NFC") if column.str.contains("[^ -~]").any() else column


def other_spellings(column: pd.Series) -> pd.Series:
    """Find values that differ from an earlier one only in case, spacing or a final full stop."""
    spellings = column.drop_duplicates()
    alike = spellings.str.normalize("NFKC").str.casefold().str.replace(r"\s+", " ", regex=True)
    return spellings[alike.str.rstrip(".").duplicated()]


def describe_cell(cells: pd.Series) -> str:
    return f"{cells.index.name} {cells.index[0]}, column {cells.name!r}: {cells.iloc[0][:80]!r}"
