"""The largest data that is read. docs/data.md states these."""

from knnbench.core.errors import InputError

MAX_BYTES = 2_000_000_000  # of a file, of a download, and of what either unpacks to
MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_LABELS = 1000  # every row holds a number for each label, and every prediction a score
MAX_VALUES = 250_000_000  # rows times columns, with the zeros that a sparse file leaves out


def check_bytes(size: int, verb: str = "holds") -> None:
    if size > MAX_BYTES:
        raise InputError(f"it {verb} more than the limit of {MAX_BYTES / 1e6:,g} MB")


def check_shape(rows: int, columns: int) -> None:
    _check(rows, MAX_ROWS, "rows")
    _check(columns, MAX_COLUMNS, "columns")
    check_values(rows * columns)


def check_labels(rows: int, labels: int) -> None:
    _check(labels, MAX_LABELS, "labels")
    check_values(rows * labels)


def check_values(count: int) -> None:
    _check(count, MAX_VALUES, "values (rows times columns)")


def _check(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise InputError(f"it has more than the limit of {limit:,} {unit}")
