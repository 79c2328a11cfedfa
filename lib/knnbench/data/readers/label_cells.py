"""The two ways to write label sets: a column of yes or no for each label, or a column of lists.

The columns hold numbers, or their cells as they are written.
"""

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from knnbench.core.errors import Fix, InputError, Message
from knnbench.data.limits import check_labels
from knnbench.data.readers.grid import TEXT, clean_name, describe_cell, other_spellings
from knnbench.data.readers.numbers import MAYBE_MISSING
from knnbench.data.tabulate import number_as_code, reject_gaps

BRACKETS = "brackets"  # in place of a separator, for lists as JSON and Python write them
_SEPARATORS = ";|,"
_WORDS = dict.fromkeys(["true", "t", "yes", "y"], 1) | dict.fromkeys(["false", "f", "no", "n"], 0)
_YES_OR_NO = [{0}, {1}, {-1}, {0, 1}, {-1, 1}]
_GAPS = ["", *MAYBE_MISSING]
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(.*\)|set\(\)", re.S)
_PLAINLY_A_LIST = re.compile(r"""\[\s*['"\]]""")
_ITEM = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|([^,\s][^,]*)""")
_NUMPY_SCALAR = re.compile(r"np\.\w+\((.*?)\)(?=,|$)")
_TO_STATE_IT = Fix("To say what separates the labels", "label_separator")


def label_matrix(columns: pd.DataFrame, options: Mapping[str, Any]) -> tuple[np.ndarray, list[str]]:
    """Return the [row, label] zeros and ones, and the names of the labels."""
    if separator := list_separator(columns, options):
        return _from_lists(_as_text(reject_gaps(columns.iloc[:, 0], "target")), separator)
    check_labels(*columns.shape)
    y = np.column_stack([_yes_or_no(column, options) for _, column in columns.items()])
    if (y < 0).any() and (y == 0).any():
        column = columns.iloc[:, (y < 0).any(axis=0).argmax()]
        cell = describe_cell(_as_text(column)[_yes_or_no(column, options) < 0])
        raise InputError(f"{cell} could mean no or unknown, since other cells are 0; use only one")
    return (y > 0).astype(np.int32), list(columns)


def list_separator(columns: pd.DataFrame, options: Mapping[str, Any]) -> str | None:
    """Return a mark, "space" or `BRACKETS`, or None if each label has a column of its own."""
    if stated := options.get("label_separator"):
        if columns.shape[1] > 1:
            raise InputError(f"lists of labels need one target column, not {columns.shape[1]}")
        return stated
    if columns.shape[1] > 1:
        return None
    cells = _as_text(columns.iloc[:, 0]).dropna().drop_duplicates().astype(TEXT)
    if cells.name in options.get("levels", {}) or are_yes_or_no(cells):
        return None
    cells = cells[cells != ""]
    if all(map(_BRACKETED.fullmatch, cells)) or cells.str.match(_PLAINLY_A_LIST.pattern).any():
        return BRACKETS
    having = {mark: cells[cells.str.contains(mark, regex=False)] for mark in _SEPARATORS}
    found = [mark for mark in having if len(having[mark])]
    if len(found) > 1:
        cell, other = describe_cell(having[found[1]]), found[0]
        raise InputError(f"{cell} has {found[1]!r}, but {other!r} occurs too", _TO_STATE_IT)
    if not found and len(doubtful := cells[cells.str.contains(r"\w[\s/+&:]+\w")]):
        raise InputError(
            f"{describe_cell(doubtful)} could be one label or several",
            _TO_STATE_IT,
            Fix("For spaces", "label_separator", "space"),
        )
    return found[0] if found else _SEPARATORS[0]


def label_cells(
    y: np.ndarray, targets: np.ndarray, columns: pd.DataFrame, options: Mapping[str, Any]
) -> dict[str, Any]:
    """Write `y` in the form of the `columns`, whose own `label_matrix` is `targets`."""
    if separator := list_separator(columns, options):
        names = label_matrix(columns, options)[1]
        return {columns.columns[0]: as_lists(y, names, separator)}
    examples = np.where(y, targets.argmax(axis=0), targets.argmin(axis=0))
    return {name: columns[name].array[rows] for name, rows in zip(columns, examples.T, strict=True)}


def as_lists(y: np.ndarray, names: Sequence[str], separator: str) -> list[str]:
    """Write each row's labels in one cell. `separator` is a result of `list_separator`."""
    is_vector = all(name.endswith(f"[{place}]") for place, name in enumerate(names))
    rows = [row if is_vector else list(compress(names, row)) for row in y.astype(int).tolist()]
    if separator == BRACKETS:
        return [json.dumps(row, ensure_ascii=False) for row in rows]
    return [(" " if separator == "space" else separator).join(map(str, row)) for row in rows]


def are_yes_or_no(column: pd.Series) -> bool:
    cells = [cell for cell in _as_text(column).cat.categories.tolist() if cell.lower() not in _GAPS]
    return None not in map(_truth, cells) and set(map(_truth, cells)) in _YES_OR_NO


