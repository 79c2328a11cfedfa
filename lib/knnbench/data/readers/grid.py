"""Finding the header of a CSV file or a sheet, and turning its rows into named columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, islice
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knnbench.core.errors import Fix, InputError
from knnbench.data.roles import plain

Row = tuple[int, list[str]]  # its number in the file, and its values
TEXT = "string[pyarrow]"
BLOCK_CELLS = 2**19  # large tables are converted this many cells at a time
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


@dataclass(frozen=True)
class Grid:
    """A file's columns before they have names.

    They are Arrow's arrays, since even making a pandas series is slow for thousands of columns.
    """

    header: list[str] | None
    arrays: list[pa.ChunkedArray]  # of trimmed text
    rows: pd.Index  # their line or row numbers
    semicolons: bool = False
    titles: Collection[Row] = ()  # what was left out above a table without a header

    @cached_property
    def columns(self) -> list[pd.Series]:
        return [as_text(array, self.rows) for array in self.arrays]


class Cells(NamedTuple):
    """A file's named columns, before they have types."""

    arrays: Mapping[str, pa.ChunkedArray]  # of trimmed text, or of a Parquet file's numbers
    rows: pd.Index
    semicolons: bool = False  # as in countries where a point can mark thousands
    nominal: Mapping[str, list[str] | None] = {}  # declared so, with any order of levels
    # Parquet columns that are not read as text. In `arrays`, an empty column keeps their place.
    nested: Mapping[str, pd.Series] = {}
    mark: str = "."  # the decimal mark that numbers get as text
    strings: Collection[str] = ()  # the Parquet columns that are stored as text

    def text(self, name: str) -> pd.Series:
        """Return a column as text. It is a copy, which keeps no other column in memory."""
        chunks = written(self.arrays[name], self.mark).chunks
        return as_text(pa.concat_arrays(chunks), self.rows, name)

    def as_frame(self, names: Iterable[str]) -> pd.DataFrame:
        return pd.DataFrame({name: self.text(name) for name in names}, self.rows, copy=False)

    def without(self, names: Collection[str]) -> "Cells":
        arrays = {name: array for name, array in self.arrays.items() if name not in names}
        return self._replace(arrays=arrays)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def written(column: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    """Return values as text. A float takes its shortest form: the 32-bit 5.1 is not 5.0999999."""
    text = column.cast(pa.large_string())
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        text = pc.replace_substring(pc.replace_substring(text, "nan", ""), ".", mark)
    return text.fill_null("") if text.null_count else text


def joined(arrays: Iterable[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Return columns of text one after the other, so that one call can work on them all."""
    return pa.chunked_array([chunk for each in arrays for chunk in each.chunks], pa.large_string())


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
    keys, found, fullest = set(map(plain, wanted)), [], 0

    @cache
    def names_in(position: int) -> list[str]:
        return list(map(clean_name, top[position][1]))

    for position, (_, values) in enumerate(top):
        if len(values) <= fullest > 1:  # it cannot be fuller than a line above, so skip the work
            continue
        names = names_in(position)
        filled = sum(map(bool, names))
        # A line as full as the header is data, which must not be lost as a title.
        is_below_titles = fullest < max(filled, 2)
        is_named = keys <= set(map(plain, names)) if wanted else filled > 1
        if len(names) > 1 and is_below_titles and is_named:
            found.append(position)
        if not names[0].startswith("# "):
            fullest = max(fullest, filled)
    # A title can hold a separator or a wanted name too, but it is narrower than the table.
    for position in found if len(found) > 1 else ():
        names, next_rows = names_in(position), range(position + 1, min(position + 6, len(top)))
        below = max((width_of(names_in(each)) for each in next_rows), default=0)
        is_named = bool(wanted) or position == found[0] or not is_mostly_figures(names[1:])
        if width_of(names) >= below and is_named:
            return position
    return next(iter(found), None)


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


def columns_of(rows: Iterable[Row], unit: str) -> tuple[list[pa.ChunkedArray], pd.Index]:
    """Turn rows of one width into trimmed columns, and return those with the rows' numbers."""
    blocks, rows = [], iter(rows)
    if (first := next(rows, None)) is None:
        raise InputError("it has a header but no rows")
    # In blocks, since as Python strings a large file would take many gigabytes.
    for block in in_blocks(chain([first], rows), max(100, BLOCK_CELLS // len(first[1]))):
        numbers = np.array([number for number, _ in block])
        blocks.append((trimmed_array(column_after_column(block)), numbers))
    return columns_of_blocks(blocks, unit)


def columns_of_blocks(
    blocks: list[tuple[pa.Array, np.ndarray]], unit: str
) -> tuple[list[pa.ChunkedArray], pd.Index]:
    """Join blocks of rows. Each has its values column after column, and the rows' numbers."""
    pieces = (
        [values.slice(start, len(numbers)) for start in range(0, len(values), len(numbers))]
        for values, numbers in blocks
    )
    arrays = [pa.chunked_array(chunks, pa.large_string()) for chunks in zip(*pieces, strict=True)]
    return arrays, pd.Index(np.concatenate([numbers for _, numbers in blocks]), name=unit)


def cells_of(grid: Grid) -> Cells:
    if grid.header is None:
        numbered = zip(numbered_names(len(grid.arrays)), grid.arrays, strict=True)
        filled = {name: array for name, array in numbered if _has_values(array)}
        return Cells(filled, grid.rows, grid.semicolons)
    arrays = with_names(grid.header, grid.arrays)
    if place := repeated_header(grid.header, grid):
        raise InputError(f"{place} repeats the header; remove it")
    return Cells(arrays, grid.rows, grid.semicolons)


def repeated_header(header: list[str], grid: Grid) -> str | None:
    """Return the place of a row that repeats the header, as happens when files are joined."""
    names, rows = list(map(clean_name, header)), np.arange(len(grid.rows))
    for name, array in zip(names, grid.arrays, strict=True):
        if name and not len(rows := rows[pc.equal(array.take(rows), name).to_numpy()]):
            return None
    return None if is_mostly_figures(names) else f"{grid.rows.name} {grid.rows[rows[0]]}"


def with_names(header: list[str], arrays: list[pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
    """Name the columns. Empty columns without a name are left out."""
    named = [
        (name, array)
        for name, array in zip(map(clean_name, header), arrays, strict=True)
        if name or _has_values(array)
    ]
    for name, count in Counter(name for name, _ in named).items():
        if count > 1:
            problem = f"are called {name!r}" if name else "have no name"
            raise InputError(f"{count} columns {problem}; give each a name of its own")
    return dict(named)


def _has_values(array: pa.ChunkedArray) -> bool:
    return bool(pc.max(pc.binary_length(written(array, "."))).as_py())


def trimmed(column: pd.Series) -> pd.Series:
    return as_text(trimmed_array(as_array(column)), column.index, column.name)


def trimmed_array(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim(cells, _SPACES)
    is_foreign = pc.invert(pc.string_is_ascii(cells)).fill_null(False)
    if not is_foreign.true_count:
        return cells
    composed = [normalize("NFC", text) for text in cells.filter(is_foreign).to_pylist()]
    return pc.replace_with_mask(cells, is_foreign, pa.array(composed, cells.type))


def as_array(column: pd.Series) -> pa.Array:
    """Return a series of text as one of Arrow's arrays."""
    cells = pa.array(column, pa.large_string())
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def other_spellings(column: pd.Series) -> pd.Series:
    """Find values that differ from an earlier one only in case, spacing or a final full stop."""
    spellings = column.drop_duplicates()
    alike = spellings.str.normalize("NFKC").str.casefold().str.replace(r"\s+", " ", regex=True)
    return spellings[alike.str.rstrip(".").duplicated()]


def describe_cell(cells: pd.Series) -> str:
    return f"{cells.index.name} {cells.index[0]}, column {cells.name!r}: {cells.iloc[0][:80]!r}"
