"""Parquet columns that hold a list of numbers in each row, such as embeddings.

The list column `v` is read as the numeric columns `v[0]`, `v[1]` and so on. They are joined again
when rows are written to a Parquet file.
"""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knnbench.core.errors import Fix, InputError
from knnbench.data.limits import check_shape
from knnbench.data.roles import plain

ELEMENT = re.compile(r"(.*)\[([0-9]+)\]", re.S)  # the name of a list, and a position in it
_LIST_TYPES = pa.ListType, pa.LargeListType, pa.FixedSizeListType


class ListColumn(NamedTuple):
    names: list[str]  # of the columns that its elements became, or its own if it became JSON
    type: pa.DataType  # as the file has it


def is_list_of_numbers(kind: pa.DataType) -> bool:
    tests = pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean
    return isinstance(kind, _LIST_TYPES) and any(test(kind.value_type) for test in tests)


def is_list_of_words(kind: pa.DataType) -> bool:
    """A column of empty lists, and one of categories, may hold words too."""
    tests = pa.types.is_string, pa.types.is_large_string, pa.types.is_null, pa.types.is_dictionary
    return isinstance(kind, _LIST_TYPES) and any(test(kind.value_type) for test in tests)


def lists_as_json(column: pd.Series) -> pa.ChunkedArray:
    """Write each list as text. A null list is an empty one, as an empty cell is."""
    lists = pa.array(column).to_pylist()
    cells = ([each for each in row or [] if each is not None] for row in lists)
    return pa.chunked_array(
        [[json.dumps(cell, ensure_ascii=False) for cell in cells]], pa.large_string()
    )


def split_lists(name: str, column: pd.Series, width: int | None = None) -> pd.DataFrame:
    """Return one column for each element. A null element is missing, as is all of a null list.

    `width` is the length of the lists that a model was fitted to.
    """
    lists, rows = pa.table({name: column})[name], column.index
    lengths = pd.Series(pc.list_value_length(lists).to_numpy(), rows)
    is_present, lengths = lengths.notna().to_numpy(), lengths.dropna().astype(int)
    if width is None:
        width = _common_length(name, lengths)
        check_shape(len(rows), width)
    elif len(odd := lengths[lengths != width]):
        raise InputError(
            f"row {odd.index[0]}, column {name!r}: the list has {odd.iloc[0]:,} numbers, but the "
            f"model needs {width:,}"
        )
    values, start = np.full((len(rows), width), np.nan), 0
    for chunk in lists.chunks:
        block = slice(start, start := start + len(chunk))
        elements = chunk.flatten().to_numpy(zero_copy_only=False)
        values[block][is_present[block]] = elements.reshape(-1, width)
    return pd.DataFrame(values, rows, [f"{name}[{n}]" for n in range(width)], copy=False)


def _common_length(name: str, lengths: pd.Series) -> int:
    leave_out = Fix("To leave the column out", "ignore")
    if not lengths.any():
        raise InputError(f"column {name!r} holds only empty lists", leave_out)
    width = int(lengths.mode().max())
    if len(odd := lengths[lengths != width]):
        raise InputError(
            f"row {odd.index[0]}, column {name!r}: the list has {odd.iloc[0]:,} numbers, but that "
            f"of row {(lengths == width).idxmax()} has {width:,}. All lists must have the same "
            "length, or be null",
            leave_out,
        )
    return width


def with_element_names(
    options: Mapping[str, Any], lists: Mapping[str, ListColumn]
) -> dict[str, Any]:
    """Return the options with the name of each list column replaced by those of its elements."""
    elements = {plain(name): column.names for name, column in lists.items()}
    expanded = dict(options)
    for key in ("target", "nominal_columns"):
        if isinstance(names := options.get(key), list):
            expanded[key] = [each for name in names for each in elements.get(plain(name), [name])]
    return expanded


def join_lists(frame: pd.DataFrame, lists: Mapping[str, ListColumn]) -> pd.DataFrame:
    """Turn the elements of each list back into one column, if all are there and are numeric."""
    for name, (names, kind) in lists.items():
        if names == [name] and name in frame:
            joined = pa.array(map(json.loads, frame[name])).cast(kind)
            frame = frame.assign(**{name: pd.arrays.ArrowExtensionArray(joined)})
        if not set(names) <= set(frame.columns) or (frame[names].dtypes != np.float64).any():
            continue
        joined = pd.arrays.ArrowExtensionArray(_as_lists(frame[names].to_numpy(), kind))
        position = frame.columns.get_loc(names[0])
        frame = frame.drop(columns=names)
        frame.insert(position, name, joined)
    return frame


def _as_lists(values: np.ndarray, kind: pa.DataType) -> pa.Array:
    elements = pa.array(values.ravel(), from_pandas=True)  # NaN becomes null
    typed = elements.cast(kind.value_type, safe=False)
    # A generated prototype can lie between whole numbers, and must not be rounded.
    if pa.types.is_floating(kind.value_type) or typed.cast(pa.float64(), False).equals(elements):
        elements = typed
    lists = pa.FixedSizeListArray.from_arrays(elements, values.shape[1])
    if pa.types.is_fixed_size_list(kind):
        return lists
    return lists.cast((pa.list_ if pa.types.is_list(kind) else pa.large_list)(elements.type))
