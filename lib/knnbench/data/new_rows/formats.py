"""Choosing the reader for a file of new rows."""

import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

from knnbench.core.errors import InputError, about
from knnbench.data.new_rows import binary, tables
from knnbench.data.new_rows.libsvm import libsvm_blocks
from knnbench.data.new_rows.request import Block, Request
from knnbench.data.readers.array_files import read_arrays
from knnbench.data.readers.cells import NPY_START, is_arff, is_arrays, is_parquet, is_text
from knnbench.data.readers.grid import TOP_ROWS
from knnbench.data.readers.keel_folds import KEEL_FOLD, read_keel_folds
from knnbench.data.readers.libsvm import is_libsvm
from knnbench.data.readers.text import decoded_lines, with_line_feeds
from knnbench.data.roles import reject_settings
from knnbench.data.unpack import first_bytes, open_stored, open_unpacked, read_limited

_TOP_CHARACTERS = 2**20  # the format and the layout of a text file are found from these


def read_blocks(path: Path, request: Request) -> Iterator[Block]:
    """Yield all the rows of a file in order. Text, Parquet and .npy files are never held whole."""
    with about(path), open_stored(path) as stored, open_unpacked(stored) as file:
        is_empty = True
        for block in _blocks(file, path if file is stored and path.is_file() else None, request):
            is_empty = False
            yield block
        if is_empty:
            raise InputError("it has no rows")


def read_keel_blocks(paths: list[Path], request: Request) -> Iterator[Block]:
    """Yield the rows of KEEL's partition files, in the order of the test files."""
    frame = read_keel_folds(paths, request.options.get("encoding")).frame.drop(columns=KEEL_FOLD)
    with about(paths[0].parent):
        yield from binary.frame_blocks(frame, request)


def _blocks(file: IO[bytes], plain_file: Path | None, request: Request) -> Iterator[Block]:
    """`plain_file` is the path of the content, unless that is packed or comes through a pipe."""
    start = first_bytes(file)
    if is_text(start):
        reject_settings(request.options, "text files", "sheet", "arrays")
        return _text_blocks(decoded_lines(file, request.options.get("encoding")), request)
    if is_parquet(start):
        reject_settings(request.options, "Parquet files", "sheet", "arrays", "separator", "header")
        whole = file if plain_file else io.BytesIO(read_limited(file, "unpacks to"))
        return binary.parquet_blocks(whole, request)
    if start.startswith(NPY_START) and plain_file:
        reject_settings(request.options, ".npy files", "sheet", "arrays", "separator")
        return binary.npy_blocks(plain_file, request)
    if is_arrays(content := read_limited(file, "holds")):
        reject_settings(request.options, "NumPy and MATLAB files", "sheet", "separator")
        return binary.array_blocks(read_arrays(content), request)
    reject_settings(request.options, "workbooks", "arrays", "separator")
    return tables.workbook_blocks(content, request)


def _text_blocks(lines: Iterator[str], request: Request) -> Iterator[Block]:
    top_lines, size = [], 0
    for line in lines:
        top_lines.append(line)
        if (size := size + len(line)) > _TOP_CHARACTERS and len(top_lines) > 2 * TOP_ROWS:
            break
    top, lines = with_line_feeds("".join(top_lines)), chain(top_lines, lines)
    if not top.strip():
        raise InputError("it is empty")
    if is_arff(top):
        reject_settings(request.options, "ARFF and KEEL files", "decimal", "separator")
        return tables.arff_blocks(lines, request)
    if "separator" not in request.options and is_libsvm(top):
        return libsvm_blocks(lines, top, request)
    return tables.delimited_blocks(lines, top, request)
