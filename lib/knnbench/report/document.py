"""The building blocks of a report. Strings are plain text, and each output format escapes them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | str | None = None  # the unrounded value, for sorting and for CSV
    small_print: Sequence[str] = ()  # small print, such as the standard deviation
    csv_extras: Mapping[str, float | str] = field(default_factory=dict)  # further CSV columns
    bold: bool = False
    tone: str = ""  # its shading: better, worse, differs or absent
    marker: str = ""  # an SVG image that the page shows before the text
    cites: Mapping[str, str] = field(default_factory=dict)  # authors and year, by BibTeX key

    @property
    def number(self) -> float | None:
        if self.value is None or isinstance(self.value, str) or math.isnan(self.value):
            return None
        return float(self.value)


@dataclass(frozen=True)
class Table:
    name: str  # the stem of its exported files, so never a user's text
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    stacked: bool = False  # whether the small_print go below the text, instead of beside it
    narrow: bool = False  # whether the cells are single signs, under vertical headings
    key_columns: int = 1  # the leading columns that identify a row, and stay visible
    footer: Sequence[Sequence[Cell]] = ()  # summary rows, which are not sorted and not in the CSV
    cites: Sequence[str] = ()  # BibTeX keys for the LaTeX caption

    def alignment(self, column: int) -> str:
        cells = [row[column] for row in self.rows]
        if any(cell.value is not None or cell.tone == "absent" for cell in cells):
            return "number"
        return "prose" if any(len(cell.text) > 45 for cell in cells) else "text"

    @property
    def is_wordy(self) -> bool:
        """Whether the table holds phrases, which are hard to read by scrolling sideways."""
        kinds = map(self.alignment, range(self.key_columns, len(self.header)))
        return sum(kind != "number" for kind in kinds) > 2 or any(
            len(cell.text) > 28 for row in self.rows for cell in row[self.key_columns :]
        )


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    note: str
    svg: str
    pdf: bytes
    inches: float  # its width
    for_phones: tuple[str, float] | None = None  # a narrower SVG and its width


@dataclass(frozen=True)
class Text:
    text: str
    style: str = ""  # finding, note, warning or code
    detail: str = ""  # the rest of a finding, or what a warning shows on a click


@dataclass(frozen=True)
class File:
    """A text file that is shown in the page and also written beside it."""

    name: str  # must match a pattern of `export._EXPORTS`
    text: str


@dataclass(frozen=True)
class Collapsible:
    """Blocks that are hidden until the reader clicks their title."""

    title: str
    blocks: Sequence["Block"]


Block = Text | Table | Picture | File | Collapsible


def collapsed(block: Table | Picture) -> Collapsible:
    return Collapsible(block.title, [block])


def warning(line: str = "", detail: str = "") -> list[Block]:
    """Return a warning of one line, whose details open on a click, or nothing without a line."""
    return [Text(line, "warning", detail)] if line else []


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    opening: Sequence[Block]  # the page shows its finding, table, pictures and warnings, in turn
    sections: Sequence[Section]

    def blocks(self) -> Iterator[Block]:
        """Yield every block in order, including those inside a `Collapsible`."""
        return _flattened([*self.opening, *(b for each in self.sections for b in each.blocks)])


def _flattened(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _flattened(block.blocks) if isinstance(block, Collapsible) else [block]
