"""Export a table as booktabs floats for a two-column article.

A large table is split into parts by counting characters and lines. LaTeX then measures each part,
and scales it down if it is wider than the line.
"""

import math
import re
import textwrap
import unicodedata
from collections.abc import Collection, Sequence
from itertools import product
from typing import NamedTuple

from knnbench.report.document import Cell, Table
from knnbench.report.wording import DASH, MINUS

# What fits in LaTeX's `article` class with `twocolumn`: widths in characters, height in lines.
_COLUMN_WIDTH, _PAGE_WIDTH, _PAGE_HEIGHT = 54, 116, 53
_TEXT_WIDTH = 32  # a cell with more characters becomes a paragraph
_MAX_PENDING_FLOATS = 8  # LaTeX fails if too many floats wait to be placed
_FOOTER_COMMENT = " % no data set"  # tells `knnbench compare` to skip the row

# A float cannot start inside the author's own float or box, so only the tabulars are kept there.
_BARE_IF_INSIDE = (
    r"\begingroup\par\ifinner\renewenvironment{table}[1][]{}{}\renewenvironment{table*}[1][]{}{}"
    r"\renewcommand\caption[2][]{}\renewcommand\label[1]{}\renewcommand\addtocounter[2]{}"
    r"\let\clearpage\relax\fi"
)
_SHRUNK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"

