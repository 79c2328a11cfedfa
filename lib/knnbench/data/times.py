"""The order of a column of times."""

import numpy as np
import pandas as pd

from knnbench.core.errors import InputError

_DATES = (
    "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y",
)  # fmt: skip
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_FIX = "write the times as numbers, or like 2024-02-01 or 2024-02-01 13:30"


def time_ranks(column: pd.Series) -> np.ndarray:
    """Each row's place among the different times, from 0."""
    if pd.api.types.is_numeric_dtype(column):
        return _ranks(column)
    codes, different = pd.factorize(column.astype(object))
    text = pd.Series(different)
    if (numbers := pd.to_numeric(text, errors="coerce")).notna().all():
        return _ranks(numbers)[codes]
    # The library would take "now" and "today" for times.
    dated = text.where(text.str.contains("[0-9]"))
    readings = []
    for form in ["ISO8601", *(date + clock for date in _DATES for clock in _CLOCKS)]:
        if pd.notna(pd.to_datetime(dated[0], format=form, errors="coerce", utc=True)):
            readings.append(pd.to_datetime(dated, format=form, errors="coerce", utc=True))
    orders = [_ranks(times) for times in readings if times.notna().all()]
    if not orders:
        wrong = max(int(times.isna().argmax()) for times in [numbers, *readings])
        place = f"{column.index.name} {column.index[(codes == wrong).argmax()]}"
        raise InputError(f"{place}, column {column.name!r}: {text[wrong]!r} is not a time; {_FIX}")
    if any((order != orders[0]).any() for order in orders):
        raise InputError(
            f"column {column.name!r}: in dates like {text[0]!r}, the day or the month could come "
            f"first; {_FIX}"
        )
    return orders[0][codes]


def _ranks(values: pd.Series) -> np.ndarray:
    return pd.factorize(values, sort=True)[0]
