"""New rows whose cells are read as text: delimited files, ARFF files and workbooks."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from itertools import chain, dropwhile, pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from knnbench.core.errors import InputError
from knnbench.data.matching import find_columns
from knnbench.data.new_rows.request import Block, Request
from knnbench.data.readers.arff import arff_rows
from knnbench.data.readers.delimited import Layout, find_layout, fitted, split_lines
from knnbench.data.readers.grid import (
    TOP_ROWS,
    Row,
    as_text,
    clean_name,
    column_after_column,
    count_titles,
    find_header,
    in_blocks,
    is_comment,
    is_filled,
    trimmed,
    width_of,
)
from knnbench.data.readers.numbers import PLAIN, Notation, notation_of
from knnbench.data.readers.text import lines_of
from knnbench.data.roles import plain

_NO_SEPARATOR = "\x1f"  # with this one, each line is a single value


def delimited_blocks(lines: Iterable[str], top: str, request: Request) -> Iterator[Block]:
    """Blank lines are skipped, but a line of separators is a row of gaps."""
    layout, has_header = _layout(top, request)
    first, line = layout.first, layout.top[layout.start][0]
    if has_header:
        header, names, least = first, request.names_for(first), width_of(first)
    else:
        # A title is left out only if it is too short to be a row.
        above = [row for row in layout.top[: layout.start] if _is_title(row[1], len(first))]
        least = len(first)
        while least not in request.layouts and least > width_of(first):  # a spare separator
            least -= 1
        header = names = request.names_by_position(least)
        model_line, line = line, above[-1][0] if above else 0
    rows = split_lines(lines, layout.separator, keep_spaces=True)
    rows = (row for row in dropwhile(lambda row: row[0] <= line, rows) if row[1])
    model = "the header" if has_header else f"line {model_line}"
    rows = fitted(_without_short_gaps(rows, least), least, len(names), layout.separator, model)
    reader = _CellReader(header, names, "line", request, semicolons=layout.separator == ";")
    return map(reader.block, in_blocks(rows, request.block_rows(len(names))))


def _layout(top: str, request: Request) -> tuple[Layout, bool]:
    """Return the layout of a delimited file, and whether it has a header."""
    stated, separator = request.options.get("header"), request.options.get("separator")
    one_column = _one_column(top, request)
    if stated is not False:
        if layout := find_layout(top, request.input_names, True, separator):
            return layout, True
        if _names_the_only_input(one_column.first, request):
            return one_column, True
    layout = find_layout(top, [], bool(stated), separator) or one_column
    return layout, request.is_header(layout.first)


def _one_column(top: str, request: Request) -> Layout:
    """The readers of training data look for two columns, but a model may have a single input."""
    lines = enumerate(lines_of(top), 1)
    rows = [(number, [line.strip().strip('"')]) for number, line in lines if line.strip()]
    return Layout(_NO_SEPARATOR, rows[:TOP_ROWS], _start_of_one_column(rows[:TOP_ROWS], request))


def _start_of_one_column(top: list[Row], request: Request) -> int:
    named = (n for n, (_, values) in enumerate(top) if _names_the_only_input(values, request))
    return next(named, 0)


def _names_the_only_input(values: Sequence[str], request: Request) -> bool:
    return [plain(clean_name(value)) for value in values] == list(map(plain, request.input_names))


def _is_title(values: list[str], width: int) -> bool:
    return len(values) != width or is_comment(values)


def _without_short_gaps(rows: Iterator[Row], width: int) -> Iterator[Row]:
    """Leave out the empty lines that have too few separators to be rows."""
    return (row for row in rows if len(row[1]) >= width or is_filled(row[1]))


def arff_blocks(lines: Iterable[str], request: Request) -> Iterator[Block]:
    rows = arff_rows(lines)
    _, header = next(rows)
    reader = _CellReader(header, request.names_for(header), "line", request, notation=PLAIN)
    return map(reader.block, in_blocks(rows, request.block_rows(len(header))))


class _Cell(str):
    """The text of a workbook's cell, together with its value."""

    value: Any


