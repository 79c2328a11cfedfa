"""Recognising a file's format by its content, and reading the cells of a plain table."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from knnbench.core.errors import InputError, Setting
from knnbench.data.readers.delimited import read_delimited
from knnbench.data.readers.grid import Cells, Grid, cells_of
from knnbench.data.readers.text import decode
from knnbench.data.unpack import ZIP_START, holds_arrays, open_zip

_PARQUET_START = b"PAR1\x15"
NPY_START = b"\x93NUMPY"
_MATLAB_START = re.compile(rb"MATLAB [0-9]\.[0-9] MAT-file")
# These formats are refused by name, since an error about text encodings would mislead.
_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "an .xls workbook, or has a password; save it as a plain .xlsx",
    rb"\x80[\x02-\x05]": "a pickle, which could run any code; save it as .npz, Parquet or CSV",
    rb"\x89HDF": "an HDF5 file; save it as .npz, Parquet or CSV",
    rb"RD[XA][23]\n|X\n\x00\x00\x00": "one of R's own files; save it as Parquet or CSV",
    rb"ARROW1\x00": "a Feather file; save it as Parquet or CSV",
    rb"(?s:.{257})ustar(\x00|  \x00)": "a tar archive; unpack it",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "a 7z, RAR or Zstandard archive; unpack it",
    rb"\x1f[\x8b\x9d]|BZh[1-9]1AY&SY|\xfd7zXZ": "an archive within an archive; unpack it",
}
_ARFF = re.compile(r"^[ \t]*@(relation|attribute)[ \t]", re.I | re.M)


def is_arrays(content: bytes) -> bool:
    """Return whether the content is a NumPy or MATLAB file."""
    if content.startswith(ZIP_START):
        with open_zip(content) as archive:
            return holds_arrays(archive)
    return content.startswith(NPY_START) or bool(_MATLAB_START.match(content))


def text_of(content: bytes, options: Mapping[str, Any]) -> str | None:
    """Return the text of a file, or None for a workbook or a Parquet file."""
    is_plain = is_text(content)
    if is_arrays(content):
        raise InputError("it holds arrays, whose rows and columns have no names; save it as CSV")
    if "sheet" in options and not content.startswith(ZIP_START):
        raise InputError(Setting("sheet"), " is for .xlsx workbooks, and this is not one")
    return decode(content, options.get("encoding")) if is_plain else None


def is_text(start: bytes) -> bool:
    """Tell text from the other formats by a file's first bytes, and refuse those not read."""
    for pattern, what in _NOT_READ.items():
        if re.match(pattern, start):
            raise InputError(f"it is {what}")
    return not (
        start.startswith((ZIP_START, _PARQUET_START, NPY_START)) or _MATLAB_START.match(start)
    )


def is_parquet(content: bytes) -> bool:
    return content.startswith(_PARQUET_START)


def is_arff(text: str | None) -> bool:
    """KEEL's files are ARFF too. The comments before the declarations can be long."""
    return bool(text and _ARFF.search(text, 0, 2**20))


def read_cells(
    content: bytes, text: str | None, wanted: Collection[str], options: Mapping[str, Any]
) -> Cells:
    """`text` is `text_of` the content. The header is the row that has the `wanted` names."""
    if not is_parquet(content):
        return cells_of(read_grid(content, text, wanted, options))
    from knnbench.data.readers.parquet import read_parquet  # slow to import

    return read_parquet(content, options.get("ignore", []), options.get("decimal", "."))


def read_grid(
    content: bytes, text: str | None, wanted: Collection[str], options: Mapping[str, Any]
) -> Grid:
    """Read the columns of a text file or a workbook."""
    has_header = options.get("header", True)
    if text is not None:
        return read_delimited(text, wanted, has_header, options.get("separator"))
    from knnbench.data.readers.workbook import read_workbook  # slow to import

    mark = options.get("decimal", ".")
    return read_workbook(content, wanted, options.get("sheet"), mark, has_header)
