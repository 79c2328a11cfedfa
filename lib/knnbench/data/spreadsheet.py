"""Keeping text as text in a CSV file that a spreadsheet opens."""

import re

# A sign alone and a signed number are common classes, and no spreadsheet runs them.
_FORMULA = re.compile(r"\s*([=@]|[+-](?![0-9.]*$))")


def guarded(text: str) -> str:
    """With an apostrophe in front, if it would be run as a formula."""
    return "'" + text if _FORMULA.match(text) else text
