"""Text files as people save them: values separated by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from statistics import mode
from typing import NamedTuple

from knnbench.core.errors import Fix, InputError
from knnbench.data.limits import check_shape
from knnbench.data.readers.grid import (
    FIGURE,
    TOP_ROWS,
    Grid,
    Row,
    columns_of,
    columns_of_blocks,
    count_titles,
    find_header,
    is_comment,
    is_filled,
    is_mostly_figures,
    no_header,
    width_of,
)
from knnbench.data.readers.regular_text import split_regular
from knnbench.data.readers.text import lines_of

SEPARATORS = ",;\t|"
_SPELT_OUT = {"tab": "\t", "space": " "}
_QUOTED = re.compile(r'"[^"]*"')
_NUMBER_AND_MORE = re.compile(r"[+-]?[0-9.]+ +\S")


class Layout(NamedTuple):
    separator: str
    top: list[Row]
    start: int  # the position in `top` of the header or, without one, of the first row
    row_names: bool = False  # whether each row starts with a name that has no heading, as in R

    @property
    def first(self) -> list[str]:
        return [""] * self.row_names + self.top[self.start][1]

    @property
    def is_even(self) -> bool:
        return all(len(values) == len(self.first) for _, values in self.top[self.start + 1 :])


def read_delimited(
    text: str, wanted: Collection[str], has_header: bool = True, separator: str | None = None
) -> Grid:
    """Split the text into columns. Empty rows and titles above the table are left out."""
    if not text or text.isspace():
        raise InputError("it is empty")
    check_shape((lines := text.count("\n")) - 1, 1)
    wanted = wanted if has_header else []
    if (layout := find_layout(text, wanted, has_header, separator)) is None:
        first_line = text.lstrip().partition("\n")[0]
        if has_header and (wanted or any(each in text for each in SEPARATORS)):
            raise no_header(first_line, wanted)
        raise InputError(
            f"no two columns were found in {first_line[:200]!r}; separate the values with commas, "
            "semicolons, tabs, bars or spaces"
        )
    separator, top, start, _ = layout
    first, line = layout.first, top[start][0]
    if has_header:
        least, model = width_of(first), "the header"
    else:
        least = min(len(first), max(width_of(values) for _, values in top[start:]))
        model = f"line {line}"
    check_shape(lines - line, least)
    body = top[start + has_header :]
    if body and (blocks := split_regular(text, body[0][0], separator, len(first))):
        columns = columns_of_blocks(blocks, "line")
    else:
        rows = islice(rows_of(text, separator), start + has_header, None)
        columns = columns_of(fitted(rows, least, len(first), separator, model), "line")
    if has_header:
        return Grid(first, *columns, separator == ";")
    return Grid(None, *columns, separator == ";", top[:start])


def find_layout(
    text: str, wanted: Collection[str], has_header: bool, separator: str | None
) -> Layout | None:
    """Find the separator, unless it is given, and the table's first row. The top lines suffice."""
    if separator:
        return _layout(text, _SPELT_OUT.get(separator, separator), wanted, has_header)
    return _likeliest_layout(text, wanted, has_header)


def separator_of(text: str) -> str | None:
    """Return the likeliest separator, for a reader that finds the header itself."""
    layout = _likeliest_layout(text, [], has_header=True)
    return layout.separator if layout else None


def _likeliest_layout(text: str, wanted: Collection[str], has_header: bool) -> Layout | None:
    def merit(layout: Layout) -> tuple[bool, int, str]:
        if has_header:
            return layout.is_even and not layout.row_names, len(layout.top[layout.start][1]), ""
        # Decimal commas can outnumber the separators, and there is no header to show it.
        return layout.is_even, layout.separator != ",", ""

    found = filter(None, (_layout(text, each, wanted, has_header) for each in SEPARATORS))
    best = max(found, key=lambda each: (merit(each), each.separator), default=None)
    if best and best.is_even and (wanted or not any(map(_NUMBER_AND_MORE.match, best.first))):
        return best
    # Spaces come last, since they are also found in names, in values and after separators.
    spaced = _layout(text, " ", wanted, has_header)
    if not spaced or _has_other_separators(text, spaced):
        return best
    titles = sum(not is_comment(values) for _, values in spaced.top[: spaced.start])
    if best and titles > len(spaced.top) - spaced.start:
        return best  # its rows are only a note below the table
    if best and best.separator == "\t" and best.is_even and "  " not in "\t".join(best.first):
        return best  # 1 500 is one number, but columns that are lined up have wider gaps
    # Any comma that remains is a decimal comma.
    return spaced if spaced.is_even or not best or best.separator == "," else best