_ESCAPES = {
    **{special: "\\" + special for special in "&%$#_{}"},
    # At the start of a row, a bracket or a star would be read as an argument of the line break.
    **{special: "{" + special + "}" for special in "[]*"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r'\texttt{"}',
    "`": r"\textasciigrave{}", MINUS: "$-$", DASH: "--", "±": r"$\pm$", "≥": r"$\geq$",
    "≤": r"$\leq$", "∞": r"$\infty$", "²": "$^2$",
}  # fmt: skip
_CAPITALS = {"Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Phi", "Psi", "Omega"}


class _Box(NamedTuple):
    """A typeset cell, with its width in characters and its height in lines."""

    latex: str
    width: float
    height: float


def as_latex(table: Table, study: str = "") -> str:
    """Return the table's floats. Their label includes `study`, to keep it unique in a paper."""
    font, padding, scale = (r"\scriptsize", 0.6, 0.85) if table.narrow else (r"\footnotesize", 3, 1)
    columns = [_column(table, place) for place in range(len(table.header))]
    widths = [max(box.width for box in column) + padding / 2 for column in columns]
    header, *heights = (max(box.height for box in row) for row in zip(*columns, strict=True))
    is_spaced = max(heights, default=1) > 1
    is_wide = sum(widths) > _COLUMN_WIDTH
    kind, width = ("table*", _PAGE_WIDTH) if is_wide else ("table", _COLUMN_WIDTH)

    # A caption is set in larger type than the cells, so each of its lines counts as 1.5.
    room = (_PAGE_HEIGHT - 1.5 * len(table.title + table.note) / width) / scale - header
    row_parts = _split([height + is_spaced / 2 for height in heights], room)
    keys = range(table.key_columns)
    column_parts = _split(widths[len(keys) :], _PAGE_WIDTH - sum(widths[: len(keys)]), len(keys))

    label = "tab:" + re.sub(r"[^A-Za-z0-9]+", "-", f"{study} {table.name}").strip("-")
    title, cited = _breakable(table.title), _cite(table.cites)
    caption = rf"\caption[{title}]{{{title}{cited}. {_breakable(table.note)}}}\label{{{label}}}"
    continued = rf"\addtocounter{{table}}{{-1}}\caption[]{{{title} (continued)}}"
    lines = [rf"% Table~\ref{{{label}}}. Needs \usepackage{{booktabs,graphicx}}.", _BARE_IF_INSIDE]
    for part, (rows, places) in enumerate(product(row_parts, column_parts), 1):
        lines += [
            rf"\begin{{{kind}}}[tp]",
            continued if part > 1 else caption,
            rf"\centering{font}\setlength{{\tabcolsep}}{{{padding}pt}}\smallskip",
            _SHRUNK_TO_FIT,
            *_tabular(table, {i: columns[i] for i in [*keys, *places]}, rows, is_spaced),
            rf"\end{{{kind}}}" + (r"\clearpage" if part % _MAX_PENDING_FLOATS == 0 else ""),
        ]
    return "".join(line + "\n" for line in [*lines, r"\endgroup"])


def _split(sizes: Sequence[float], room: float, start: int = 0) -> list[range]:
    """Split consecutive items into the fewest ranges whose `sizes` add up to at most `room`.

    The ranges have similar totals, and the first item has the index `start`.
    """

    def fill(limit: float) -> list[range]:
        edges, used = [start], 0.0
        for place, size in enumerate(sizes, start):
            if used and used + size > limit:
                edges, used = [*edges, place], 0.0
            used += size
        return list(map(range, edges, [*edges[1:], start + len(sizes)]))

    return min((fill(room * share / 20) for share in range(10, 21)), key=len)


def _tabular(table: Table, columns: dict[int, list[_Box]], rows: range, spaced: bool) -> list[str]:
    def line(row: int) -> str:
        # Without the braces, a leading parenthesis would be read as an argument of the rule above.
        return (
            re.sub(r"^\(", "{}(", " & ".join(each[row].latex for each in columns.values())) + r" \\"
        )

    numbers = "c" if table.narrow else "r"
    aligned = "".join(numbers if table.alignment(place) == "number" else "l" for place in columns)
    lines = [rf"\begin{{tabular}}{{{aligned}}}", r"\toprule", line(0), r"\midrule"]
    for row in rows:
        if row != rows.start and (spaced or row == len(table.rows)):
            lines.append(r"\midrule" if row == len(table.rows) else r"\addlinespace")
        lines.append(line(1 + row) + (_FOOTER_COMMENT if row >= len(table.rows) else ""))
    return [*lines, r"\bottomrule", r"\end{tabular}}"]


def _column(table: Table, place: int) -> list[_Box]:
    """Typeset a column's heading, followed by its cells in the body and the footer."""
    is_number, title = table.alignment(place) == "number", table.header[place]
    cells = [row[place] for row in [*table.rows, *table.footer]]
    boxes = [_number(cell, table.stacked) if is_number else _text(cell) for cell in cells]
    if table.narrow and is_number:
        return [_Box(rf"\rotatebox{{90}}{{{escape(title)}}}", 1.5, _width(title) / 2), *boxes]
    width = int(max([11, *(box.width for box in boxes)]))
    lines = textwrap.wrap(title, width, break_long_words=False, break_on_hyphens=False) or [""]
    latex = _stack(list(map(escape, lines)), "b", "r" if is_number else "l")
    return [_Box(latex, max(map(_width, lines)), len(lines)), *boxes]


def _width(text: str) -> float:
    """Count the characters, with each capital as one and a half."""
    return len(text) + sum(map(str.isupper, text)) / 2


def _cite(keys: Collection[str]) -> str:
    return rf"~\cite{{{','.join(keys)}}}" if keys else ""


def _text(cell: Cell) -> _Box:
    text, cited = cell.text, _cite(cell.cites)
    if (width := _width(text) + 4 * len(cell.cites)) <= _TEXT_WIDTH:
        return _Box(escape(text) + cited, width, 1)
    latex = rf"\parbox[t]{{{_TEXT_WIDTH / 2}em}}{{\raggedright {_breakable(text)}{cited}\strut}}"
    return _Box(latex, _TEXT_WIDTH, math.ceil(1.2 * width / _TEXT_WIDTH))  # lines are not full


def _number(cell: Cell, stacked: bool) -> _Box:
    text = rf"\textbf{{{escape(cell.text)}}}" if cell.bold else escape(cell.text)
    parts = [text, *(rf"{{\scriptsize {escape(detail)}}}" for detail in cell.small_print)]
    widths = [len(each) for each in (cell.text, *cell.small_print)]
    if stacked:
        return _Box(_stack(parts, "t", "r"), max(widths), len(parts))
    return _Box(" ".join(parts), sum(widths), 1)


def _stack(lines: list[str], edge: str, side: str) -> str:
    """Stack lines in one cell. `edge` (t or b) and `side` (l or r) give their alignment."""
    if len(lines) == 1:
        return lines[0]
    return rf"\begin{{tabular}}[{edge}]{{@{{}}{side}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"


def escape(text: str) -> str:
    plain = " ".join(unicodedata.normalize("NFC", text).split())
    # Doubled hyphens and quotes would become a dash or a quotation mark.
    pieces = re.split(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)", plain)
    return "{}".join("".join(map(_character, piece)) for piece in pieces)


def _character(character: str) -> str:
    """Escape one character. pdfLaTeX reads accented Latin letters, but needs commands for Greek."""
    name = unicodedata.name(character, "")
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        letter = greek[2].replace("LAMDA", "LAMBDA").title()
        if greek[1] == "CAPITAL" and letter in _CAPITALS:
            return f"$\\{letter}$"
        if greek[1] == "SMALL" and ord(character) <= 0x3C9 and letter != "Omicron":
            return f"$\\{letter.lower()}$"
    return _ESCAPES.get(character, character)


def _breakable(text: str) -> str:
    """Escape the text, and allow line breaks inside its long words, such as checksums."""
    return " ".join(
        r"\allowbreak{}".join(map(escape, re.findall(r"[^./_-]{1,8}[./_-]*|[./_-]{1,8}", word)))
        if _width(word) > 22
        else escape(word)
        for word in unicodedata.normalize("NFC", text).split()
    )
