"""Which format a file's content is in, and the cells of one that has no declared columns."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from knnbench.core.errors import InputError
from knnbench.data.readers.delimited import read_delimited
from knnbench.data.readers.grid import Cells
from knnbench.data.readers.text import decode
from knnbench.data.unpack import ZIP_START

_PARQUET_START = b"PAR1\x15"
_OLD_EXCEL_START = b"\xd0\xcf\x11\xe0"
_ARFF = re.compile(r"^[ \t]*@(relation|attribute)[ \t]", re.I | re.M)


def text_of(content: bytes, options: Mapping[str, Any]) -> str | None:
    """None for a workbook or a Parquet file."""
    if content.startswith(_OLD_EXCEL_START):
        raise InputError("it is an .xls workbook, or has a password; save it as a plain .xlsx")
    if "sheet" in options and not content.startswith(ZIP_START):
        raise InputError("`sheet` is for .xlsx workbooks, and this is not one")
    if content.startswith((ZIP_START, _PARQUET_START)):
        return None
    return decode(content, options.get("encoding"))


def is_arff(text: str | None) -> bool:
    """KEEL's files are ARFF too. The comments before the declarations can be long."""
    return bool(text and _ARFF.search(text, 0, 2**20))


def read_cells(
    content: bytes, text: str | None, wanted: Collection[str], options: Mapping[str, Any]
) -> Cells:
    """`text` is `text_of` the content. The header is the row that has the `wanted` names."""
    if text is not None:
        return read_delimited(text, wanted)
    mark = options.get("decimal", ".")
    # Imported here, since every other file would wait for them.
    if content.startswith(ZIP_START):
        from knnbench.data.readers.workbook import read_workbook

        return read_workbook(content, wanted, options.get("sheet"), mark)
    from knnbench.data.readers.parquet import read_parquet

    return read_parquet(content, options.get("ignore", []), mark)
