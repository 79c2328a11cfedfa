"""Parquet files. Their values are read by the rules of a CSV file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from knnbench.core.errors import Fix, InputError
from knnbench.data.limits import check_bytes, check_shape, check_values
from knnbench.data.list_columns import is_list_of_numbers, is_list_of_words
from knnbench.data.readers.grid import (
    Cells,
    clean_name,
    is_number,
    trimmed_array,
    with_names,
    written,
)
from knnbench.data.roles import plain

_PANDAS_INDEX = re.compile(r"__index_level_[0-9]+__")
_LEAVE_OUT = Fix("To leave it out", "ignore")


def read_parquet(content: bytes, ignored: list[str] | None, mark: str) -> Cells:
    """Read the columns. Where numbers are needed as text, they get the decimal `mark`.

    Lists of numbers or words are returned as they are. A column of bytes or of other nested values
    is an error, unless it is `ignored` or that is None.
    """
    with reading_parquet():
        names = pq.read_schema(pa.py_buffer(content)).names if ignored is None else ignored
        return _read(pa.py_buffer(content), set(map(plain, names)), mark)


@contextmanager
def reading_parquet() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"it is not a Parquet file that can be read: {error}") from None


def _read(content: pa.Buffer, ignored: set[str], mark: str) -> Cells:
    metadata, schema = pq.read_metadata(content), pq.read_schema(content)
    check_shape(metadata.num_rows, len(schema))
    size = sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))
    check_bytes(size, "unpacks to")
    check_values(_count_values(metadata))
    if not metadata.num_rows:
        raise InputError("it has no rows")
    # Strings are read as dictionaries, so that their full size is checked before they expand.
    flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
    file = pq.ParquetFile(content, read_dictionary=flat, page_checksum_verification=True)
    rows = pd.RangeIndex(1, metadata.num_rows + 1, name="row")
    columns, nested, strings, pandas = [], {}, [], schema.pandas_metadata or {}
    empty = pa.chunked_array([pa.repeat(pa.scalar("", pa.large_string()), len(rows))])
    # Categories that are numbers come back as plain numbers, and without their order.
    nominal: dict[str, list[str] | None] = {
        clean_name(str(each.get("field_name"))): None
        for each in pandas.get("columns", [])
        if each.get("pandas_type") == "categorical"
    }
    for field in schema:
        if pa.types.is_nested(field.type) or pa.types.is_fixed_size_binary(field.type):
            is_list = is_list_of_numbers(field.type) or is_list_of_words(field.type)
            if plain(field.name) not in ignored and not is_list:
                raise InputError(f"column {field.name!r} holds {field.type}", _LEAVE_OUT)
            values = pd.arrays.ArrowExtensionArray(file.read([field.name]).column(0))
            nested[clean_name(field.name)] = pd.Series(values, rows)
            columns.append(empty)
            continue
        column = file.read([field.name], use_threads=False).column(0)
        if is_number(column.type):
            columns.append(column)
            continue
        check_bytes(size := size + _size_of_strings(column), "unpacks to")
        if pa.types.is_dictionary(column.type):
            strings.append(clean_name(field.name))
        if pa.types.is_dictionary(field.type):
            levels = column.unify_dictionaries().chunk(0).dictionary.to_pylist()
            nominal[clean_name(field.name)] = (
                [clean_name(str(level)) for level in levels] if field.type.ordered else None
            )
        try:
            columns.append(pa.chunked_array(map(trimmed_array, written(column, mark).chunks)))
        except pa.ArrowInvalid:
            if plain(field.name) not in ignored:
                raise InputError(f"column {field.name!r} holds bytes", _LEAVE_OUT) from None
            columns.append(empty)
    header = ["" if _PANDAS_INDEX.fullmatch(name) else name for name in schema.names]
    arrays = with_names(header, columns)
    # pandas stores the names of the rows last; in its CSV files they come first.
    index = pandas.get("index_columns", [])
    first = [name for name, stored in zip(header, schema.names, strict=True) if stored in index]
    arrays = {name: arrays[name] for name in sorted(arrays, key=lambda name: name not in first)}
    return Cells(arrays, rows, nominal=nominal, nested=nested, mark=mark, strings=strings)


def _count_values(metadata: pq.FileMetaData) -> int:
    """Count the elements of lists too, since a long run of equal ones takes only a few bytes."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return sum(group.column(n).num_values for group in groups for n in range(group.num_columns))


def _size_of_strings(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type):
        return 0
    lengths = (pc.binary_length(part.dictionary).take(part.indices) for part in column.chunks)
    return sum(pc.sum(each).as_py() or 0 for each in lengths)
