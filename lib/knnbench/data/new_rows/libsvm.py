"""New rows in LIBSVM's format, with or without their labels."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from knnbench.core.errors import InputError, Message
from knnbench.data.new_rows.request import NUMBERED, Block, Request
from knnbench.data.readers.grid import in_blocks
from knnbench.data.readers.libsvm import LABEL, QUERY, has_several_labels, read_sparse_rows
from knnbench.data.readers.text import with_line_feeds

_INDEX_ZERO = re.compile(r"^([^#\n]*[ \t])?0:", re.M)


def libsvm_blocks(lines: Iterable[str], top: str, request: Request) -> Iterator[Block]:
    """The indices count from 1, unless the training file or the top of this one has the index 0."""
    names = list(request.input_names)
    if request.is_numbered:
        columns = request.layouts[max(request.layouts)]
        names = [name for name in columns if NUMBERED.fullmatch(name)]
        names = [name for name in names if name not in request.target_names]
    first = int(names[0] != "c0" and not _INDEX_ZERO.search(top))
    end, line, surplus = first + len(names), 1, 0
    kept = [QUERY, LABEL] if f"{QUERY}:" in top else [LABEL]
    as_lists = bool(request.options.get("label_separator")) or has_several_labels(top)
    for block in in_blocks(lines, request.block_rows(len(names))):
        matrix, others = read_sparse_rows(with_line_feeds("".join(block)), line, as_lists)
        line += len(block)
        if others.empty:
            continue
        is_early, is_late = matrix.indices < first, matrix.indices >= end
        if (wrong := np.flatnonzero(is_early | is_late & (not request.is_numbered))).size:
            row = np.searchsorted(matrix.indptr, wrong[0], side="right") - 1
            raise InputError(
                f"line {others.index[row]} has the index {matrix.indices[wrong[0]]}, but the "
                f"model's inputs have the indices {first} to {end - 1}"
            )
        surplus += is_late.sum()
        matrix.resize(len(others), end)
        frame = pd.DataFrame(matrix[:, first:].toarray(), others.index, names, copy=False)
        types = {QUERY: pa.string(), LABEL: pa.string() if as_lists else pa.float64()}
        table = pa.table({name: pa.array(others[name], types[name]) for name in kept})
        yield Block(table, request.inputs(frame))
    if surplus:
        note = (
            f"{surplus:,} values have an index beyond those of the training file, and do not count."
        )
        request.notes.append(Message(note))
