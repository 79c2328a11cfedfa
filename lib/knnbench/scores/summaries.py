"""Find the rows that are statistics of the other rows, such as their mean."""

import re
import warnings
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from knnbench.scores.measure_names import GENERIC, is_measure
from knnbench.scores.names import AVERAGES, key_of, parts_of, vocabulary

DEVIATIONS = vocabulary("""sd std stdev stddev deviation standard-deviation stabw
    standardabweichung écart-type desv desviación desvio \N{GREEK SMALL LETTER SIGMA} 标准差""")
RANKS = vocabulary("rank ranks ranking rankings position rang rango ранг 排名")
_TOTALS = vocabulary("""sum total subtotal totale overall summe gesamt somme suma soma somma toplam
    итого сумма всего 合计 总计 合計""")
# Each word of a summary's name, with a pattern for the statistics that it can stand for.
_STANDS_FOR = {
    **dict.fromkeys(AVERAGES, "mean|median"),
    **dict.fromkeys([*_TOTALS, "all"], "mean|sum|wins"),
    **dict.fromkeys([*DEVIATIONS, "stderr", "variance", "se", "sem", "var"], "standard|variance"),
    **dict.fromkeys(RANKS, "rank|mean"),
    **dict.fromkeys(vocabulary("wins win losses count ties siege victoires victorias"), "wins"),
    **dict.fromkeys(vocabulary("best worst min max minimum maximum"), "minimum|maximum|wins"),
}
_FILLERS = vocabulary("""of number no final times over across grand weighted macro micro arithmetic
    geometric harmonic friedman standard st dev data set sets dataset datasets tasks methods tie
    loss draw draws""")
_SYMBOL = re.compile(r"(?i)[Ø∅⌀Σ∑]|[wtdl+=≈-](\s*[/|:-]\s*[wtdl+=≈-]){1,2}")  # also W/T/L
_ALSO_REAL_NAMES = {"ALL", "TIES", "SOMA", "MW", "AVE", "SE", "SEM", "VAR", "media", "Media"}

_MEAN = "the mean of the others"
_OF_RANKS = ("the mean rank", "the sum of ranks", "the count of wins", "a ranking")
# Without a name, only these are looked for. An ordinary row is often the median or the maximum.
_KNOWN_BY_VALUES = (_MEAN, "the sum of the others", "the standard deviation of the others")
_CLOSE_MATCH = 0.003  # the most that `_looseness` may be for values to speak for themselves


class Finding(NamedTuple):
    what: str  # completes "Skipped 'x' as ..."
    action: str  # "skip", "ask" or "remark"


def statistics_named(name: str) -> str:
    """Return a pattern for the statistics that any word names, as in `Mean-Shift`, or nothing."""
    words = {*parts_of(name), key_of(name)} & _STANDS_FOR.keys()
    return "." if _SYMBOL.fullmatch(name) else "|".join(_STANDS_FOR[word] for word in words)


def is_summary(name: str) -> bool:
    """Whether the whole name says so, as `Avg. rank` does. In capitals, ALL is a data set."""
    bare = re.sub(r"\(.*\)", "", name).strip()
    words = set(parts_of(bare))
    if not statistics_named(bare) or name in _ALSO_REAL_NAMES or words == {"min", "max"}:
        return False
    rest = words - {*_STANDS_FOR, *_FILLERS, *GENERIC}
    if words & {*AVERAGES, *_TOTALS}:  # `Mean error` is a summary, but `Max entropy` is a method
        rest = {word for word in rest if not is_measure(word) and not word.isdigit()}
    is_phrase = re.match(r"(?i)(mean|average|avg\.?|median) (\S+ )?(of|over|across) ", bare)
    return not rest or key_of(bare) in _STANDS_FOR or bool(is_phrase or _SYMBOL.fullmatch(bare))


def find_summaries(
    scores: pd.DataFrame, units: pd.DataFrame, named: Collection[str], kept: Collection[str]
) -> dict[str, Finding]:
    """Return the rows of `scores` that may be statistics of the other rows.

    `units` holds the worth of each score's last digit. The `named` rows are clearly called
    summaries, and the user has said that the `kept` rows are none.
    """
    values, steps = scores.to_numpy(float), units.min(axis=1).to_numpy(float)
    hints = list(map(statistics_named, scores.index))
    ordinary, found = ~scores.index.isin(named), {}
    # An unnamed summary is looked for at either end, and in the row nearest to the mean.
    distances = (scores - scores[ordinary].mean()).abs().mean(axis=1).where(ordinary)
    places = {0, *np.flatnonzero(ordinary)[-4:], np.argsort(distances.to_numpy())[0]}
    for row, (name, hint) in enumerate(zip(scores.index, hints, strict=True)):
        if name in kept or not (hint or name in named or row in places):
            continue
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty columns
            matches = _matches(values, steps, row, ordinary, name in named)
        agreed = [what for what in matches if re.search(hint, what)]
        close = [what for what in matches if matches[what]]
        may_be_named = name in _ALSO_REAL_NAMES and scores.iloc[row].nunique() > 1
        if agreed and name in named:
            found[name] = Finding(agreed[0], "skip")
        elif close:
            found[name] = Finding(close[0], "skip" if hint and close[0] in agreed else "ask")
        elif name in named or (agreed and may_be_named):
            found[name] = Finding("a summary by its name", "ask")
        elif _MEAN in agreed and (hint or row == len(scores) - 1):
            found[name] = Finding(_MEAN, "remark")
        ordinary[row] &= name not in found or found[name].action == "remark"
    return found