def _layout(text: str, separator: str, wanted: Collection[str], has_header: bool) -> Layout | None:
    top: list[Row] = []
    with suppress(InputError):  # under the right separator, it is raised again later
        top.extend(islice(rows_of(text, separator), TOP_ROWS))
    if not top:
        return None
    if not has_header:
        start = count_titles(top)
        return Layout(separator, top, start) if len(top[start][1]) > 1 else None
    # R's header is one value shorter than its rows, and must not be taken for a title.
    is_from_r = _has_row_names(text, top) and (wanted or _starts_with_data(top[1:]))
    if is_from_r and find_header(top[:1], wanted) is not None:
        return Layout(separator, top, 0, row_names=True)
    skipped = _count_spaced_titles(text, top) if separator == " " else 0
    if (position := find_header(top[skipped:], wanted)) is None:
        return None
    start = skipped + position
    return Layout(separator, top, start, _has_row_names(text, top[start:]))


def _count_spaced_titles(text: str, top: list[Row]) -> int:
    """Count the lines above a table that is separated by spaces.

    A title can have more words than the table has columns. The `#` that NumPy writes before a
    header is removed from `top`.
    """
    comments = next((n for n, (_, values) in enumerate(top) if not is_comment(values)), 0)
    width = mode(len(values) for _, values in top[comments:])
    start = next(n for n, row in enumerate(top) if n >= comments and len(row[1]) == width)
    if start and _starts_with_data(top[start:]):  # so the line above must be the header
        start -= 1
        if top[start][1][0] == "#" and len(top[start][1]) == width + 1:
            del top[start][1][0]
        elif is_comment(top[start][1]):
            start += 1
    return start


def _starts_with_data(rows: list[Row]) -> bool:
    values = rows[0][1]
    return bool(FIGURE.fullmatch(values[0])) or is_mostly_figures(values[1:])


def _has_other_separators(text: str, spaced: Layout) -> bool:
    """Look for other separators outside quotes. Decimal commas do not count."""
    lines = islice(lines_of(text), spaced.top[spaced.start][0] - 1, spaced.top[-1][0])
    values = (value for line in lines for value in _QUOTED.sub("", line).split())
    return any(re.search("[,;|]", value) and not FIGURE.fullmatch(value) for value in values)


def rows_of(text: str, separator: str) -> Iterator[Row]:
    """Yield the rows that are not empty, each with the line on which it starts."""
    rows = split_lines(lines_of(text), separator, keep_spaces=False)
    return (row for row in rows if is_filled(row[1]))


def split_lines(lines: Iterable[str], separator: str, keep_spaces: bool) -> Iterator[Row]:
    """Yield every row, with the line on which it starts. A blank line has no values.

    With `keep_spaces`, values keep their leading spaces, except in a row with a space before a
    quote. There, the spaces must be skipped for the quote to be recognised.
    """
    if separator == " ":
        lines, keep_spaces = (line.replace("\t", " ").strip() + "\n" for line in lines), False
    lines, number = iter(lines), 1
    spaced_quote = re.compile(f'(^|[{separator}]) +"')
    for line in lines:
        if '"' not in line and (keep_spaces or " " not in line):
            yield number, line.rstrip("\r\n").split(separator) if line.strip(" \r\n") else []
            number += 1
            continue
        skips = not keep_spaces or (' "' in line and bool(spaced_quote.search(line)))
        reader = csv.reader(chain([line], lines), delimiter=separator, skipinitialspace=skips)
        try:
            values = next(reader)
        except csv.Error as error:
            raise InputError(f"line {number}: {error}; is a quote left open?") from None
        if reader.line_num > 1 and is_filled(values):
            _reject_swallowed_rows(values, separator, number, number + reader.line_num - 1)
        yield number, values
        number += reader.line_num


def _reject_swallowed_rows(values: list[str], separator: str, first: int, last: int) -> None:
    """A quoted value may span lines, but not lines that look like rows."""
    further = (line for value in values for line in value.split("\n")[1:])
    if any(line.count(separator) >= max(1, len(values) - 1) for line in further):
        raise InputError(f"line {first} opens a quote that takes in the rows up to line {last}")


def _has_row_names(text: str, top: list[Row]) -> bool:
    """R's write.table starts each row with its name, in quotes or counting from 1."""
    (_, header), *rows = top
    if not rows or any(len(values) != len(header) + 1 for _, values in rows):
        return False
    first = next(islice(lines_of(text), rows[0][0] - 1, None))
    counted = len(rows) > 2 and all(row[1][0] == str(n) for n, row in enumerate(rows, 1))
    return (counted or first.startswith('"')) and any(values[-1].strip() for _, values in rows)


def fitted(
    rows: Iterator[Row], least: int, length: int, separator: str, model: str
) -> Iterator[Row]:
    """Pad or cut each row to `length`. It needs `least` values, and only empty ones are cut."""
    for line, values in rows:
        if len(values) != length:
            if len(values) < least or is_filled(values[length:]):
                problem = f"line {line} has {len(values)} values, but {model} has {least}"
                if len(values) > least:
                    problem += f"; a value with {separator!r} in it needs quotes"
                elif separator == " ":
                    problem += "; between spaces, a missing value must be written as ?"
                if len(values) > least and separator == "\t":
                    raise InputError(problem, Fix("For runs of tabs", "separator", "space"))
                raise InputError(problem)
            values = values[:length] + [""] * (length - len(values))
        yield line, values
