"""One class, or several, against the rest: the setting `positive` of a data set."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

import pandas as pd

from knnbench.core.errors import InputError, Setting
from knnbench.data.roles import listed, plain, resolve_columns
from knnbench.data.tabulate import with_declared_types

_TRUTH_VALUES = {"true": 1, "yes": 1, "on": 1, "false": 0, "no": 0, "off": 0}


def against_the_rest(frame: pd.DataFrame, options: Mapping[str, Any]) -> pd.DataFrame:
    """Merge the target's classes into two, if the options have `positive`.

    The new target is categorical. Its first category is the rest, and its second is the positive
    class. A side that consists of one class keeps that class's name.
    """
    if "positive" not in options:
        return frame
    targets = resolve_columns(options, list(frame.columns))["target"]
    if len(targets) != 1:
        raise InputError(Setting("positive"), f" needs one target column, not {len(targets)}")
    if frame[targets[0]].isna().any():
        return frame  # `tabulate` refuses a missing target, and names its row
    frame = with_declared_types(frame, {"nominal_columns": targets})
    column = frame[targets[0]].cat.remove_unused_categories().cat.rename_categories(str)
    classes = sorted(column.cat.categories)
    positive = list(dict.fromkeys(_find_class(label, classes) for label in options["positive"]))
    rest = [name for name in classes if name not in positive]
    if not rest:
        raise InputError(
            Setting("positive"),
            f" names every class, so no rest is left: {listed(classes)}",
        )
    name = " or ".join(filter(None, [", ".join(positive[:-1]), positive[-1]]))
    other = rest[0] if len(rest) == 1 else "rest"
    codes = column.isin(positive).to_numpy(int)
    names = pd.Index([f"not {name}" if other == name else other, name])
    frame[targets[0]] = pd.Categorical.from_codes(codes, names)
    return frame


def positive_class(frame: pd.DataFrame, options: Mapping[str, Any], names: list[str]) -> int | None:
    """Return the positive class's position in `names`. `frame` comes from `against_the_rest`."""
    if "positive" not in options:
        return None
    (target,) = resolve_columns(options, list(frame.columns))["target"]
    return names.index(frame[target].cat.categories[1])


def _find_class(label: str, classes: list[str]) -> str:
    """Match the exact text first, then without regard to case, and then by value."""
    for key in (str, plain, _value):
        matches = [name for name in classes if key(name) == key(label)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            problem = f" has {label!r}, which could be any of {listed(matches)}; spell it exactly"
            raise InputError(Setting("positive"), problem)
    problem = f" has {label!r}, but no row has that class. The classes are {listed(classes)}"
    raise InputError(Setting("positive"), problem)


def _value(label: str) -> object:
    """Return what a label stands for, so that `1`, `+1.0` and `true` are equal."""
    with suppress(InvalidOperation):
        if (number := Decimal(label)).is_finite():
            return number
    return _TRUTH_VALUES.get(plain(label), label)
