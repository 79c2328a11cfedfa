"""Which rows are no data sets and which columns no methods, and how sure that is."""

import warnings
from collections.abc import Callable, Collection, Iterable
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from knnbench.data.readers.scores import scales, vocabulary
from knnbench.data.readers.scores.choices import Choices
from knnbench.data.readers.scores.summaries import Match, Search

# The odds of a chance match, below which a row is left out, asked about or remarked on.
_SURE, _LIKELY, _POSSIBLE = 1e-5, 0.01, 0.25
# What a name does to the odds.
_SAYS_SO, _MENTIONS, _ORDINARY = 1e-3, 0.03, 1e4
_AVERAGES = ("mean", "median", "geometric mean")
# Gaps and zeros give NaN, which matches nothing.
_QUIET = partial(warnings.catch_warnings, action="ignore", category=RuntimeWarning)


class Certainty(IntEnum):
    POSSIBLE = 0
    LIKELY = 1
    SURE = 2


class Intruder(NamedTuple):
    what: str  # completes "it looks like ..."
    certainty: Certainty


Found = dict[str, Intruder]


def find_intruders(
    scores: pd.DataFrame,
    units: pd.DataFrame,
    choices: Choices,
    unnamed: Collection[str],
    vouched: Collection[str],
    turned: bool = False,
) -> tuple[Found, Found]:
    """Among the rows, and among the columns. `vouched` are methods by the table's own form.

    The table was `turned` if the file has the methods as its rows.
    """

    def in_rows(columns: Found) -> Found:
        table = scores.drop(columns=_excluded(columns))
        found = summary_rows(table, units, choices, unnamed)
        found |= _odd(scales.counts_and_ranks(table.drop(_excluded(found))), choices)
        return found | _odd(scales.descriptions(table.drop(_excluded(found)), turned), choices)

    def in_columns(rows: Found) -> Found:
        table = scores.drop(_excluded(rows))
        found = _odd(scales.sizes(table), choices, vouched)
        for find in (
            lambda rest: _odd(scales.deviations(rest), choices, vouched),
            lambda rest: _summary_columns(rest, units, choices, vouched),
            lambda rest: _odd(scales.other_scales(rest), choices, vouched),
            lambda rest: _odd(scales.other_measures(rest), choices, vouched),
        ):
            found |= find(table.drop(columns=_excluded(found)))
        return found

    with _QUIET():
        # Ranks are among the methods alone, and a mean column need not hold in a row of ranks.
        columns = in_columns(rows := in_rows({}))
        if _excluded(columns) and (again := in_rows(columns)) != rows:
            rows, columns = again, in_columns(again)
    return rows, columns


def _excluded(found: Found) -> list[str]:
    return [name for name, each in found.items() if each.certainty > Certainty.POSSIBLE]


def _odd(
    oddities: Iterable[scales.Oddity], choices: Choices, spared: Collection[str] = ()
) -> Found:
    return {
        name: Intruder(what, Certainty.SURE if sure else Certainty.LIKELY)
        for name, what, sure in oddities
        if not choices.keeps(name) and name not in spared
    }


def summary_rows(
    scores: pd.DataFrame, units: pd.DataFrame, choices: Choices, unnamed: Collection[str]
) -> Found:
    """`unnamed` lack the kind of name that the others have."""
    names = list(scores.index)
    said = [name for name in names if name in unnamed or vocabulary.is_summary_row(name)]
    ordinary = vocabulary.numbered_alike(names) | set(filter(vocabulary.is_known_dataset, names))

    def search(table: pd.DataFrame) -> Search:
        return _search(table, units, _priors(table.index, said, ordinary, choices), ranks=True)

    matches = _by_name(scores, search, Search.subtotals)
    matches = {name: match for name, match in matches.items() if match.odds < _LIKELY}
    matches |= _by_name(scores.drop(list(matches)), search, Search.matches)
    if clear := [name for name, match in matches.items() if match.odds < _LIKELY]:
        # A total or a mean rank may have been taken over an earlier summary too.
        hidden = _by_name(scores.drop(clear), search, Search.matches)
        matches = {
            name: Match(what, max(odds, _SURE)) for name, (what, odds) in hidden.items()
        } | matches
    enough = len(names) - len(matches) >= 3
    found = _judged(scores, matches, said, ordinary, enough)
    for name in said:
        if name not in _excluded(found):
            sign = "as it lacks a name like the others'" if name in unnamed else "by its name"
            found[name] = Intruder(f"a summary, {sign}", Certainty.LIKELY)
    return {name: found[name] for name in names if name in found and not choices.keeps(name)}


