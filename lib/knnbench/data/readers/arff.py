"""ARFF files, dense or sparse, with what KEEL and MEKA add to the format.

liac-arff reads the values. It accepts only plain declarations, so they are rewritten for it.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

import arff
import numpy as np
import pandas as pd

from knnbench.core.errors import InputError, about
from knnbench.data.limits import check_shape
from knnbench.data.readers.arff_dates import iso_dates
from knnbench.data.readers.grid import TEXT, Row, describe_cell, in_blocks
from knnbench.data.readers.text import lines_of
from knnbench.data.roles import find_name, plain
from knnbench.data.times import numbers_as_times, time_ranks

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_BARE = r"""[^,{}'"\s]++"""
_ATTRIBUTE = re.compile(rf"@attribute\s+((?:{_QUOTED})(?=[\s{{])|[^\s{{]+)\s*(.*)", re.I)
_NUMERIC = re.compile(r"(numeric|real|integer)\s*([\[(].*[\])])?", re.I)
_DATE = re.compile(r"date(?:\s+(.*))?", re.I)
_LEVELS = re.compile(rf"\{{\s*(?:{_QUOTED}|{_BARE})(?:\s*,\s*(?:{_QUOTED}|{_BARE}))*\s*\}}")
_ROLE = re.compile(r"@(in|out)puts?\s+(.*)", re.I)
# In each of these, a value in quotes is matched first so that it stays as it is.
_COMMENT = re.compile(rf"""{_QUOTED}|((?<![^\s}}'"])%.*)""")
_SPACED = re.compile(rf"{_QUOTED}|({_BARE}(?: +{_BARE})+)|{_BARE}")
_NULL = re.compile(rf"{_QUOTED}|(<null>)")
_VALUE = re.compile(rf"{_QUOTED}|\S+")
_WEIGHT = re.compile(r"[,}]\s*\{\s*[0-9.]+\s*\}$")
_SPARSE_INDEX = re.compile(rf"{_QUOTED}|[{{,]\s*([0-9]+)\s")
_LAST_COMMA = re.compile(r",\s*\}$")
# Weka's filters add their own options to the name, and some of those are called -C too.
_MEKA_TARGETS = re.compile(r"""(?:(?!weka\.).)*?[\s:'"]-C\s+(-?[0-9]{1,9})(?![.\w])""")
_MOVES_COLUMNS = re.compile(r"weka\.filters\.unsupervised\.attribute\.(Remove|Reorder)-")


class Relation(NamedTuple):
    frame: pd.DataFrame  # nominal attributes are categorical, in their declared order; dates text
    outputs: list[str]  # those under KEEL's @outputs or MEKA's -C, or none
    omitted: Collection[str] = ()  # the strings that some sparse row leaves out
    is_rearranged: bool = False  # whether Weka has moved attributes since `-C` counted them


def read_arff(text: str, time_column: str | None = None) -> Relation:
    """Read the text. KEEL's declared ranges are not used, since they include the test rows."""
    source, row_lines = _Source(lines_of(text), time_column), []

    def numbered(values: list[Any]) -> list[Any]:
        row_lines.append(source.number)
        return values

    with source.reading():
        content = arff.load(source.plain_lines(), encode_nominal=True, return_type=arff.DENSE_GEN)
        kinds = [kind for _, kind in content["attributes"]]
        check_shape(text.count("\n") - source.number, len(kinds))
        # In blocks, since as Python objects a large file would take many gigabytes.
        rows = in_blocks(map(numbered, content["data"]), max(100, 1_000_000 // len(kinds)))
        value_type = object if "STRING" in kinds else float
        blocks = [np.array(block, value_type) for block in rows]
    if not blocks:
        raise InputError("it has no rows")
    lines = pd.Index(row_lines, name="line")
    columns = zip(source.names, kinds, np.concatenate(blocks).T, strict=True)
    frame = pd.DataFrame(
        {name: _typed(values, name, lines, kind, source) for name, kind, values in columns}, lines
    )
    with about("under @inputs or @outputs"):
        roles = {
            role: [find_name(name, list(source.names), "attribute") for name in names]
            for role, names in source.roles.items()
        }
    count = source.meka_targets or (-1 if "in" in roles else 0)  # below 0, from the end
    outputs = roles.get("out", list(frame.columns[count:] if count < 0 else frame.columns[:count]))
    listed = {*roles.get("in", frame.columns), *outputs}
    frame = frame[[name for name in frame if name in listed]]
    return Relation(frame, outputs, source.omitted, source.is_rearranged)


def arff_rows(lines: Iterable[str]) -> Iterator[Row]:
    """Yield the names of the attributes, and then each row as text. A missing value is empty."""
    source = _Source(lines, as_text=True)
    with source.reading():
        rows = arff.load(source.plain_lines(), return_type=arff.DENSE_GEN)["data"]
        yield source.number, list(source.names)
        for values in rows:
            yield source.number, [value or "" for value in values]


class _Source:
    """A file's lines, and what they declare that liac-arff does not know of."""

    def __init__(
        self, lines: Iterable[str], time_column: str | None = None, as_text: bool = False
    ) -> None:
        """With `as_text`, numbers stay as they are written."""
        self._time_column, self._as_text = time_column, as_text
        self._lines, self._line, self.number = lines, "", 0
        self.names: dict[str, None] = {}
        self.dates: dict[str, str] = {}  # each one's pattern
        self.roles: dict[str, list[str]] = {}
        self.meka_targets, self.is_rearranged = 0, False
        self.numeric_times: set[str] = set()  # read as text, since 2024.10 is not 2024.1
        self.omitted: set[str] = set()
        self._strings: dict[int, str] = {}  # and dates, by position
        self._has_spaced_levels = False

    def is_time(self, name: str) -> bool:
        return self._time_column is not None and plain(name) == plain(self._time_column)

    @property
    def place(self) -> str:
        return f"line {self.number} ({self._line.strip()[:80]!r})"

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (arff.ArffException, ValueError) as error:
            raise InputError(f"{self.place}: {_describe(error)}") from None

    def plain_lines(self) -> Iterator[str]:
        yield "@relation any"
        lines = self._content()
        for line in lines:
            if line.lower().startswith("@data"):
                break
            if attribute := _ATTRIBUTE.match(line):
                kind = self._declare(_unquoted(attribute[1]), attribute[2])
                yield f"@attribute a{len(self.names)} {kind}"
            elif role := _ROLE.match(line):
                names = re.findall(rf"{_QUOTED}|[^,\s][^,]*", role[2])
                self.roles.setdefault(role[1].lower(), []).extend(map(_unquoted, names))
            elif line.lower().startswith("@relation"):
                self.meka_targets = int(found[1]) if (found := _MEKA_TARGETS.match(line)) else 0
                self.is_rearranged = bool(found and _MOVES_COLUMNS.search(line))
            elif self.names:
                raise InputError(f"{self.place}: @attribute or @data was expected")
        else:
            raise InputError("it has no @data line")
        yield "@data"
        for line in lines:
            if line.endswith(","):
                line = self._without_spare_commas(line)
            if line.endswith("}") and _WEIGHT.search(line):
                raise InputError(f"{self.place}: instance weights are not supported; remove them")
            if "," not in line and not line.startswith("{") and len(self.names) > 1:
                line = ",".join(
                    _VALUE.findall(line)
                )  # Weka also separates values by tabs or spaces
            if "<null>" in line:
                line = _NULL.sub(lambda found: "?" if found[1] else found[0], line)
            if self._has_spaced_levels and not line.startswith("{"):
                line = _with_quotes(line)
            yield self._sparse(line) if line.startswith("{") and line.endswith("}") else line

    def _without_spare_commas(self, line: str) -> str:
        """Drop trailing commas as Weka does, except those that stand for missing values."""
        filled = line.rstrip(", \t")
        lacking = len(self.names) - 1 - re.sub(_QUOTED, "", filled).count(",")
        spare = line.count(",", len(filled))
        return filled if line.startswith("{") else filled + "," * min(lacking, spare)

    def _sparse(self, line: str) -> str:
        """Refuse a repeated index, and mark omitted strings as missing, or they would be "0"."""
        line = _LAST_COMMA.sub("}", line)
        indices = [int(index) for index in _SPARSE_INDEX.findall(line) if index]
        if len(given := set(indices)) < len(indices):
            raise InputError(f"{self.place}: index {Counter(indices).most_common(1)[0][0]} repeats")
        if not (omitted := self._strings.keys() - given):
            return line
        self.omitted.update(self._strings[index] for index in omitted)
        values = [line[1:-1].strip(), *(f"{index} ?" for index in omitted)]
        return "{" + ",".join(filter(None, values)) + "}"

    def _content(self) -> Iterator[str]:
        for line in self._lines:
            line = normalize("NFC", line)
            self._line, self.number = line, self.number + 1
            if "%" in line:
                line = _COMMENT.sub(lambda found: "" if found[1] else found[0], line)
            if line := line.strip():
                yield line

    def _declare(self, name: str, kind: str) -> str:
        if name in self.names:
            raise InputError(f"{self.place}: two attributes are called {name!r}")
        self.names[name] = None
        if _NUMERIC.fullmatch(kind) and self.is_time(name):
            self.numeric_times.add(name)
            return "string"
        if _NUMERIC.fullmatch(kind):
            # liac-arff reads `integer` by cutting off decimals.
            return "string" if self._as_text else "numeric"
        if date := _DATE.fullmatch(kind):
            self.dates[name] = _unquoted(date[1] or "")
        if date or kind.lower() == "string":
            self._strings[len(self.names) - 1] = name
            return "string"
        kind = _LAST_COMMA.sub("}", kind)
        if _LEVELS.fullmatch(quoted := _with_quotes(kind)):
            self._has_spaced_levels |= quoted != kind
            return quoted.replace("\t", " ")
        raise InputError(
            f"{self.place}: the type must be numeric, string, date, or levels like {{a, 'b c'}}"
        )


def _with_quotes(values: str) -> str:
    """Quote the values that have a space in them, which KEEL does not do."""
    return _SPACED.sub(lambda found: f"'{found[1]}'" if found[1] else found[0], values)


def _unquoted(name: str) -> str:
    name = name.strip()
    if not re.fullmatch(_QUOTED, name):
        return name
    name = re.sub(r"\\(.)", r"\1", name[1:-1])
    return name[1:-1] if re.fullmatch("'[^']*'", name) else name  # some of Mulan's are quoted twice


def _typed(values: np.ndarray, name: str, lines: pd.Index, kind: Any, source: _Source) -> Any:
    if isinstance(kind, list):  # the values are positions in it
        codes, dtype = _nominal_type(*kind)
        positions = np.nan_to_num(values.astype(float), nan=-1).astype(int)
        return pd.Categorical.from_codes(codes[positions], dtype=dtype)
    if kind != "STRING":
        return values.astype(float)
    column = pd.Series(values, lines, name=name)
    if name in source.numeric_times:
        if len(wrong := column[column.notna() & pd.to_numeric(column, errors="coerce").isna()]):
            raise InputError(f"{describe_cell(wrong)} is not a number")
        return numbers_as_times(column, column.astype(float))
    if name not in source.dates:
        return column.astype("category")
    text = column.astype(TEXT)
    try:
        return iso_dates(text, source.dates[name]) if source.dates[name] else text
    except InputError:
        if source.is_time(name) and not _are_unambiguous(text.dropna()):
            raise
        return text


@lru_cache(16)  # a file of words declares the same levels a thousand times
def _nominal_type(*declared: str | None) -> tuple[np.ndarray, pd.CategoricalDtype]:
    """Return the code of each declared level, which may be a repeat, and then that of a gap."""
    codes, levels = pd.factorize(np.array([*declared, None], object))
    return codes, pd.CategoricalDtype(levels.tolist(), ordered=True)


def _are_unambiguous(dates: pd.Series) -> bool:
    """Return whether the dates can be ordered without their pattern, as 2024-02-01 can."""
    with suppress(InputError):
        time_ranks(dates)
        return bool(pd.to_numeric(dates, errors="coerce").isna().all())
    return False


def _describe(error: Exception) -> str:
    if isinstance(error, arff.BadDataFormat):
        return "its values do not match the attributes in number"
    # Not str(error): liac-arff formats the user's text with %, and fails on a per cent sign.
    problem = getattr(error, "message", None) or "Not valid ARFF"
    return re.sub(r",? (at|in) line %d", "", problem)[:200]
