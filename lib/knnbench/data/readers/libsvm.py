"""LIBSVM's and SVMlight's sparse text: a label, and then `index:value` for what is not zero."""

import io
import re
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from knnbench.core.errors import InputError
from knnbench.data.limits import check_shape
from knnbench.data.readers.grid import TOP_ROWS, numbered_names
from knnbench.data.readers.text import lines_of

LABEL, QUERY = "label", "qid"
_ROW = re.compile(r"\s*[+-]?[0-9.][0-9.,eE+-]*(\s+(qid|[0-9]+):[^\s:]+(?=\s|$)|\s*(#|$))")


def is_libsvm(text: str) -> bool:
    """A row of zeros is a label alone, so the first rows need not show it."""
    rows = (line for line in lines_of(text) if line.strip() and not line.lstrip().startswith("#"))
    for line in islice(rows, TOP_ROWS):
        if not (start := _ROW.match(line)):
            return False
        if start[2]:
            return all(":" in value for value in line.partition("#")[0].split()[1:])
    return False


def read_libsvm(text: str) -> pd.DataFrame:
    """A column is named after its index in the file. The label comes last."""
    check_shape(text.count("\n") - 1, 1)
    inputs, others = read_sparse_rows(text)
    first = int(0 not in inputs.indices)  # most files count from 1
    check_shape(inputs.shape[0], inputs.shape[1] - first + 1)
    values = inputs[:, first:].toarray()
    frame = pd.DataFrame(values, others.index, numbered_names(values.shape[1], first), copy=False)
    if others[QUERY].notna().any():
        frame[QUERY] = others[QUERY].astype("category")
    frame[LABEL] = others[LABEL]
    return frame


def read_sparse_rows(text: str, first_line: int = 1) -> tuple[Any, pd.DataFrame]:
    """Return a sparse matrix with a column for each index, and each row's query and label."""
    from sklearn.datasets import load_svmlight_file  # it takes seconds to import

    content = text.encode()
    file = io.BytesIO(content)
    try:
        inputs, labels = load_svmlight_file(file, zero_based=True)
    except (ValueError, OverflowError) as error:
        end = file.tell()
        line = content[content.rfind(b"\n", 0, end - 1) + 1 : end].decode().strip()
        number = content.count(b"\n", 0, end - 1) + first_line
        several = "," in line.split(" ")[0]
        problem = "rows with several labels are not supported" if several else error
        raise InputError(f"line {number} ({line[:80]!r}) is not valid LIBSVM: {problem}") from None
    rows = [line.partition("#")[0].split(None, 2)[:2] for line in lines_of(text)]
    lines = pd.Index([number for number, row in enumerate(rows, first_line) if row], name="line")
    # scikit-learn can return the queries too, but takes quadratic time for it.
    queries = [row[-1][4:] if row[-1].startswith("qid:") else None for row in rows if row]
    return inputs, pd.DataFrame({QUERY: queries, LABEL: np.asarray(labels)}, lines)
