"""From a file to named columns of text, also in the forms that only tables of results take."""

import csv
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby, islice
from typing import Any

from knnbench.core.errors import InputError
from knnbench.data.readers.cells import read_cells, text_of
from knnbench.data.readers.grid import TOP_ROWS, Cells, Row, is_filled
from knnbench.data.readers.scores.figures import is_figure
from knnbench.data.readers.scores.headers import has_repeated_names, under_header
from knnbench.data.readers.scores.latex import as_text, is_latex, latex_tables
from knnbench.data.readers.text import lines_of

_SEPARATORS = ",;\t|"
_RULE = re.compile(r"[\s|+:]*[-=][-=\s|+:]*")
_GUARD = r"^'(\s*[=+@-])"  # against formulas, in a report's CSV files
# A quoted text, or a word with any deviation, rank or mark that follows it.
_FIELD = re.compile(r'"(?:[^"]|"")*"|\S+(?:\s*(?:±|\+/-)\s*\S+|\s+\([0-9.,]+\)|\s+[*†‡•∘◦]+)*')


def read_table_text(
    content: bytes, options: Mapping[str, Any], table: int | None
) -> tuple[Cells, str]:
    """The cells, and the text around them, such as a caption."""
    text = text_of(content, options)
    if text and (tables := _tables(text)):
        rows = _chosen(tables, table)
        cells = Cells(under_header(rows), semicolons=text.count(";") >= len(rows))
    elif table not in (None, 1):
        raise InputError("--table is for Markdown or LaTeX with several tables")
    else:
        options = {**options, "ignore": None}  # lists and bytes are no scores
        cells = read_cells(content, text, [], options)
        tables = []
    unguarded = cells.text.rename(columns=lambda name: re.sub(_GUARD, r"\1", name))
    for name in unguarded.columns[:3]:
        unguarded[name] = unguarded[name].str.replace(_GUARD, r"\1", regex=True)
    prose = _prose(text, cells) if text and len(tables) < 2 else ""
    return cells._replace(text=unguarded), prose


def _tables(text: str) -> list[list[Row]]:
    """None for an ordinary CSV file."""
    if is_latex(text):
        return latex_tables(text)
    if "|" in text and (tables := _markdown_tables(text)):
        return tables
    top = [line for line in islice(lines_of(text), 5 * TOP_ROWS) if line.strip()][:TOP_ROWS]
    if _is_spaced(top):
        return [_spaced_rows(text)]
    with suppress(csv.Error):  # the ordinary reader says where
        separator = max(_SEPARATORS, key=lambda each: _evenness(top, each))
        if has_repeated_names(list(enumerate(csv.reader(top, delimiter=separator)))):
            reader = csv.reader(lines_of(text), delimiter=separator, skipinitialspace=True)
            return [[(reader.line_num, values) for values in reader]]
    return []


def _evenness(lines: list[str], separator: str) -> tuple[int, int]:
    """How many lines it cuts into the same number of values, and that number."""
    widths = Counter(len(values) for values in csv.reader(lines, delimiter=separator))
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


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
    """Also the grids that reStructuredText, Org mode and databases draw."""
    tables = []
    lines = enumerate(text.split("\n"), 1)
    for _, group in groupby(lines, lambda each: "|" in each[1] or each[1].startswith(("+-", "+="))):
        block = list(group)
        rows = [(number, line) for number, line in block if not _RULE.fullmatch(line)]
        if 0 < len(rows) < len(block) and "|" in rows[0][1]:
            tables.append([(number, _markdown_cells(line)) for number, line in rows])
    return tables


def _markdown_cells(line: str) -> list[str]:
    cells = []
    for cell in re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|")):
        cell = re.sub(r"</?(b|i|u|em|strong|code)>|`", "", cell.strip())
        cell = re.sub(r"^\[(.+)\]\(.*\)$", r"\1", cell)
        if re.search(r"[^\W\d_]", cell):  # among numbers, bold says which is best
            cell = re.sub(r"^(\*{1,3}|_{1,3})(.+)\1$", r"\2", cell)
        cells.append(as_text(cell) if cell.count("$") > 1 else re.sub(r"\\([_*|#])", r"\1", cell))
    return cells


def _is_spaced(top: list[str]) -> bool:
    """As R's write.table and a printed data frame are. A decimal comma is no separator."""
    bare = [re.sub(r'"[^"]*"', "x", line) for line in top]
    if len(bare) < 2 or any(separator in bare[0] for separator in _SEPARATORS):
        return False
    parted = (re.search(r"[;\t|]|(?<![0-9]),|,(?![0-9])", line) for line in bare)
    return not any(parted) and all(len(line.split()) > 1 for line in bare)


def _spaced_rows(text: str) -> list[Row]:
    rows = [
        (number, [re.sub(r'^"(.*)"$', r"\1", field) for field in _FIELD.findall(line)])
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() and not _RULE.fullmatch(line)
    ]
    (_, header), *body = rows
    if body and min(len(values) for _, values in body) == len(header) + 1:
        header.insert(0, "")  # the rows' names have no heading
    for number, values in body:
        name = values[: len(values) - len(header) + 1]
        if len(values) < len(header) or any(map(is_figure, name[1:])):
            raise InputError(
                f"line {number} has {len(values)} values parted by spaces, but the header has "
                f"{len(header)}; put quotes around names that have a space"
            )
        values[: len(name)] = [" ".join(name)]
    return rows


def _prose(text: str, cells: Cells) -> str:
    """The lines above the header, and LaTeX's captions."""
    above = [line for line in islice(lines_of(text), cells.text.index[0] - 1) if line.strip()]
    if is_latex(text):
        comments = [line for line in above if line.startswith("%") and "&" not in line]
        return " ".join(comments + re.findall(r"\\caption\b.*", text))
    return " ".join([line for line in above if not _RULE.fullmatch(line)][:-1])
