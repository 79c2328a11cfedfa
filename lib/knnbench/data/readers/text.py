"""The text of a user's file."""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from knnbench.core.errors import Fix, InputError, Setting

_FIXES = (
    Fix("For text from Windows", "encoding", "cp1252"),
    Fix("For Excel's Unicode text", "encoding", "utf-16"),
)
_BYTE_ORDER_MARK, _DOS_END = "\ufeff", "\x1a"
_LONGEST_LINE = 100_000_000


def decode(content: bytes, encoding: str | None) -> str:
    """Return the text without a byte-order mark, and with each line ending in a line feed."""
    encoding = encoding or "UTF-8"
    try:
        text = content.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise _not_decoded(error, encoding, 0) from None
    _reject_zeros(text, encoding)
    return with_line_feeds(text.lstrip(_BYTE_ORDER_MARK).removesuffix(_DOS_END))


def decoded_lines(file: IO[bytes], encoding: str | None) -> Iterator[str]:
    """Read a file of any size one line at a time. Each line keeps the ending that it has."""
    encoding, number = encoding or "UTF-8", 0
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
        for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE), ""), 1):
            if len(line) == _LONGEST_LINE:
                raise InputError(f"line {number} is longer than {_LONGEST_LINE:,} characters")
            _reject_zeros(line, encoding)
            yield (line if number > 1 else line.lstrip(_BYTE_ORDER_MARK)).removesuffix(_DOS_END)
    except (LookupError, UnicodeError) as error:
        raise _not_decoded(error, encoding, number) from None


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def lines_of(text: str) -> Iterator[str]:
    """Yield the lines one at a time, since a list of them would double the memory."""
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def _not_decoded(error: Exception, encoding: str, lines_read: int) -> InputError:
    if isinstance(error, LookupError):
        return InputError(Setting("encoding", encoding), " names no text encoding")
    if isinstance(error, UnicodeDecodeError):
        lines_read += error.object.count(b"\n", 0, error.start)
    return InputError(f"it is not {encoding} text (line {lines_read + 1})", *_FIXES)


def _reject_zeros(text: str, encoding: str) -> None:
    if "\0" in text:
        raise InputError(f"it is not {encoding} text (it holds zero bytes)", *_FIXES)
