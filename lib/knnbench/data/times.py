"""The order of a column of times."""

import numpy as np
import pandas as pd

from knnbench.core.errors import InputError

_DATES = (
    "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y",
)  # fmt: skip
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_FIX = "write the times as numbers, or like 2024-02-01 or 2024-02-01 13:30"
_TWO_PARTS = r"^([0-9]{1,4})[.,]([0-9]{1,4})$"
_MOST_WEEKS = 53
# Dates without separators, by the pattern that they match. As numbers, they sort by the day.
_DAY_BEFORE_YEAR = {"[0-9]{7,8}": ("%d%m%Y", "%m%d%Y"), "[0-9]{5,6}": ("%d%m%y", "%m%d%y")}


def time_ranks(column: pd.Series) -> np.ndarray:
    """Each row's place among the different times, from 0."""
    if pd.api.types.is_numeric_dtype(column):
        return _ranks(column)
    codes, different = pd.factorize(column.astype(object))
    text = pd.Series(different)
    if (numbers := pd.to_numeric(text, errors="coerce")).notna().all():
        return time_ranks(numbers_as_times(text.rename(column.name), numbers))[codes]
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


def numbers_as_times(text: pd.Series, numbers: pd.Series) -> pd.Series:
    """The `numbers`, unless their `text` is dates that sort otherwise: 2024.10 follows 2024.9."""
    different = text[numbers.notna()].drop_duplicates().astype(object)
    values = numbers[different.index]
    if different.empty:
        return numbers
    has_two_parts = different.str.fullmatch(_TWO_PARTS).all()
    if has_two_parts and (months := _as_months(different, values, numbers)) is not None:
        return text.map(dict(zip(different, months, strict=True))).astype("string")
    _reject_short_dates(different, values)
    for pattern, forms in _DAY_BEFORE_YEAR.items():
        for form in forms if different.str.fullmatch(pattern).all() else []:
            _reject_day_before_year(different, values, form)
    return numbers


def _as_months(text: pd.Series, values: pd.Series, rows: pd.Series) -> pd.Series | None:
    """Like 2024-10, or None for plain numbers. `text` and `values` have each time once."""
    parts = text.str.extract(_TWO_PARTS)
    whole, part, digits = parts[0].astype(int), parts[1].astype(int), parts[1].str.len()
    if whole.between(1, 12).all() and part.between(1900, 2099).all():  # 9.2024
        return parts[1] + "-" + parts[0].str.zfill(2)
    if parts[1].str.startswith("0").any():  # 2024.09 sorts well, and 2024.0 is no month
        return None
    are_periods = (whole >= 1000).all() and (part <= _MOST_WEEKS).all()
    # Nobody writes one fraction as .10 and another as .9.
    keeps_a_zero = (parts[1].str.endswith("0") & (digits > digits.min())).any()
    if keeps_a_zero and are_periods and (part <= 12).all():
        return parts[0] + "-" + parts[1].str.zfill(2)
    sorts_otherwise = (_ranks(whole * 10_000 + part) != _ranks(values)).any()
    # Once stored as a number, 2024.10 is 2024.1. Only its place, after 2024.9, gives it away.
    steps = rows.diff()
    falls = steps[steps < 0]
    lost_a_zero = len(falls) > 0 and np.allclose(falls, -0.8) and (steps > 0).any()
    if (sorts_otherwise and (keeps_a_zero or are_periods)) or (are_periods and lost_a_zero):
        raise InputError(
            f"column {text.name!r}: times like {text[digits.idxmax()]!r} could be fractions, or "
            "have a month or a week after the mark; write them like 2024-09, or all with as many "
            "digits, like 2024.09 and 2024.10"
        )
    return None


def _reject_short_dates(text: pd.Series, values: pd.Series) -> None:
    """Neither 20249 before 202410 before 20251, nor 30.9 before 1.10, is the order of numbers."""
    if text.str.fullmatch("(19|20)[0-9]{2}([1-9]|1[0-2])").all():
        dates = text.str[:4] + text.str[4:].str.zfill(2)
    elif text.str.fullmatch("(0?[1-9]|[12][0-9]|3[01])[.](0?[1-9]|1[0-2])").all():
        dates = pd.to_datetime(text + ".2000", format="%d.%m.%Y", errors="coerce")
        # Fractions look like that by chance, so the order of the rows must speak for it.
        if not dates.is_monotonic_increasing or len(dates) < 3:
            return
    else:
        return
    if (_ranks(dates) != _ranks(values)).any():
        raise InputError(
            f"column {text.name!r}: times like {text.iloc[0]!r} look like dates, which do not sort "
            "as these numbers do; write them like 2024-09 or 2024-09-30"
        )


def _reject_day_before_year(text: pd.Series, values: pd.Series, form: str) -> None:
    is_long = form.endswith("Y")
    dates = pd.to_datetime(text.str.zfill(8 if is_long else 6), format=form, errors="coerce")
    if not dates.dt.year.between(1900, 2099).all() or (_ranks(dates) == _ranks(values)).all():
        return
    # Six digits are often a date by chance, so there the order of the rows must speak for it.
    if is_long or (dates.is_monotonic_increasing and len(dates) > 2):
        raise InputError(
            f"column {text.name!r}: times like {text.iloc[0]!r} look like dates that end in the "
            "year, which do not sort as numbers; write them like 2024-02-01"
        )


def _ranks(values: pd.Series) -> np.ndarray:
    return pd.factorize(values, sort=True)[0]
