"""The bytes of a file, taken out of any archive and never past the size limit."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

import ncompress

from knnbench.core.errors import InputError
from knnbench.data.limits import check_bytes

ZIP_START = b"PK\x03\x04"
_CHUNK, _SIGNATURE_BYTES = 2**20, 512
_STREAMS: dict[str, tuple[bytes, Callable[..., Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bz2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),  # text could start with the first three
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}
_DAMAGE = (
    ValueError, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError,
)  # fmt: skip


class LimitedBuffer(io.BytesIO):
    def __init__(self, verb: str) -> None:
        super().__init__()
        self._verb = verb

    def write(self, data: bytes) -> int:  # type: ignore[override]
        check_bytes(self.tell() + len(data), self._verb)
        return super().write(data)


def read_stored(path: Path) -> bytes:
    with open_stored(path) as file:
        check_bytes(path.stat().st_size)
        return file.read() if path.is_file() else read_limited(file, "holds")


@contextmanager
def open_stored(path: Path) -> Iterator[IO[bytes]]:
    """Open a file so that it can be rewound. A pipe is read whole for that."""
    try:
        with path.open("rb") as file:
            yield file if file.seekable() else io.BytesIO(read_limited(file, "holds"))
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror or error}") from None


def unpacked(content: bytes) -> bytes:
    stored = io.BytesIO(content)
    with open_unpacked(stored) as file:
        return content if file is stored else read_limited(file, "unpacks to")


def read_limited(file: IO[bytes], verb: str) -> bytes:
    content = LimitedBuffer(verb)
    shutil.copyfileobj(file, content, _CHUNK)
    return content.getvalue()


@contextmanager
def open_unpacked(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """Yield a stream of what an archive holds, or else the file itself.

    An archive is known by its first bytes, since a URL need not have a suffix.
    """
    start = first_bytes(file)
    for kind, (pattern, opener) in _STREAMS.items():
        if re.match(pattern, start):
            with _unpacking(kind), opener(file) as stream:
                yield stream
            return
    if start.startswith(ZIP_START):
        with _unpacking("zip"), zipfile.ZipFile(file) as archive:
            if name := _only_member(archive):
                with archive.open(name) as stream:
                    yield stream
                return
        file.seek(0)
    is_z = start.startswith(b"\x1f\x9d")
    yield io.BytesIO(unpack_z(read_limited(file, "holds"))) if is_z else file


def first_bytes(file: IO[bytes]) -> bytes:
    """Return enough bytes to tell the format, and go back to the start."""
    start = file.read(_SIGNATURE_BYTES)
    file.seek(0)
    return start


def unpack_z(raw: bytes) -> bytes:
    content = LimitedBuffer("unpacks to")
    with _unpacking(".Z"):
        ncompress.decompress(io.BytesIO(raw), content)
    return content.getvalue()


@contextmanager
def open_zip(raw: bytes) -> Iterator[zipfile.ZipFile]:
    with _unpacking("zip"), zipfile.ZipFile(io.BytesIO(raw)) as archive:
        # zipfile reads no further than a member's stated size, so the sizes can be trusted.
        check_bytes(sum(member.file_size for member in archive.infolist()), "unpacks to")
        yield archive


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Read a member in pieces, since a single read unpacks all of it, whatever size it states."""
    content = io.BytesIO()
    with archive.open(name) as member:
        shutil.copyfileobj(member, content, _CHUNK)
    return content.getvalue()


def holds_arrays(archive: zipfile.ZipFile) -> bool:
    return all(name.endswith(".npy") for name in archive.namelist())


def is_xml(name: str) -> bool:
    return name.lower().endswith(".xml")


def _only_member(archive: zipfile.ZipFile) -> str | None:
    """Workbooks and NumPy's .npz files are zip archives too. They stay whole, and get None."""
    if "[Content_Types].xml" in archive.namelist() or holds_arrays(archive):
        return None
    if "mimetype" in archive.namelist():
        raise InputError("it is an OpenDocument file; save it as .xlsx or CSV")
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
    ]
    if len(names) == 2 and any(name.lower().endswith(".arff") for name in names):
        names = [name for name in names if not is_xml(name)]  # Mulan's file of labels
    if len(names) != 1:
        raise InputError(f"the archive holds {len(names)} files, not one; unpack it")
    return names[0]


@contextmanager
def _unpacking(kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"it is not {'an' if kind == 'xz' else 'a'} {kind} archive that can be read: {error}"
        ) from None
