"""New rows whose columns have types: Parquet files, and the arrays of NumPy and MATLAB."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from knnbench.core.errors import InputError
from knnbench.data.list_columns import ELEMENT, is_list_of_numbers, split_lists
from knnbench.data.new_rows.request import NUMBERED, Block, Request
from knnbench.data.readers.array_columns import choose_arrays, join_arrays, usable
from knnbench.data.readers.array_files import UNNAMED, Arrays, mapped_npy
from knnbench.data.readers.grid import as_text, is_number, trimmed, written
from knnbench.data.readers.numbers import notation_of, stored_numbers
from knnbench.data.readers.parquet import reading_parquet
from knnbench.data.roles import plain

_READ_BUFFER = 2**16  # for each column. Without one, Arrow reads a whole row group at once


def parquet_blocks(content: IO[bytes], request: Request) -> Iterator[Block]:
    with reading_parquet():
        file = pq.ParquetFile(
            content, buffer_size=_READ_BUFFER, pre_buffer=False, page_checksum_verification=True
        )
        names, start = request.names_for(file.schema_arrow.names), 1
        size = request.block_rows(len(names))
        for batch in file.iter_batches(size, use_threads=False):
            rows = pd.RangeIndex(start, start := start + len(batch), name="row")
            table = pa.Table.from_batches([batch])
            yield Block(table, _parquet_inputs(table, names, rows, request))


def _parquet_inputs(
    table: pa.Table, names: list[str], rows: pd.Index, request: Request
) -> np.ndarray:
    """Convert the columns as the reader of a training file does, and match them."""
    is_numeric = {
        plain(name): not levels
        for name, levels in zip(request.input_names, request.level_names, strict=True)
    }
    lengths = Counter(plain(found[1]) for found in map(ELEMENT.fullmatch, request.columns) if found)
    used = {plain(found[1]) for found in map(ELEMENT.fullmatch, request.input_names) if found}
    numbers, others, in_text = [], [], []
    for name, column in zip(names, table.columns, strict=True):
        if plain(name) in used and is_list_of_numbers(column.type):
            lists = pd.Series(pd.arrays.ArrowExtensionArray(column), rows)
            others.append(split_lists(name, lists, lengths[plain(name)]))
        elif plain(name) in used and pa.types.is_null(column.type):
            others.append(pd.Series(None, rows, object, name))
        elif plain(name) not in is_numeric:
            numbers.append((name, np.zeros(len(rows))))  # so that an error can list its name
        elif is_numeric[plain(name)] and is_number(column.type):
            numbers.append((name, stored_numbers(column)))
        else:
            try:
                others.append(as_text(written(column, "."), rows, name))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                raise InputError(
                    f"column {name!r} holds {column.type}, not numbers or text"
                ) from None
            in_text += [trimmed(others[-1])] if is_numeric[plain(name)] else []
    values = np.reshape([values for _, values in numbers], (len(numbers), len(rows))).T
    frame = pd.concat([pd.DataFrame(values, rows, [name for name, _ in numbers]), *others], axis=1)
    notation = notation_of(in_text, False, request.options.get("decimal"), request.notation)
    return request.inputs(frame, notation)


def npy_blocks(path: Path, request: Request) -> Iterator[Block]:
    def mapped() -> np.ndarray:
        return _as_rows(usable({UNNAMED: mapped_npy(path)}, UNNAMED), request)

    count, names = len(mapped()), None
    size = request.block_rows(mapped()[0].size * len(mapped().dtype.names or [0]))
    for start in range(0, count, size):
        # The file is mapped anew for each block, or the pages that were read would pile up.
        rows = {UNNAMED: np.array(mapped()[start : start + size])}
        frame = join_arrays(dict(rows), None, {}, as_stored=True).frame
        frame.index += start
        names = names or _array_names(frame, request)
        yield _block_of_arrays(frame, names, request)


def array_blocks(arrays: Arrays, request: Request) -> Iterator[Block]:
    name = choose_arrays(arrays, request.options, has_label_file=False)[0][0]
    arrays[name] = _as_rows(usable(arrays, name), request)
    frame, _, warnings = join_arrays(arrays, None, request.options, as_stored=True)
    request.notes.extend(warnings)
    names, size = _array_names(frame, request), request.block_rows(frame.shape[1])
    for start in range(0, len(frame), size):
        yield _block_of_arrays(frame.iloc[start : start + size], names, request)


def frame_blocks(frame: pd.DataFrame, request: Request) -> Iterator[Block]:
    names, size = request.names_for(list(frame.columns)), request.block_rows(frame.shape[1])
    for start in range(0, len(frame), size):
        rows = frame.iloc[start : start + size]
        yield Block(_as_table(rows), request.inputs(rows.set_axis(names, axis=1)))


def _as_rows(array: np.ndarray, request: Request) -> np.ndarray:
    """A vector is one row, unless the model has a single input. An image becomes its pixels."""
    if array.dtype.names or array.ndim == 2:
        return array
    is_one_row = array.ndim == 1 and len(request.input_names) > 1
    return array.reshape(1 if is_one_row else len(array), -1)


def _array_names(frame: pd.DataFrame, request: Request) -> list[str]:
    """The columns of a matrix, which come first, are matched by position, and fields by name."""
    if not (count := sum(map(bool, map(NUMBERED.fullmatch, frame.columns)))):
        return request.names_for(list(frame.columns))
    return [*request.names_by_position(count), *frame.columns[count:]]


def _block_of_arrays(frame: pd.DataFrame, names: list[str], request: Request) -> Block:
    """A matrix's inputs are not written again, since they would dwarf the predictions."""
    inputs, named = set(request.input_names), frame.set_axis(names, axis=1)
    kept = [
        name not in inputs or not NUMBERED.fullmatch(own)
        for name, own in zip(names, frame.columns, strict=True)
    ]
    return Block(_as_table(named.loc[:, kept]), request.inputs(named))


def _as_table(frame: pd.DataFrame) -> pa.Table:
    return pa.table([pa.array(column) for _, column in frame.items()], list(frame.columns))
