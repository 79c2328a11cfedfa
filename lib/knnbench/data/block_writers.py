"""Writing a table that arrives in blocks, in the formats of `writers`, without holding it whole."""

import math
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from knnbench.core.errors import InputError
from knnbench.core.files import atomic_write
from knnbench.data.list_columns import is_list_of_numbers
from knnbench.data.readers.grid import TEXT, as_array
from knnbench.data.spreadsheet import guarded
from knnbench.data.writers import apostrophe_notes, require_new, require_sheet, sheet_errors

_TEXT = pa.large_string()
_SHEET_DIGITS = 15  # a spreadsheet rounds a longer number
_SHEET_CELL_CHARACTERS = 32_767


def write_blocks(blocks: Iterable[pa.Table], path: Path) -> list[str]:
    """Write one or more blocks to a new file, and return what the user should know about it."""
    require_new(path, ".npz")
    writers = {".csv": write_csv, ".xlsx": _write_xlsx, ".parquet": _write_parquet}
    with atomic_write(path) as file:
        notes = writers.get(path.suffix.lower(), _write_npz)(iter(blocks), file)
        require_new(path, ".npz")  # another program may have written it in the meantime
    return notes


def write_csv(blocks: Iterator[pa.Table], file: IO[bytes]) -> list[str]:
    first, changed = next(blocks), set[str]()
    header = pa.table([[name] for name in first.column_names], first.column_names)
    for block in chain([header, first], blocks):
        # The columns are joined, so that a wide table takes no more calls than a narrow one.
        cells = pa.concat_arrays([_as_text(column) for column in block.columns]).fill_null("")
        cells = _quoted(_guarded(cells, changed), is_alone=block.num_columns == 1)
        columns = [cells.slice(start, len(block)) for start in range(0, len(cells), len(block))]
        lines = pc.binary_join_element_wise(*columns, pa.scalar(",", _TEXT))
        file.write("\n".join([*lines.to_pylist(), ""]).encode())
    return apostrophe_notes(changed)


def _as_text(column: pa.ChunkedArray) -> pa.Array:
    values = column.combine_chunks()
    if is_list_of_numbers(values.type):
        elements = values.cast(pa.large_list(values.type.value_type)).cast(pa.large_list(_TEXT))
        if not elements.flatten().null_count:
            return _enclosed(pc.binary_join(elements, pa.scalar(", ", _TEXT)), "[", "]")
    if pa.types.is_duration(values.type) or isinstance(values.type, pa.ExtensionType):
        # Arrow would write the numbers that durations and pandas' periods are stored as.
        return as_array(values.to_pandas().astype(TEXT))
    try:
        text = values.cast(_TEXT)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # bytes and nested values
        return pa.array([None if each is None else str(each) for each in values.to_pylist()], _TEXT)
    if pa.types.is_timestamp(values.type) or pa.types.is_time(values.type):
        return pc.replace_substring_regex(text, r"\.0+($|[Z+-])", r"\1")
    return text


def _guarded(cells: pa.Array, changed: set[str]) -> pa.Array:
    """Guard the text that a spreadsheet would run, and add an example of it to `changed`."""
    # Plain numbers are ruled out here, so that few cells go through Python.
    is_suspect = pc.match_substring_regex(cells, r"^[\pZ\pC]*([=@]|[+-].*[^0-9.])")
    suspects = cells.filter(is_suspect).to_pylist()
    if not (formulas := [text for text in suspects if guarded(text) != text]):
        return cells
    changed.add(min(formulas))
    return pc.replace_with_mask(cells, is_suspect, pa.array(map(guarded, suspects), _TEXT))


def _quoted(cells: pa.Array, is_alone: bool) -> pa.Array:
    """An empty value that is alone in its row needs quotes, or it would be a blank line."""
    needs_quotes = pc.match_substring_regex(cells, '[",\r\n]' + "|^$" * is_alone)
    if not needs_quotes.true_count:
        return cells
    doubled = pc.replace_substring(cells.filter(needs_quotes), '"', '""')
    return pc.replace_with_mask(cells, needs_quotes, _enclosed(doubled, '"', '"'))


def _enclosed(text: pa.Array, left: str, right: str) -> pa.Array:
    left, right, nothing = (pa.scalar(each, _TEXT) for each in (left, right, ""))
    return pc.binary_join_element_wise(left, text, right, nothing)


def _write_parquet(blocks: Iterator[pa.Table], file: IO[bytes]) -> list[str]:
    first = _with_unique_names(next(blocks))
    with pq.ParquetWriter(file, first.schema) as writer:
        waiting = [first]
        for block in blocks:
            # The writer keeps a description of each row group, so tiny ones would fill the memory.
            if len(waiting) == 8:
                writer.write_table(pa.concat_tables(waiting))
                waiting = []
            waiting.append(block)
        writer.write_table(pa.concat_tables(waiting))
    return []


def _write_npz(blocks: Iterator[pa.Table], file: IO[bytes]) -> list[str]:
    """Write an array for each column. Unlike the other formats, this one is held whole."""
    table = pa.concat_tables(chain([_with_unique_names(next(blocks))], blocks))
    with zipfile.ZipFile(file, "w") as archive:
        for name, column in zip(table.column_names, table.columns, strict=True):
            if (array := column.to_numpy()).dtype.hasobject:
                array = _as_text(column).fill_null("").to_numpy(zero_copy_only=False).astype(str)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return []


def _with_unique_names(block: pa.Table) -> pa.Table:
    for name, count in Counter(block.column_names).items():
        if count > 1:
            raise InputError(f"{count} columns are called {name!r}; write .csv or .xlsx")
    return block


def _write_xlsx(blocks: Iterator[pa.Table], file: IO[bytes]) -> list[str]:
    import openpyxl  # slow to import

    workbook = openpyxl.Workbook(write_only=True)
    sheet, rows = workbook.create_sheet("Sheet1"), 0

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if len(value) > _SHEET_CELL_CHARACTERS:
            raise InputError("a text is too long for a sheet's cell; write .csv or .parquet")
        text = openpyxl.cell.WriteOnlyCell(sheet, value or None)
        text.data_type = "s" if value else "n"  # or "=1+1" is a formula, and "#N/A" an error
        return text

    try:
        with sheet_errors():
            for block in blocks:
                header = [] if rows else [block.column_names]
                require_sheet(rows := rows + len(block), block.num_columns)
                for values in chain(header, zip(*map(_sheet_values, block.columns), strict=True)):
                    sheet.append(list(map(cell, values)))
    finally:  # this also removes the temporary file in which openpyxl collects the rows
        workbook.save(file)
    return []


def _sheet_values(column: pa.ChunkedArray) -> list[Any]:
    """Return the values that a sheet holds exactly as they are, and all others as text."""
    texts = _as_text(column).to_pylist()
    if pa.types.is_floating(column.type):  # by way of text, the 32-bit 5.1 stays 5.1
        numbers = [math.nan if text is None else float(text) for text in texts]
        return [n if math.isfinite(n) else None if math.isnan(n) else str(n) for n in numbers]
    is_time = pa.types.is_temporal(column.type)
    if not (is_time or pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
        return texts
    return [
        text if _is_lost_in_a_sheet(value) else value
        for value, text in zip(column.to_pylist(), texts, strict=True)
    ]


def _is_lost_in_a_sheet(value: Any) -> bool:
    if isinstance(value, int):
        return abs(value) >= 10**_SHEET_DIGITS
    return isinstance(value, datetime) and value.tzinfo is not None
