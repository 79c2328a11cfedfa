"""A table of scores: wide, with a column for each method, or long, with a row for each score."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knnbench.core.errors import InputError
from knnbench.data.readers.cells import read_cells, text_of
from knnbench.data.readers.grid import SUMMARY, describe_cell, other_spellings
from knnbench.data.readers.numbers import (
    MAYBE_MISSING,
    NUMBER,
    not_a_number,
    notation_of,
    to_numbers,
)
from knnbench.data.roles import find_name
from knnbench.data.unpack import read_stored, unpacked

# Column names, in lower case and without spaces, underscores or a final "name" or "s".
_DATASET = {"dataset", "data", "problem", "task"}
_METHOD = {"method", "algorithm", "classifier", "estimator", "learner", "model"}
_FOLD = {"fold", "repeat", "repetition", "run", "seed"}
_GAPS = ["", "?", "-", "\N{EN DASH}", "\N{EM DASH}", *MAYBE_MISSING]
_FRACTION = r"[.,][0-9]*[1-9]"
_ROW_NUMBER = r"|#|no\.?|nr\.?|num(ber)?|id|index|row|unnamed: 0"
_SIZE = (
    r"(#|n|no\.?|num|number)?[ _]?(of )?"
    r"(instances|examples|samples|rows|size|attributes|features|classes)"
)
_SPREAD = r"(?<![a-z])(std|sd|stdev|stddev|stderr|se|sem|var|ci)(?![a-z])|±"


def read_scores(path: Path, options: Mapping[str, Any], score: str | None = None) -> pd.DataFrame:
    """Data sets by methods, each cell the mean over any folds; NaN where a score is missing."""
    content = unpacked(read_stored(path))
    options = {**options, "ignore": None}  # lists and bytes are no scores
    cells, semicolons, _ = read_cells(content, text_of(content, options), [], options)
    for named in _called(cells, _DATASET)[:1]:  # numbers before the data sets' names are no scores
        cells = cells.drop(columns=_counts_called(cells.loc[:, :named], _ROW_NUMBER))
    # A column of fractions holds scores, even if its method is called RUN.
    folds = [
        name for name in _called(cells, _FOLD) if not cells[name].str.contains(_FRACTION).any()
    ]
    # In a wide table, "model" can be a method with scores of its own.
    method = next((name for name in _called(cells, _METHOD) if _has_words(cells[name])), None)
    dataset = next(iter(_called(cells, _DATASET)), cells.columns[0])
    if dataset == method:
        raise InputError(
            f"the first column, {method!r}, seems to name methods; the data sets must be the rows, "
            "in a column called 'dataset'"
        )
    keys = [dataset, *([method] if method else []), *folds]
    values = _score_columns(cells, keys, method is not None, score)
    _check_keys(cells, keys, wide=method is None)
    if method is None:
        _check_methods(cells, dataset, folds, values)
    for fold in folds:
        _reject_summaries(cells[fold])
    numbers = _numbers(cells[values], semicolons, options.get("decimal"))

    numbers.index = pd.MultiIndex.from_frame(cells[[dataset, *folds]].astype(object))
    if method:
        labels = cells[method].astype(object).to_numpy()
        numbers = pd.DataFrame(
            {name: numbers.loc[labels == name, values[0]] for name in dict.fromkeys(labels)}
        )
    # A method that lacks one of a data set's folds has no score there, not a mean of fewer.
    by_dataset = numbers.groupby(level=0)
    means = by_dataset.mean().mask(numbers.isna().groupby(level=0).any())
    return means.loc[list(dict.fromkeys(cells[dataset]))].rename_axis(None)


def _called(cells: pd.DataFrame, names: Collection[str]) -> list[str]:
    return [each for each in cells if re.sub(r"[\s_.-]|name$|s$", "", each.lower()) in names]


def _counts_called(cells: pd.DataFrame, pattern: str) -> list[str]:
    """The columns of whole numbers that have such a name."""
    named = (name for name in cells if re.fullmatch(pattern, name, re.I))
    return [name for name in named if cells[name].str.fullmatch("[0-9]+([, ][0-9]{3})*").all()]


def _has_words(column: pd.Series) -> bool:
    """Whether it is mostly names, so that one stray word among scores is still an error."""
    known = column[~column.str.lower().isin(_GAPS)]
    return bool((~known.str.replace(",", ".").str.fullmatch(NUMBER)).sum() > len(known) / 2)


def _score_columns(
    cells: pd.DataFrame, keys: list[str], long: bool, score: str | None
) -> list[str]:
    others = [name for name in cells if name not in keys]
    if score is not None:
        if not long:
            raise InputError("--score is for a long table, which has a column called 'method'")
        return [find_name(score, others, "column of scores")]
    if not others:
        raise InputError("it has no column of scores")
    if "" in others:
        raise InputError("a column of scores has no name")
    if long and len(others) > 1:
        raise InputError(f"choose the scores with --score: {', '.join(map(repr, others))}")
    return others


def _check_methods(cells: pd.DataFrame, dataset: str, folds: list[str], methods: list[str]) -> None:
    """In a wide table, any other column of numbers would be ranked as a method."""
    stems = {name: _stem(name, "mean|avg") for name in methods}
    known = set(stems.values()) - {""}
    spreads = [name for name in methods if _stem(name, _SPREAD) in known - {stems[name]}]
    for names, what in [
        (filter(SUMMARY.fullmatch, methods[-1:]), "a summary"),
        (spreads, "the spread of another column's scores"),
        (_counts_called(cells[methods], _SIZE), "a size of the data sets"),
    ]:
        for name in names:
            raise InputError(f"column {name!r} looks like {what}; remove or rename it")
    for name in folds:
        if name != dataset and cells[dataset].is_unique and cells[name].nunique() > 1:
            raise InputError(
                f"column {name!r} could be folds or a method, since each data set has one row; "
                "remove or rename it"
            )


def _stem(name: str, without: str) -> str:
    return re.sub(r"[\s_.()-]", "", re.sub(without, "", name.lower()))


def _reject_summaries(names: pd.Series) -> None:
    if found := [name for name in names.unique() if SUMMARY.fullmatch(name)]:
        cell = describe_cell(names[names.isin(found)])
        raise InputError(f"{cell} looks like a summary; remove or rename it")


def _check_keys(cells: pd.DataFrame, keys: list[str], wide: bool) -> None:
    names = cells[keys[0]]
    numeric = names.str.replace(",", ".").str.fullmatch(NUMBER).all()
    if names.name and numeric and names.str.contains("[.,]").any():
        raise InputError(f"the first column, {names.name!r}, must name the data sets")
    if wide and _looks_like_scores(cells):
        raise InputError("the first row looks like scores; it must name the methods")
    for key in keys:
        if (empty := cells[key] == "").any():
            raise InputError(f"{describe_cell(cells[key][empty])} is empty")
    twice = "is there twice; number the folds in a column called 'fold'"
    if wide:
        twice += ", or in a long table call the methods' column 'method'"
    if (wrong := cells.duplicated(keys)).any():
        raise InputError(f"{describe_cell(names[wrong])} {twice}")
    _reject_summaries(names)
    for key in keys[: 1 if wide else 2]:
        if len(variants := other_spellings(cells[key])):
            raise InputError(f"{describe_cell(variants)} is also spelt another way; use one")


def _looks_like_scores(cells: pd.DataFrame) -> bool:
    """Methods may be called 0.1 and 0.5, but then the first column has a heading or none."""
    corner, *others = cells.columns
    known = [name.replace(",", ".") for name in others if name.lower() not in _GAPS]
    numbers = bool(known) and all(re.fullmatch(NUMBER, name) for name in known)
    return numbers and corner != "" and not _called(cells, _DATASET)


def _numbers(cells: pd.DataFrame, semicolons: bool, decimal: str | None) -> pd.DataFrame:
    notation = notation_of((column for _, column in cells.items()), semicolons, decimal)
    numbers = {}
    for name, column in cells.items():
        numbers[name] = to_numbers(column, notation)
        if len(wrong := column[numbers[name].isna() & ~column.str.lower().isin(_GAPS)]):
            raise InputError(not_a_number(wrong))
        if len(wrong := column[np.isinf(numbers[name])]):
            raise InputError(f"{describe_cell(wrong)} is infinite")
    return pd.DataFrame(numbers)
