"""For the commands that read a user's file: its settings as flags, and printing its names."""

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from knnbench.core.errors import InputError

_SETTING = re.compile(
    r"`(task|target|ignore|nominal_columns|levels|missing|decimal|encoding|sheet|\w+_column"
    r"|header|separator|arrays|labels|partition|distance|scale|nominal)"
    r"(?:: \[?([^`\]]*)\]?)?`"
)


def add_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark")
    parser.add_argument("--encoding", help="of a text file that is not UTF-8, such as cp1252")
    parser.add_argument("--sheet", help="the one to read, in a workbook")


def file_options(arguments: Namespace) -> dict[str, Any]:
    stated = vars(arguments)
    return {key: stated[key] for key in ("decimal", "encoding", "sheet") if stated[key] is not None}


def with_flags(message: str) -> str:
    """The readers name a setting by its key in the config: `decimal: ","` becomes --decimal ,"""

    def flag(setting: re.Match[str]) -> str:
        if setting[1] == "header" and setting[2]:
            return "`--header`" if setting[2] == "true" else "`--no-header`"
        value = re.sub(r'"(.+)"', r"\1", setting[2] or "")
        return f"`--{setting[1].replace('_', '-')}{value and ' ' + value}`"

    return _SETTING.sub(flag, message)


@contextmanager
def settings_as_flags() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(with_flags(str(error))) from None


def show(text: str) -> None:
    """With escapes for whatever the terminal's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
