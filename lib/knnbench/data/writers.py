"""Writing rows to a new CSV, xlsx, Parquet or NumPy file, in which text stays text."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from knnbench.core.errors import InputError
from knnbench.core.files import atomic_write, require_absent
from knnbench.data.list_columns import ListColumn, join_lists
from knnbench.data.spreadsheet import guarded

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384


def require_new(path: Path, *more_suffixes: str) -> None:
    suffixes = (".csv", ".xlsx", ".parquet", *more_suffixes)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path} must end in one of {', '.join(suffixes)}")
    require_absent(path)  # it could be the input file


def write_frame(
    frame: pd.DataFrame, path: Path, lists: Mapping[str, ListColumn] | None = None
) -> list[str]:
    """Write the rows, and return what the user should know about the file.

    In a Parquet file, the columns that were split from `lists` become list columns again.
    """
    require_new(path)
    with atomic_write(path) as file:
        if path.suffix.lower() == ".parquet":
            return _write_parquet(join_lists(frame, lists or {}), file)
        frame = frame.copy(deep=False)
        for name in _nested_columns(frame):
            frame[name] = [None if each is pd.NA else str(each) for each in frame[name]]
        return (_write_csv if path.suffix.lower() == ".csv" else _write_xlsx)(frame, file)


def write_arrays(values: Any, y: np.ndarray, path: Path) -> list[str]:
    """Write the arrays X and y."""
    require_new(path, ".npz")
    with atomic_write(path) as file:
        np.savez(file, X=np.asarray(values), y=y)
    return []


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
    return apostrophe_notes(changed)


def apostrophe_notes(changed: Collection[str]) -> list[str]:
    if not changed:
        return []
    return [
        f"Text that a spreadsheet would run, such as {min(changed)!r}, has an apostrophe in front. "
        "In .xlsx and .parquet it is unchanged."
    ]


def require_sheet(rows: int, columns: int) -> None:
    if rows > _SHEET_ROWS or columns > _SHEET_COLUMNS:
        raise InputError("the rows do not fit a sheet; write .csv or .parquet")


@contextmanager
def sheet_errors() -> Iterator[None]:
    from openpyxl.utils.exceptions import IllegalCharacterError  # slow to import

    try:
        yield
    except IllegalCharacterError:
        raise InputError("xlsx cannot hold control characters; write .parquet") from None


def _write_xlsx(frame: pd.DataFrame, file: IO[bytes]) -> list[str]:
    require_sheet(*frame.shape)
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        with sheet_errors():
            frame.to_excel(writer, index=False)
        for row in writer.book.active:
            for cell in row:
                if isinstance(cell.value, str) and cell.value:
                    cell.data_type = "s"  # or "=1+1" is a formula, and "#N/A" an error
    return []


def _write_parquet(frame: pd.DataFrame, file: IO[bytes]) -> list[str]:
    import pyarrow.parquet as pq  # slow to import

    # pandas cannot read back the description that it writes of a nested column, so it gets none.
    nested = _nested_columns(frame)
    table = pa.Table.from_pandas(frame.drop(columns=nested), preserve_index=False)
    columns = {name: pa.array(frame[name]) if name in nested else table[name] for name in frame}
    pq.write_table(pa.table(columns, metadata=table.schema.metadata), file)
    return []


def _nested_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name, kind in frame.dtypes.items() if isinstance(kind, pd.ArrowDtype)]
