"""Keeping text as text in a CSV file that a spreadsheet opens."""

import re

# A sign alone and a signed number are common classes, and no spreadsheet runs them.
_FORMULA = re.compile(r"\s*([=@]|[+-](?!([0-9.]*|[0-9.,]*[0-9]([eE][+-]?[0-9]+)?) *$))")


def guarded(text: str) -> str:
    """Put an apostrophe in front of text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) else text
