"""From a file to named columns of text, also in the forms that only tables of results take."""

import csv
import re
from collections.abc import Mapping
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from knnbench.core.errors import InputError
from knnbench.data.readers.arff import read_arff
from knnbench.data.readers.cells import is_arff, read_cells, read_grid, text_of
from knnbench.data.readers.delimited import rows_of, separator_of
from knnbench.data.readers.grid import TEXT, Row, is_filled
from knnbench.data.unpack import ZIP_START
from knnbench.scores.formats import latex
from knnbench.scores.formats.headers import under_header
from knnbench.scores.formats.printed import RULE, printed_rows, with_row_names

_GUARD = r"^'(\s*[=+@-])"  # against formulas, in a report's CSV files


class Cells(NamedTuple):
    text: pd.DataFrame  # trimmed, and indexed by line or row number
    semicolons: bool  # as in countries where a point can mark thousands


def read_table_text(
    content: bytes, options: Mapping[str, Any], table: int | None
) -> tuple[Cells, str, bool]:
    """Return the cells, the text around them, and whether a study's report wrote them."""
    text = text_of(content, options) or ""
    is_latex = latex.is_latex(text)
    if tables := latex.latex_tables(text) if is_latex else _markdown_tables(text):
        rows = _chosen(tables, table)
        cells, prose = under_header(rows, has_sections=True)
        prose += latex.caption_at(text, rows[0][0]) if is_latex else _beside(text, rows, tables)
        semicolons = text.count(";") >= len(rows)
    elif table not in (None, 1):
        raise InputError("--table is for Markdown or LaTeX with several tables")
    else:
        separator = separator_of(text)
        cells, prose = _read_plain(content, text, separator, options)
        semicolons = separator == ";"
    cells = cells.rename(columns=lambda name: re.sub(_GUARD, r"\1", name))
    for name in cells.columns[:3]:
        cells[name] = cells[name].str.replace(_GUARD, r"\1", regex=True)
    return Cells(cells, semicolons), prose, bool(latex.REPORTS_FOOTER.search(text))


def _read_plain(
    content: bytes, text: str, separator: str | None, options: Mapping[str, Any]
) -> tuple[pd.DataFrame, str]:
    if is_arff(text):
        return read_arff(text).frame.astype(TEXT).fillna(""), ""
    # Weka's own CSV has single quotes and backslashes. Saved again, it has double quotes.
    if text.startswith("Key_Dataset,Key_") and not re.search(r'(?m)(^|,)"', text):
        reader = csv.reader(text.splitlines(), quotechar="'", escapechar="\\")
        return under_header([(reader.line_num, row) for row in reader if is_filled(row)])
    if separator == " ":
        return under_header(printed_rows(text))
    if separator:
        rows = list(rows_of(text, separator))
        may_be_from_r = separator == "\t" or re.match(r'"|.*\n1[,;]', text)
        return under_header(with_row_names(rows) if may_be_from_r else rows)
    if content.startswith(ZIP_START):
        grid = read_grid(content, None, [], {**options, "header": False})
        used = pd.concat([column for column in grid.columns if (column != "").any()], axis=1)
        titles = [(number, ["".join(values)]) for number, values in grid.titles]
        return under_header([*titles, *((n, row) for n, *row in used.itertuples())], unit="row")
    # It is Parquet, whose lists and bytes are no scores, or else this says what is wrong.
    cells = read_cells(content, text, [], {**options, "ignore": None})
    return cells.as_frame(cells.arrays), ""


def _chosen(tables: list[list[Row]], number: int | None) -> list[Row]:
    tables = [[row for row in rows if is_filled(row[1])] for rows in tables]
    if not (tables := [rows for rows in tables if rows]):
        raise InputError("its table is empty")
    if number is None and len(tables) == 1:
        return tables[0]
    if number is None or not 1 <= number <= len(tables):
        choices = (f"--table {n} (line {rows[0][0]})" for n, rows in enumerate(tables, 1))
        raise InputError(f"choose one of its tables: {', '.join(choices)}")
    return tables[number - 1]


def _markdown_tables(text: str) -> list[list[Row]]:
    """Return the Markdown tables, and the grids that reStructuredText and Org mode draw."""
    if "|" not in text:
        return []
    tables = []
    lines = enumerate(text.split("\n"), 1)
    for _, group in groupby(lines, lambda each: "|" in each[1] or each[1].startswith(("+-", "+="))):
        block = list(group)
        rows = [(number, line) for number, line in block if not RULE.fullmatch(line)]
        if 0 < len(rows) < len(block) and "|" in rows[0][1]:
            tables.append([(number, _markdown_cells(line)) for number, line in rows])
    return tables


def _markdown_cells(line: str) -> list[str]:
    cells = []
    for cell in re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|")):
        cell = re.sub(r"</?(b|i|u|em|strong|code)>|`", "", cell.strip())
        cell = re.sub(r"^\[(.+)\]\(.*\)$", r"\1", cell)
        cell = re.sub(r"^(\*{1,3}|_{1,3})(.+)\1$", r"\2", cell)
        cells.append(
            latex.as_text(cell) if cell.count("$") > 1 else re.sub(r"\\([_*|#])", r"\1", cell)
        )
    return cells


def _beside(text: str, rows: list[Row], tables: list[list[Row]]) -> str:
    """The text of a Markdown table's section, as far as the next table on either side."""
    lines, (first, _), (last, _) = text.split("\n"), rows[0], rows[-1]
    start = max((table[-1][0] for table in tables if table[-1][0] < first), default=0)
    stop = min((table[0][0] - 1 for table in tables if table[0][0] > last), default=len(lines))
    *earlier, above = re.split(r"(?m)^#+ ", "\n".join(lines[start : first - 1]))
    below, *later = re.split(r"(?m)^#+ ", "\n".join(lines[last:stop]))
    # Between two tables it could be either's, so it can raise a doubt but not state a direction.
    shared = [(above, start > 0 and not earlier), (below, stop < len(lines) and not later)]
    own = [re.sub("(?i)better|[↓↑]", "", part) if both else part for part, both in shared]
    return " ".join(own if len(tables) > 1 else [*earlier, *own])