def list_warnings(columns: pd.DataFrame, options: Mapping[str, Any]) -> Iterator[Message]:
    """Yield the signs that a column of lists was misread, or has slips of the pen."""
    if not (separator := list_separator(columns, options)):
        return
    y, names = label_matrix(columns, options)
    subject, has_several = f"In column {columns.columns[0]!r},", y.sum(axis=1) > 1
    if not has_several.any():
        yield Message(f"{subject} no row has several labels", _TO_STATE_IT)
    for name in other_spellings(pd.Series(names, dtype=TEXT)).head(1):
        yield Message(
            f"{subject} the label {name!r} was kept apart from one that differs only in case, "
            "spacing or a final full stop. If they mean the same, write them alike."
        )
    for name in compress(names, ~y[has_several].any(axis=0)):
        if name.lower() in MAYBE_MISSING:
            yield Message(
                f"{subject} {name!r} was read as a label. For none, leave the cell empty."
            )
        elif separator == "," and re.fullmatch(r"[0-9]+\.[0-9]+", name):
            yield Message(f"{subject} {name!r} was read as one label. Did it have a comma?")
            break


def looks_like_lists(column: pd.Series) -> bool:
    """Return whether some of a column's values are combinations of its others."""
    cells = set(_as_text(column).cat.categories.tolist()) - {""}
    if any(map(_PLAINLY_A_LIST.match, cells)):
        return True
    for mark in _SEPARATORS:
        lists = [set(_split(cell, mark)) for cell in cells if mark in cell]
        if mark == "," and all(cell.replace(",", "", 1).lstrip("-").isdigit() for cell in cells):
            continue  # they are numbers with decimal commas
        if any(each <= cells for each in lists) or len(set().union(*lists)) < len(lists):
            return True
        # A class cannot be missing, but a row can have no label.
        if column.hasnans and any(each & cells for each in lists):
            return True
    return False


def _as_text(column: pd.Series) -> pd.Series:
    """Return a categorical column of text, so that each different cell is read only once."""
    column = column.astype("category").cat.remove_unused_categories()
    cells = column.cat.categories
    text = cells.map(number_as_code) if cells.dtype == float else cells.astype(str)
    return column.cat.rename_categories(text)


def _truth(cell: str) -> float | None:
    with suppress(ValueError):
        return float(cell.replace(",", "."))
    return _WORDS.get(cell.lower())


def _yes_or_no(column: pd.Series, options: Mapping[str, Any]) -> np.ndarray:
    """Return 1 for yes, and 0 or -1 for no."""
    text = _as_text(column)
    cells, codes = text.cat.categories.tolist(), text.cat.codes.to_numpy()
    values, levels = list(map(_truth, cells)), options.get("levels", {}).get(column.name, [])
    if (codes < 0).any() or not set(values) <= {-1, 0, 1}:
        gaps = [cell for cell in cells if cell.lower() in _GAPS and cell not in levels]
        reject_gaps(text.mask(text.isin(gaps)), "target")
        if len(levels) == 2:
            return column.cat.codes.to_numpy()
        wrong = text[np.array([value not in (-1, 0, 1) for value in values])[codes]]
        raise InputError(
            f"{describe_cell(wrong)} is not 0 or 1, true or false, or yes or no",
            Fix("To list the column's values for no and yes, in that order", "levels"),
        )
    return np.array(values, np.int8)[codes]


def _from_lists(column: pd.Series, separator: str) -> tuple[np.ndarray, list[str]]:
    lists, found, codes = [], set(), column.cat.codes.to_numpy()
    for cell in column.cat.categories.tolist():
        try:
            lists.append(_split(cell, separator))
        except (ValueError, SyntaxError):
            wrong = describe_cell(column[column == cell])
            raise InputError(f"{wrong} is not a list in brackets", _TO_STATE_IT) from None
        found.update(lists[-1])
        check_labels(len(column), len(found))
    if not (names := sorted(found)):
        raise InputError(f"no row has a label in column {column.name!r}")
    if _are_vectors(lists, names):
        check_labels(len(column), width := len(lists[0]))
        y = np.array([list(map(_truth, each)) for each in lists], np.int32)
        return y[codes], [f"{column.name}[{place}]" for place in range(width)]
    if all(re.fullmatch("[0-9]{1,18}", name) for name in names):
        names.sort(key=int)
    places, y = {name: n for n, name in enumerate(names)}, np.zeros((len(lists), len(names)), bool)
    for row, labels in zip(y, lists, strict=True):
        row[[places[label] for label in labels]] = True
    return y[codes].astype(np.int32), names


def _are_vectors(lists: list[list[str]], names: list[str]) -> bool:
    """Return whether the lists have a 0 or a 1 for each label, and do not name the labels."""
    return set(map(_truth, names)) <= {0, 1} and min(map(len, lists)) == max(map(len, lists)) > 1


def _split(cell: str, separator: str) -> list[str]:
    if separator != BRACKETS or not cell:
        items = cell.split(None if separator == "space" else separator)
    elif not _BRACKETED.fullmatch(cell):
        raise ValueError(cell)
    elif re.fullmatch(r"[0-9.\s]*", inner := cell.removeprefix("set")[1:-1]):
        items = inner.split()  # NumPy prints no commas
    else:
        found = _ITEM.findall(_NUMPY_SCALAR.sub(r"\1", inner))
        items = [bare or _unquoted(quoted) for quoted, bare in found]
    return list(filter(None, map(clean_name, items)))


def _unquoted(item: str) -> str:
    if "\\" not in item:
        return item[1:-1]
    with suppress(ValueError):
        return json.loads(item)
    return ast.literal_eval(item)
