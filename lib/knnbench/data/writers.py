"""Rows of data as a new CSV, xlsx or Parquet file, in which text stays text."""

from pathlib import Path
from typing import IO, Any

import pandas as pd
from openpyxl.utils.exceptions import IllegalCharacterError

from knnbench.core.errors import InputError
from knnbench.core.files import write_whole
from knnbench.data.spreadsheet import guarded

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384


def write_frame(frame: pd.DataFrame, path: Path) -> list[str]:
    """Returns what the user should know about the file."""
    writers = {".csv": _write_csv, ".xlsx": _write_xlsx, ".parquet": _write_parquet}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path} must end in one of {', '.join(writers)}")
    if path.exists():  # it could be the data itself
        raise InputError(f"{path} exists already, so nothing was written")
    with write_whole(path) as file:
        return writers[path.suffix.lower()](frame, file)


def _write_csv(frame: pd.DataFrame, file: IO[bytes]) -> list[str]:
    changed = set()

    def as_text(value: Any) -> Any:
        if isinstance(value, str) and guarded(value) != value:
            changed.add(value)
            return guarded(value)
        return value

    cells = frame.rename(columns=as_text)
    for place, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(column):
            texts = {value: as_text(value) for value in column.dropna().unique()}
            cells.isetitem(place, column.astype(object).map(texts))
    cells.to_csv(file, index=False, encoding="utf-8")
    if not changed:
        return []
    return [
        f"Text that a spreadsheet would run, such as {min(changed)!r}, has an apostrophe in front. "
        "In .xlsx and .parquet it is unchanged."
    ]


def _write_xlsx(frame: pd.DataFrame, file: IO[bytes]) -> list[str]:
    if len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise InputError("the rows do not fit a sheet; write .csv or .parquet")
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        try:
            frame.to_excel(writer, index=False)
        except IllegalCharacterError:
            raise InputError("xlsx cannot hold control characters; write .parquet") from None
        for row in writer.book.active:
            for cell in row:
                if isinstance(cell.value, str) and cell.value:
                    cell.data_type = "s"  # or "=1+1" is a formula, and "#N/A" an error
    return []


def _write_parquet(frame: pd.DataFrame, file: IO[bytes]) -> list[str]:
    frame.to_parquet(file, index=False)
    return []
