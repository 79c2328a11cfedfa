"""Notes that forks leave for their parents, and so for the processes that are forked later."""

import fcntl
import os
import pickle
import tempfile
from contextlib import suppress
from typing import IO, Any


class Notes:
    """An unnamed file with a line for each note. Notes only save time, so they may be lost."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._position = 0

    def open(self) -> None:
        with suppress(OSError):
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            fcntl.fcntl(self._file, fcntl.F_SETFL, os.O_APPEND)

    def close(self) -> None:
        """Have this process and its later forks neither write nor read any more notes."""
        self._file = None

    def write(self, note: object) -> None:
        if self._file and note:
            with suppress(OSError):
                self._file.write(f"{pickle.dumps(note).hex()}\n".encode())

    def unread(self) -> list[Any]:
        if not self._file:
            return []
        file, notes = self._file.fileno(), []
        *lines, _ = os.pread(file, os.fstat(file).st_size, self._position).split(b"\n")
        for line in lines:
            self._position += len(line) + 1
            with suppress(Exception):  # a full disk may have cut the line short
                notes.append(pickle.loads(bytes.fromhex(line.decode())))
        return notes
