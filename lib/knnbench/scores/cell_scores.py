"""The score in a cell such as `**93.1 %** ± 0.4 (2)`, and how finely it is printed."""

import html
import re
from collections.abc import Collection
from functools import lru_cache

import pandas as pd

from knnbench.data.readers.grid import TEXT
from knnbench.data.readers.numbers import MAYBE_MISSING, notation_of, to_numbers
from knnbench.scores.formats.latex import as_text

_GAPS = [
    "?", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", "\N{MINUS SIGN}", "n.a.", "none",
    "missing", "undefined", *MAYBE_MISSING,
]  # fmt: skip
_GROUPS = r"(?:[ '\u2019\xa0\u2009\u202f][0-9]{3}(?![0-9]))*"
_DIGITS = rf"(?:[0-9]+{_GROUPS}(?:[.,][0-9]+)*\.?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_DECIMAL_POINT = re.compile(r"^-?0?\.|,.*\.|\.([0-9]{1,2}|[0-9]{4,})$")
_MARK = r"[*_†‡§¶•◦∘○●★☆▲▼△▽↑↓✓⊕⊖≈⁰¹²³⁴-⁹⁺⁻ᵃ-ᶻ\N{ASTERISK OPERATOR}\N{STAR OPERATOR}]"
_SCORE = re.compile(
    rf"""(?:{_MARK}|\s)*
    (?P<number>[+-]?(?:{_DIGITS}|(?i:inf(?:inity)?)))
    (?>(?:  # not the possessive `*+`, which matches groups wrongly before Python 3.11.5
        (?:±|\+/?-|_(?=[0-9.]))\s*(?:{_DIGITS}|(?i:nan?))  # a deviation
        | {_MARK} | [\s%]
        | \([^()]*\) | \[[^\[\]]*\]  # a rank, a deviation or an interval
        | \^[\w,+-]*  # a footnote
        | (?<=\s)(?:[0-9]*\.[0-9]+|k\ [0-9.]+|v$)  # small print, and Weka's mark of a win
        | [-+=](?![0-9.,])  # the sign of a test
    )*)""",
    re.X,
)
_POWER = re.compile(r"\s*[x·\N{MULTIPLICATION SIGN}]\s*10\s*(\^\s*[+-]?[0-9]+|[⁰¹²³⁴-⁹⁻]+)")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")


@lru_cache(maxsize=2**16)
def _number_in(cell: str) -> str | None:
    cell = as_text(cell) if "\\" in cell or cell.count("$") > 1 else cell
    cell = html.unescape(re.sub(r"</?[a-z]+[^<>]*>", " ", cell.replace("<sup>", "^")))
    cell = re.sub(r"\N{MINUS SIGN}|^\N{EN DASH}", "-", cell)
    cell = _POWER.sub(lambda power: "e" + power[1].translate(_RAISED).strip("^ "), cell)
    score = _SCORE.fullmatch(cell.strip())
    return score["number"] if score else None


def is_figure(cell: str) -> bool:
    return _number_in(cell) is not None


def is_gap(cell: str) -> bool:
    """Whether the cell means that there is no score, as `-` and `nan ± nan` do."""
    return not cell or re.sub(r"\s*(±|\+/-|\(| k [0-9]).*", "", cell.lower()) in _GAPS


def figures_of(column: pd.Series, missing: Collection[str] = ()) -> list[str | None]:
    """Return each cell's bare number. It is empty for a gap, and None for anything else."""
    cells = column.tolist()
    figures = {
        cell: cell if _PLAIN.fullmatch(cell) else "" if is_gap(cell) else _number_in(cell)
        for cell in set(cells)
    } | dict.fromkeys(missing, "")
    return [figures[cell] for cell in cells]


def values_of(figures: pd.DataFrame, semicolons: bool, decimal: str | None) -> pd.DataFrame:
    """Return each `value`, column after column, and the `unit` of its last digit."""
    columns = [column.astype(TEXT).fillna("") for _, column in figures.items()]
    texts = pd.concat(columns, ignore_index=True)
    commas = texts[texts.str.contains(",")]
    # Beside 0.93 or 1,234.5, a comma before three digits can only mark thousands.
    if len(commas) and not decimal and not semicolons and all(map(_THOUSANDS.fullmatch, commas)):
        decimal = "." if any(map(_DECIMAL_POINT.search, texts)) else None
    notation = notation_of(columns, semicolons, decimal)

    def unit(text: str) -> float:
        digits, _, power = text.lower().partition("e")
        exponent = float(power or 0) - len(digits.partition(notation.decimal)[2])
        return 10.0 ** min(max(exponent, -300), 300)

    return pd.DataFrame({"value": to_numbers(texts, notation), "unit": [*map(unit, texts)]})
