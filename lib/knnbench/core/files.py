"""Write files atomically, and report damaged files by name."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from knnbench.core.errors import InputError


def require_absent(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists already, so nothing was written")


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Write to a hidden file and then rename it, so that a killed job leaves no partial file."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def reading_stored(path: Path) -> Iterator[None]:
    """Turn any error from parsing a damaged file into an `InputError` that names the file."""
    try:
        yield
    except (InputError, FileNotFoundError, PermissionError):
        raise
    except (ValueError, KeyError, TypeError, EOFError, OSError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{path} is damaged; delete it and run again to remake it") from None
