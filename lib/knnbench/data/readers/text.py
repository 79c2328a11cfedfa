"""The text of a user's file."""

import re
from collections.abc import Iterator

from knnbench.core.errors import InputError

_FIX = "save it as UTF-8, or name its encoding, as in `encoding: cp1252` or `encoding: utf-16`"


def decode(content: bytes, encoding: str | None) -> str:
    """Without a byte-order mark, and with every line ending in a line feed."""
    encoding = encoding or "UTF-8"
    try:
        text = content.decode(encoding)
    except LookupError:
        raise InputError(f"`encoding` is {encoding!r}, which is no text encoding") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"it is not {encoding} text (line {line}); {_FIX}") from None
    if "\0" in text:
        raise InputError(f"it is not {encoding} text (it holds zero bytes); {_FIX}")
    # \x1a is the mark that DOS programs put at the end.
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def lines_of(text: str) -> Iterator[str]:
    """One at a time, as a list of them would double the memory."""
    return (line[0] for line in re.finditer(r".*\n|.+", text))