def _matches(
    values: np.ndarray, steps: np.ndarray, row: int, ordinary: np.ndarray, is_named: bool
) -> dict[str, bool]:
    """Return the statistics that a row equals within rounding, and whether each match is close."""
    filled, places = ~np.isnan(values[row]), np.arange(len(values))
    others, above = ordinary & (places != row), ordinary & (places < row)
    group = above & (places > max(places[:row][~ordinary[:row]], default=-1))
    own, matches = values[row, filled], dict[str, bool]()
    for rows in {each.tobytes(): each for each in (others, above, group)}.values():
        if rows.sum() < 2 or not filled.any():
            continue
        base, step = values[rows], np.nanmedian(steps[rows])
        bottom, top = np.nanmin(base), np.nanmax(base)
        # A named summary may have been truncated. Errors of rounding mostly cancel in a mean.
        own_error = steps[row] * (1 if is_named else 0.5)
        base_error = step / 2 * (1 if is_named else min(1, 2 / np.sqrt(len(base))))
        for what, low, high, weight in _statistics(base):
            slack = own_error + weight * base_error if weight else min(own_error, 0.1)
            slack = slack + 1e-6 * np.abs(own)
            if not ((low[filled] - slack <= own) & (own <= high[filled] + slack)).all():
                continue
            if what in _OF_RANKS:
                is_close = np.ptp(own) > 0 and (own.max() > 1 >= top or 1 < own.max() < bottom / 2)
            else:
                is_close = what in _KNOWN_BY_VALUES and len(base) > 2 - (what == _MEAN)
                is_close &= len(values) * _looseness(weight * base[:, filled], slack) < _CLOSE_MATCH
            matches[what] = matches.get(what) or bool(is_close)
    return matches


def _looseness(base: np.ndarray, slack: np.ndarray) -> float:
    """Return the room that rounding leaves for a match, as a share of the other rows' scatter.

    Near-tied scores move together. So one column is measured against its whole scatter, and each
    other column against the scatter that is left when each row's own level is taken away.
    """
    scatter = np.nanstd(base, axis=0)
    residuals = np.nanstd(base - np.nanmean(base, axis=1, keepdims=True), axis=0)
    shares = np.sort(np.fmin(1, slack / np.fmin(scatter, residuals)))
    if len(shares) < 2 or shares[1] == 1:
        return 1
    return np.fmin(1, slack / scatter).min() * shares[1:].prod()


def _statistics(base: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray, float]]:
    """Yield each statistic's name, its least and greatest value, and its weight on rounding errors.

    Ranks and wins have a range of values, because authors break ties in different ways.
    """
    count = (~np.isnan(base)).sum(axis=0)
    deviation = np.nanstd(base, axis=0, ddof=1)
    for name, value, weight in [
        ("mean", np.nanmean(base, axis=0), 1),
        ("sum", np.nansum(base, axis=0), len(base)),
        ("median", np.nanmedian(base, axis=0), 1),
        ("geometric mean", np.exp(np.nanmean(np.log(base), axis=0)), 1),
        ("minimum", np.nanmin(base, axis=0), 0),
        ("maximum", np.nanmax(base, axis=0), 0),
        ("standard deviation", deviation, 1),
        ("standard deviation", np.nanstd(base, axis=0), 1),
        ("standard error", deviation / np.sqrt(count), 1),
        ("variance", deviation**2, 1),
    ]:
        yield f"the {name} of the others", value, value, weight
    for signed in (base, -base):
        best, worst = _ranks(signed)
        yield "the mean rank", np.nanmean(best, axis=0), np.nanmean(worst, axis=0), 0
        yield "the sum of ranks", np.nansum(best, axis=0), np.nansum(worst, axis=0), 0
        yield "the count of wins", (worst == 1).sum(axis=0), (best == 1).sum(axis=0), 0
        first, last = _ranks(np.nanmean([signed, best + worst], axis=1))
        yield "a ranking", first.min(axis=0), last.max(axis=0), 0


def _ranks(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = pd.DataFrame(values)
    return rows.rank(axis=1, method="min").to_numpy(), rows.rank(axis=1, method="max").to_numpy()