def _summary_columns(
    scores: pd.DataFrame, units: pd.DataFrame, choices: Choices, vouched: Collection[str]
) -> Found:
    names, turned = list(scores.columns), scores.T
    said = list(filter(vocabulary.is_summary, names))
    ordinary = vocabulary.numbered_alike(names) | set(filter(vocabulary.is_known_method, names))
    # Two methods that always tie are no sign of a summary.
    ordinary |= set(turned.index[turned.duplicated(keep=False)])
    priors = _priors(names, said, ordinary, choices)
    matches = _by_name(turned, lambda table: _search(table, units.T, priors, False), Search.matches)
    # Columns can be one another's sum or maximum: a gain, or a method that picks one of two.
    telling = [name for name, match in matches.items() if match.what in _AVERAGES]
    matches = {
        name: match
        for name, match in matches.items()
        if name in said
        or (name not in ordinary and name not in vouched)
        or (match.what == "mean" and not turned.duplicated(keep=False)[name])
    }
    typical = scores.abs().median()
    for name, (what, _) in list(matches.items()):
        misnamed = vocabulary.is_average(name) and what not in (*_AVERAGES, None)
        # A method is the sum of another and of its gain over that one.
        if misnamed or (what == "sum" and typical[name] < 1.3 * typical.drop(name).max()):
            del matches[name]
    if not any(match.what for match in matches.values()):
        matches = {}
    found = _judged(turned, matches, said, ordinary, len(scores) >= 3)
    for name in found.keys() - {*said, *telling}:
        found[name] = found[name]._replace(certainty=min(found[name].certainty, Certainty.LIKELY))
    # `mean` and `max` are methods too, so a name alone counts only in the last place.
    last = names[-1] if names else ""
    if last in said and last not in vouched and last not in _excluded(found) and len(names) > 2:
        column, others = scores[last], scores.iloc[:, :-1]
        outside = (column < others.min(axis=1)) | (column > others.max(axis=1))
        if not (vocabulary.is_average(last) and outside.mean() > 0.5):
            found[last] = Intruder("a summary, by its name", Certainty.LIKELY)
    return {name: each for name, each in found.items() if not choices.keeps(name)}


def _priors(
    names: Iterable[str], said: Collection[str], ordinary: Collection[str], choices: Choices
) -> np.ndarray:
    def prior(name: str) -> float:
        if choices.keeps(name):
            return 1e200
        if name in said:
            return _SAYS_SO
        if vocabulary.mentions_summary(name):
            return _MENTIONS * (1 if name not in ordinary else 10)
        return _ORDINARY if name in ordinary else 1

    return np.array(list(map(prior, names)))


def _search(table: pd.DataFrame, units: pd.DataFrame, priors: np.ndarray, ranks: bool) -> Search:
    table = table.loc[:, table.notna().any()]
    return Search(table.to_numpy(), units.loc[table.index, table.columns].to_numpy(), priors, ranks)


def _by_name(
    table: pd.DataFrame,
    search: Callable[[pd.DataFrame], Search],
    find: Callable[[Search], dict[int, Match]],
) -> dict[str, Match]:
    if len(table) < 3 or not table.notna().any().any():
        return {}
    with _QUIET():
        return {table.index[row]: match for row, match in find(search(table)).items()}


def _judged(
    table: pd.DataFrame,
    matches: dict[str, Match],
    said: Collection[str],
    ordinary: Collection[str],
    enough: bool,
) -> Found:
    twins = table.duplicated(keep=False)
    taken: set[str | None] = {None}
    found = {}
    for name, (what, odds) in sorted(matches.items(), key=lambda each: each[1].odds):
        if odds >= _POSSIBLE or (what in taken and odds >= _LIKELY and name not in said):
            continue
        taken.add(what)  # a second mean is likely to be chance
        sure = name in said or (odds < _SURE and name not in ordinary and not twins[name])
        certainty = Certainty.LIKELY if odds < _LIKELY else Certainty.POSSIBLE
        if what and enough and sure:
            certainty = Certainty.SURE
        reason = f"the {what} of the others" if what else "the other summaries leave it out"
        if what is None and name in said:
            reason = "its name says so"
        found[name] = Intruder(f"a summary: {reason}", certainty)
    return found
