"""Splitting a text with Arrow, if each line is a whole row and its quotes are in their places.

`delimited.py` splits any other text one line at a time, and so can name the line of an error.
"""

import csv
import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from knnbench.data.readers.grid import trimmed_array
from knnbench.data.readers.text import lines_of

# A block has this many characters, and more if it would otherwise have too few rows.
BLOCK_CHARACTERS, BLOCK_ROWS = 2**21, 1000


def split_regular(
    text: str, line: int, separator: str, width: int
) -> list[tuple[pa.Array, np.ndarray]]:
    """Return the rows from `line` on, for `columns_of_blocks`, or nothing if any is irregular."""
    if separator == " ":
        return []
    blocks, start = [], sum(map(len, islice(lines_of(text), line - 1)))
    while start < len(text):
        end = text.find("\n", start + max(BLOCK_CHARACTERS, BLOCK_ROWS * width)) + 1 or len(text)
        if (values := _split(text[start:end], separator, width)) is None:
            return []
        is_filled = pc.binary_length(values).to_numpy().reshape(width, -1).any(axis=0)
        if not is_filled.all():
            values = values.filter(np.tile(is_filled, width))
        if len(values):
            blocks.append((values, line + np.flatnonzero(is_filled)))
        start, line = end, line + len(is_filled)
    return blocks


def _split(lines: str, separator: str, width: int) -> pa.Array | None:
    """Return the trimmed values, column after column."""
    if '"' in lines:
        end = f"[{re.escape(separator)}\n]"
        value = f'([^"{end[1:]}*|"([^"\n]|"")*")'
        if not pc.match_substring_regex(lines, f"^({value}{end})*{value}$").as_py():
            return None
    content, names = lines.encode(), list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(content), column_names=names),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:  # a row has too few or too many values
        return None
    values = pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])
    is_too_long = pc.max(pc.binary_length(values)).as_py() > csv.field_size_limit()
    return None if is_too_long else trimmed_array(values)
