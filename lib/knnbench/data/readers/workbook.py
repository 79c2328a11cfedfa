"""Excel's .xlsx workbooks."""

import io
import re
import warnings
import zipfile
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from functools import partial
from operator import itemgetter
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from knnbench.core.errors import Fix, InputError, about
from knnbench.data.limits import check_shape
from knnbench.data.readers.grid import (
    TOP_ROWS,
    Grid,
    Row,
    columns_of,
    count_titles,
    find_header,
    is_filled,
    no_header,
    width_of,
)
from knnbench.data.roles import find_name
from knnbench.data.unpack import open_zip, read_member

_MERGED = re.compile(rb'mergeCell\s+ref="([A-Z]{1,3}[0-9]+:[A-Z]{1,3}[0-9]+)"')
# "Strict Open XML" is the same format under other namespaces, which openpyxl does not know.
_STRICT = re.compile(rb"""(?<==["'])http://purl\.oclc\.org/ooxml/(\w+)/""")


def read_workbook(
    content: bytes, wanted: Collection[str], sheet: str | None, mark: str, has_header: bool = True
) -> Grid:
    """Read one sheet as text. Numbers get the decimal `mark`, to match any typed as text."""
    with open_sheet(content, sheet, partial(cell_text, mark=mark)) as (rows, merged):
        top = rows[:TOP_ROWS]
        position = find_header(top, wanted) if has_header else count_titles(top)
        if position is None:
            raise no_header(", ".join(rows[0][1]), wanted)
        header, body = table_at(rows, merged, position, has_header)
        return Grid(header, *columns_of(body, "row"), titles=[] if has_header else rows[:position])


@contextmanager
def open_sheet(
    content: bytes, sheet: str | None, as_text: Callable[[Any], str]
) -> Iterator[tuple[list[Row], list[bytes]]]:
    """Yield a sheet's rows that are not empty, and its merged ranges. Errors name the sheet."""
    content = _transitional(content)
    with open_zip(content) as archive, _opened(content, results=False) as workbook:
        name = _choose_sheet(workbook, sheet)
        rows, formulas = _read_sheet(workbook[name], as_text)
        # openpyxl lists merged cells only if it holds the whole workbook in memory.
        merged = _MERGED.findall(read_member(archive, workbook[name]._worksheet_path))
    with about(f"sheet {name!r}"):
        if formulas:
            with _opened(content, results=True) as workbook:
                rows, _ = _read_sheet(workbook[name], as_text, formulas)
        if not rows:
            raise InputError("it is empty")
        yield rows, merged


def table_at(
    rows: list[Row], merged: list[bytes], position: int, has_header: bool
) -> tuple[list[str] | None, Iterator[Row]]:
    """Return the header and the rows, all of one width, of the table that starts at `position`."""
    width = max(len(values) for _, values in rows[position:])
    header = _padded(rows[position][1], width) if has_header else None
    body = rows[position + has_header :]
    _fill_merged(header or ["any"] * width, body, merged)
    return header, ((row, _padded(values, width)) for row, values in body)


def _padded(values: list[str], width: int) -> list[str]:
    return values + [""] * (width - len(values))


def _transitional(content: bytes) -> bytes:
    with open_zip(content) as archive:
        lists = (name for name in archive.namelist() if name.endswith(".rels"))
        if not any(_STRICT.search(read_member(archive, name)) for name in lists):
            return content
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as rewritten:
            for name in dict.fromkeys(archive.namelist()):
                part = read_member(archive, name)
                usual = _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", part)
                rewritten.writestr(name, usual)
    return copy.getvalue()


@contextmanager
def _opened(content: bytes, results: bool) -> Iterator[Any]:
    """Open the workbook with its formulas or with their stored `results`, but never both."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other things not read
            file = io.BytesIO(content)
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=results)) as book:
                yield book
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged part
        raise InputError(f"it is not an .xlsx workbook that can be read: {error}") from None


def _choose_sheet(workbook: Any, wanted: str | None) -> str:
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut off rows
    if wanted is not None:
        return find_name(wanted, [sheet.title for sheet in workbook.worksheets], "sheet")
    used = [
        sheet.title
        for sheet in workbook.worksheets
        if sheet.sheet_state == "visible" and _holds_a_table(sheet)
    ]
    if len(used) > 1:
        names = ", ".join(map(repr, used))
        raise InputError(f"the sheets {names} hold data", Fix("To choose one", "sheet"))
    if not used and len(workbook.worksheets) == 1 and workbook.active.sheet_state == "visible":
        return workbook.active.title  # new rows may have a single input, and no target
    if not used:
        raise InputError("it is empty, or no visible sheet has two columns")
    return used[0]


def _holds_a_table(sheet: Any) -> bool:
    """A sheet of notes has one cell a row."""
    return any(len(row) - row.count(None) > 1 for row in sheet.iter_rows(values_only=True))


def _read_sheet(
    sheet: Any, as_text: Callable[[Any], str], computed: Collection[tuple[int, int]] = ()
) -> tuple[list[Row], set[tuple[int, int]]]:
    """Return the rows that are not empty, and the positions of the formulas.

    The cells at the positions in `computed` must have a stored result.
    """
    sheet.reset_dimensions()
    rows: list[Row] = []
    formulas, width = set(), 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        values = [""] * len(cells)
        for place, cell in enumerate(cells):
            if cell.data_type == "f":
                formulas.add((number, place))
            if (value := cell.value) is not None:
                values[place] = as_text(value)
            elif computed and cell.data_type == "n" and (number, place) in computed:
                raise InputError(
                    f"the formula in {cell.coordinate} has no stored result; open the workbook in "
                    "a spreadsheet program and save it"
                )
        if is_filled(values):
            rows.append((number, values[: width_of(values)]))
            width = max(width, len(rows[-1][1]))
        check_shape(number - 1, width)
    return rows, formulas


def _fill_merged(header: list[str], rows: list[Row], merged: list[bytes]) -> None:
    """A merged cell's value is stored in its first cell alone; the others are not gaps."""
    for reference in merged:
        left, top, right, bottom = range_boundaries(reference.decode())
        start, stop = (bisect_left(rows, row, key=itemgetter(0)) for row in (top, bottom + 1))
        if start >= stop or rows[start][0] != top or left > len(rows[start][1]):
            continue  # above the table, or empty
        value = rows[start][1][left - 1]
        for place in range(left - 1, min(right, len(header))):
            for _, values in rows[start:stop] if header[place].strip() else []:
                values.extend([""] * (place + 1 - len(values)))
                values[place] = value


def cell_text(value: object, mark: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", mark)
    return str(value)
