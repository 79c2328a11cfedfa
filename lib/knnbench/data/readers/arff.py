"""Weka's and Mulan's ARFF files, dense or sparse, and KEEL's, which are ARFF with additions.

The library reads the values. It takes only plain declarations, so those are rewritten for it.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple
from unicodedata import normalize

import arff
import pandas as pd

from knnbench.core.errors import InputError, about
from knnbench.data.limits import check_shape
from knnbench.data.readers.grid import TEXT
from knnbench.data.readers.text import lines_of
from knnbench.data.roles import find_name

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
_JAVA_DATE = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "'T'": "T"}


class Relation(NamedTuple):
    frame: pd.DataFrame  # nominal attributes are categorical, in their declared order; dates text
    outputs: list[str]  # those under KEEL's @outputs, or none


def read_arff(text: str) -> Relation:
    """The ranges in KEEL's declarations are not used, since they span the test rows."""
    source = _Source(normalize("NFC", text))
    try:
        content = arff.load(source.plain_lines(), return_type=arff.DENSE_GEN)
        kinds = [kind for _, kind in content["attributes"]]
        check_shape(text.count("\n") - source.number, len(kinds))
        blocks = []
        # In blocks, since as Python objects a large file would take many gigabytes.
        while rows := list(islice(content["data"], max(100, 1_000_000 // len(kinds)))):
            blocks.append(pd.DataFrame(rows))
    except (arff.ArffException, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{source.place}: {_describe(error)}") from None
    if not blocks:
        raise InputError("it has no rows")
    values = pd.concat(blocks).set_axis(pd.Index(source.row_lines, name="line"))
    frame = pd.DataFrame(
        {
            name: _typed(values[position], kind, source.dates.get(name))
            for position, (name, kind) in enumerate(zip(source.names, kinds, strict=True))
        }
    )
    with about("under @inputs or @outputs"):
        roles = {
            role: [find_name(name, list(source.names), "attribute") for name in names]
            for role, names in source.roles.items()
        }
    outputs = roles.get("out", list(frame.columns[-1:]) if "in" in roles else [])
    listed = {*roles.get("in", frame.columns), *outputs}
    return Relation(frame[[name for name in frame if name in listed]], outputs)


class _Source:
    """A file's lines, and what they declare that the library does not know of."""

    def __init__(self, text: str) -> None:
        self._text, self._line, self.number = text, "", 0
        self.names: dict[str, None] = {}
        self.dates: dict[str, str] = {}  # each one's pattern
        self.roles: dict[str, list[str]] = {}
        self.row_lines: list[int] = []
        self._has_spaced_levels = False

    @property
    def place(self) -> str:
        return f"line {self.number} ({self._line.strip()[:80]!r})"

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
            elif self.names and not line.lower().startswith("@relation"):
                raise InputError(f"{self.place}: @attribute or @data was expected")
        else:
            raise InputError("it has no @data line")
        yield "@data"
        for line in lines:
            if line.endswith("}") and _WEIGHT.search(line):
                raise InputError(f"{self.place}: instance weights are not supported; remove them")
            if "," not in line and not line.startswith("{") and len(self.names) > 1:
                line = ",".join(_VALUE.findall(line))  # Weka also parts values by tabs or spaces
            if "<null>" in line:
                line = _NULL.sub(lambda found: "?" if found[1] else found[0], line)
            if self._has_spaced_levels and not line.startswith("{"):
                line = _with_quotes(line)
            self.row_lines.append(self.number)
            yield line

    def _content(self) -> Iterator[str]:
        for line in lines_of(self._text):
            self._line, self.number = line, self.number + 1
            if "%" in line:
                line = _COMMENT.sub(lambda found: "" if found[1] else found[0], line)
            if line := line.strip():
                yield line

    def _declare(self, name: str, kind: str) -> str:
        if name in self.names:
            raise InputError(f"{self.place}: two attributes are called {name!r}")
        self.names[name] = None
        if _NUMERIC.fullmatch(kind):
            return "numeric"  # the library reads `integer` by cutting off decimals
        if date := _DATE.fullmatch(kind):
            self.dates[name] = _unquoted(date[1] or "")
        if date or kind.lower() == "string":
            return "string"
        if _LEVELS.fullmatch(quoted := _with_quotes(kind)):
            self._has_spaced_levels |= quoted != kind
            return quoted.replace("\t", " ")
        raise InputError(
            f"{self.place}: the type must be numeric, string, date, or levels like {{a, 'b c'}}"
        )


def _with_quotes(values: str) -> str:
    """KEEL puts none round a value with a space in it."""
    return _SPACED.sub(lambda found: f"'{found[1]}'" if found[1] else found[0], values)


def _unquoted(name: str) -> str:
    name = name.strip()
    if not re.fullmatch(_QUOTED, name):
        return name
    name = re.sub(r"\\(.)", r"\1", name[1:-1])
    return name[1:-1] if re.fullmatch("'[^']*'", name) else name  # some of Mulan's are quoted twice


def _typed(column: pd.Series, kind: Any, date_pattern: str | None) -> pd.Series:
    if isinstance(kind, list):
        levels = [level for level in dict.fromkeys(kind) if level is not None]
        return column.astype(pd.CategoricalDtype(levels, ordered=True))
    if date_pattern is None:
        return column.astype("category" if kind == "STRING" else float)
    form = re.sub("|".join(_JAVA_DATE), lambda found: _JAVA_DATE[found[0]], date_pattern)
    if form and len(set(codes := re.findall("%.", form))) == len(codes):
        times = pd.to_datetime(column, format=form, errors="coerce")
        if times.count() == column.count():  # else the text is left to speak for itself
            column = times.dt.strftime("%Y-%m-%d %H:%M:%S")
    return column.astype(TEXT)


def _describe(error: Exception) -> str:
    if isinstance(error, arff.BadDataFormat):
        return "its values do not match the attributes in number"
    # Not str(error): the library formats the user's text with %, and fails on a per cent sign.
    problem = getattr(error, "message", None) or "Not valid ARFF"
    return re.sub(r",? (at|in) line %d", "", problem)[:200]
