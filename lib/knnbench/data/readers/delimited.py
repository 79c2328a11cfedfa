"""CSV and TSV files as people save them."""

import csv
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from knnbench.core.errors import InputError
from knnbench.data.limits import check_shape
from knnbench.data.readers.grid import (
    TOP_ROWS,
    Cells,
    Row,
    find_header,
    is_filled,
    named_columns,
    no_header,
    width_of,
)
from knnbench.data.readers.text import lines_of

SEPARATORS = ",;\t|"


def read_delimited(text: str, wanted: Collection[str]) -> Cells:
    """Empty rows and columns, and title lines above the header, are left out."""
    if not text or text.isspace():
        raise InputError("it is empty")
    check_shape(text.count("\n") - 1, 1)
    candidates = []
    for separator in SEPARATORS:
        top: list[Row] = []
        with suppress(InputError):  # under the right separator, it is raised again below
            top.extend(islice(_rows(text, separator), TOP_ROWS))
        if (position := find_header(top, wanted)) is not None:
            header = top[position][1]
            even = all(len(values) == len(header) for _, values in top[position:])
            candidates.append((even, len(header), separator, position, top))
    if not candidates:
        error = no_header(text.lstrip().partition("\n")[0], wanted)
        if not any(separator in text for separator in SEPARATORS):
            raise InputError(f"{error}. Part its values with commas, semicolons, tabs or bars")
        raise error
    *_, separator, position, top = max(candidates)
    header = top[position][1]
    if _has_row_names(text, top[position:]):
        header = ["", *header]
    check_shape(text.count("\n") - top[position][0], width_of(header))
    rows = _fitted(islice(_rows(text, separator), position + 1, None), header, separator)
    return Cells(named_columns(header, rows, "line"), semicolons=separator == ";")


def _rows(text: str, separator: str) -> Iterator[Row]:
    """Those that are not empty, each with the line on which it starts."""
    reader = csv.reader(lines_of(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for values in reader:
            if is_filled(values):
                if reader.line_num > line:
                    _reject_swallowed_rows(values, separator, line, reader.line_num)
                yield line, values
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; is a quote left open?") from None


def _reject_swallowed_rows(values: list[str], separator: str, first: int, last: int) -> None:
    """A quoted value may span lines, but not lines that look like rows."""
    further = (line for value in values for line in value.split("\n")[1:])
    if any(line.count(separator) >= max(1, len(values) - 1) for line in further):
        raise InputError(f"line {first} opens a quote that takes in the rows up to line {last}")


def _has_row_names(text: str, top: list[Row]) -> bool:
    """R's write.table starts each row with its name in quotes, and gives those no heading."""
    (_, header), *rows = top
    if not rows or any(len(values) != len(header) + 1 for _, values in rows):
        return False
    first = next(islice(lines_of(text), rows[0][0] - 1, None))
    return first.startswith('"') and any(values[-1].strip() for _, values in rows)


def _fitted(rows: Iterator[Row], header: list[str], separator: str) -> Iterator[Row]:
    """As long as the header: only empty values at a row's end may be lacking or to spare."""
    length, named = len(header), width_of(header)
    for line, values in rows:
        if len(values) != length:
            if len(values) < named or is_filled(values[length:]):
                quote = f"; a value with {separator!r} in it needs quotes" * (len(values) > named)
                raise InputError(
                    f"line {line} has {len(values)} values, but the header has {named}{quote}"
                )
            values = values[:length] + [""] * (length - len(values))
        yield line, values
