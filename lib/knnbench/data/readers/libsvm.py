"""LIBSVM's and SVMlight's sparse text: a label, and then `index:value` for what is not zero."""

import io
import re
from itertools import islice, starmap
from typing import Any

import numpy as np
import pandas as pd

from knnbench.core.errors import Fix, InputError
from knnbench.data.limits import check_shape
from knnbench.data.readers.grid import TEXT, TOP_ROWS, numbered_names
from knnbench.data.readers.text import lines_of

LABEL, QUERY = "label", "qid"
_ROW = re.compile(  # any labels, and then a value or the end of the line
    r"\s*(([+-]?[0-9.][0-9.,eE+-]*|\?)(\s+|(?=#)|$)|(?=\w+:[0-9.eE+-]+(\s|$)))"
    r"((?P<value>(qid|[0-9]+):[^\s:]+)(\s|$)|#|$)"
)
# The start of a row. scikit-learn writes one that has neither labels nor values as a space.
_LABELS = re.compile(r"[^\S\n]*(?:([^\s:#]+)(?=[\s#]|$)|(?=[^\s#]))| $")
_QUERY = re.compile(r"\s*qid:([^\s#]*)")
_SEVERAL_LABELS = re.compile(r"^[ \t]*[0-9]+,[0-9]", re.M)
# The files of extreme classification start with their numbers of rows, inputs and labels.
_SIZES = re.compile(r"\A([0-9]{1,18}) +[0-9]+ +[0-9]+ *(?=\r?\n)")


def is_libsvm(text: str) -> bool:
    """A row of zeros is a label alone, so the first rows need not show it."""
    lines = islice(lines_of(text), bool(_SIZES.match(text)), None)
    rows = (line for line in lines if line.strip() and not line.lstrip().startswith("#"))
    for line in islice(rows, TOP_ROWS):
        if not (start := _ROW.match(line)):
            return False
        if start["value"]:
            return all(":" in value for value in line.partition("#")[0].split()[1:])
    return False


def has_several_labels(text: str) -> bool:
    return bool(_SEVERAL_LABELS.search(text))


def read_libsvm(text: str, as_lists: bool) -> pd.DataFrame:
    """A column is named after its index in the file. The label comes last."""
    check_shape(text.count("\n") - 1, 1)
    inputs, others = read_sparse_rows(text, 1, as_lists)
    if (sizes := _SIZES.match(text)) and int(sizes[1]) != len(others):
        raise InputError(f"line 1 announces {sizes[1]} rows, but {len(others)} follow")
    first = int(0 not in inputs.indices)  # most files count from 1
    check_shape(inputs.shape[0], inputs.shape[1] - first + 1)
    values = inputs[:, first:].toarray()
    frame = pd.DataFrame(values, others.index, numbered_names(values.shape[1], first), copy=False)
    if others[QUERY].notna().any():
        frame[QUERY] = others[QUERY].astype("category")
    frame[LABEL] = others[LABEL]
    return frame


def read_sparse_rows(text: str, first_line: int, as_lists: bool) -> tuple[Any, pd.DataFrame]:
    """Return a sparse matrix with a column for each index, and each row's query and label.

    The label is a number, which may be missing, or `as_lists` the text of any number of labels.
    """
    from sklearn.datasets import load_svmlight_file  # it takes seconds to import

    labels, queries = {}, []

    def with_one_label(number: int, line: str) -> str:
        start = _LABELS.match(line)
        if not start or (line.isspace() and not as_lists) or (number == 1 and _SIZES.match(line)):
            return "\n" if start else line
        labels[number] = label = start[1] or ""
        # scikit-learn can return the queries too, but takes quadratic time for it.
        queries.append((query := _QUERY.match(line, start.end())) and query[1])
        return f"{'nan' if as_lists or label in ('', '?') else label} {line[start.end() :]}"

    lines = enumerate(lines_of(text), first_line)
    content = "".join(starmap(with_one_label, lines)).encode()
    file = io.BytesIO(content)
    try:
        inputs, numbers = load_svmlight_file(file, zero_based=True)
    except (ValueError, OverflowError) as error:
        position = content.count(b"\n", 0, file.tell() - 1)
        line = next(islice(lines_of(text), position, None)).strip()
        place = f"line {position + first_line} ({line[:80]!r})"
        if has_several_labels(line) and not as_lists:
            fix = Fix("To predict them all", "task", "multi-label")
            raise InputError(f"{place} has several labels", fix) from None
        raise InputError(f"{place} is not valid LIBSVM: {error}") from None
    column = pd.array(list(labels.values()), TEXT) if as_lists else np.asarray(numbers)
    rows = pd.Index(list(labels), name="line")
    return inputs, pd.DataFrame({QUERY: queries, LABEL: column}, rows)