def workbook_blocks(content: bytes, request: Request) -> Iterator[Block]:
    """A column keeps its type if all its cells are numbers, or dates, or truth values."""
    from knnbench.data.readers.workbook import cell_text, open_sheet, table_at  # slow to import

    def cell(value: Any) -> str:
        text = _Cell(cell_text(value, request.options.get("decimal", ".")))
        text.value = value
        return text

    with open_sheet(content, request.options.get("sheet"), cell) as (rows, merged):
        top, stated = rows[:TOP_ROWS], request.options.get("header")
        start = None if stated is False else find_header(top, request.input_names)
        has_header = start is not None
        if start is None:
            is_narrow = max(len(values) for _, values in top) == 1
            start = _start_of_one_column(top, request) if is_narrow else count_titles(top)
            has_header = request.is_header(top[start][1])
        header, filled = table_at(rows, merged, start, has_header)
        body = list(_with_empty_rows(filled, top[start][0] - (not has_header)))
        if not body:
            return
        names = request.names_for(header) if header else request.names_by_position(len(body[0][1]))
        columns = map(_typed, zip(*(values for _, values in body), strict=True))
        table = pa.table(list(columns), list(map(str, header or names)))
        reader, size = _CellReader(names, names, "row", request), request.block_rows(len(names))
        for start in range(0, len(body), size):
            yield reader.block(body[start : start + size])._replace(table=table.slice(start, size))


def _with_empty_rows(rows: Iterable[Row], line_above: int) -> Iterator[Row]:
    for (previous, _), (number, values) in pairwise(chain([(line_above, [])], rows)):
        yield from ((empty, [""] * len(values)) for empty in range(previous + 1, number))
        yield number, values


def _typed(cells: Sequence[str]) -> pa.Array:
    values = [getattr(cell, "value", None) for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {datetime} and all(value.time() == time() for value in values if value):
        return pa.array([value and value.date() for value in values])
    is_exact = all(abs(value) <= 2**53 for value in values if isinstance(value, int))
    if is_exact and (kinds == {int, float} or len(kinds) == 1):
        return pa.array(values)
    return pa.array([str(cell) or None for cell in cells], pa.string())


class _CellReader:
    """Turns rows of text into blocks. `header` has the file's names, and `names` the model's."""

    def __init__(
        self,
        header: Sequence[str],
        names: Sequence[str],
        unit: str,
        request: Request,
        semicolons: bool = False,
        notation: Notation | None = None,
    ) -> None:
        self._header, self._unit, self._request = list(header), unit, request
        self._places = find_columns(tuple(names), request.input_names).tolist()
        self._numeric = [n for n, levels in enumerate(request.level_names) if not levels]
        self._semicolons, self._fixed, self._usual = semicolons, notation, request.notation

    def block(self, rows: list[Row]) -> Block:
        values, count = column_after_column(rows), len(rows)
        columns = [values.slice(start, count) for start in range(0, len(values), count)]
        index = pd.Index([number for number, _ in rows], name=self._unit)
        cells = zip(self._request.input_names, self._places, strict=True)
        frame = pd.DataFrame(
            {name: as_text(columns[n]).array for name, n in cells}, index, copy=False
        )
        numbers = [columns[self._places[position]] for position in self._numeric]
        inputs = self._request.inputs(frame, self._fixed or self._notation(frame, numbers))
        for position in self._numeric if self._request.typed_inputs else ():
            column = np.ascontiguousarray(inputs[:, position])
            columns[self._places[position]] = pa.array(column, from_pandas=True)
        return Block(pa.table(columns, self._header), inputs)

    def _notation(self, frame: pd.DataFrame, numbers: list[pa.Array]) -> Notation:
        """A decimal mark that one block proves also holds for the later blocks."""
        given = self._semicolons, self._request.options.get("decimal"), self._usual
        joined = as_text(pa.chunked_array(numbers, pa.large_string()))
        try:
            notation = notation_of([trimmed(joined)], *given)
        except InputError:  # again, for a message that names the line and the column
            notation = notation_of((trimmed(frame.iloc[:, n]) for n in self._numeric), *given)
        if notation != PLAIN or (self._semicolons and joined.str.contains(".", regex=False).any()):
            self._usual = notation
        return notation
