"""Columns and rows whose numbers are of another kind than the scores around them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from knnbench.data.readers.scores.vocabulary import (
    describes_methods,
    is_known_method,
    is_only_a_measure,
    is_size,
    is_test,
)

_FAR = np.log(3)
_CLOSE = np.log(1.5)


class Oddity(NamedTuple):
    name: str
    what: str  # completes "it looks like ..."
    sure: bool


def sizes(scores: pd.DataFrame) -> Iterator[Oddity]:
    """Columns of counts, such as each data set's instances or classes."""
    whole = ((scores % 1 == 0) | scores.isna()).all() & (scores.min() >= 1)
    if not whole.any():
        return
    fine = scores.loc[:, ~whole]
    fractional = fine.size and (fine % 1 > 0).sum().sum() > fine.count().sum() / 2
    centre = fine.median(axis=1)
    spread = (fine.max(axis=1) - fine.min(axis=1)).median()
    for name in scores.columns[whole]:
        column, what = scores[name], "a size of the data sets"
        # A single letter can as well name a method.
        if is_size(name) and (len(name) > 1 or _far_from_all(scores, name)):
            yield Oddity(name, what, bool(fractional) and len(scores) > 1)
        elif fractional and len(scores) > 1 and not _is_method(name, column, centre):
            gap = (column - centre).abs().median()
            beyond = (
                column.median() > 1 >= fine.max().max() and column.median() > 2 * centre.median()
            )
            if beyond or (len(scores) > 3 and gap > max(3 * spread, centre.abs().median() / 4)):
                leads = scores.columns.get_loc(name) < scores.columns.get_loc(fine.columns[0])
                bounded = column.max() > 100 and fine.max().max() <= 1
                yield Oddity(name, what, bool(leads and bounded))


def _far_from_all(scores: pd.DataFrame, name: str) -> bool:
    logs = _logs(scores)
    return bool(logs.drop(columns=name).sub(logs[name], axis=0).abs().median().min() > _CLOSE)


def deviations(scores: pd.DataFrame) -> Iterator[Oddity]:
    """Every second column, if it is far smaller than the one before it."""
    names, logs = list(scores.columns), _logs(scores)
    pairs = list(zip(names[::2], names[1::2], strict=False))
    if len(names) % 2 or len(pairs) < 2 or (scores[names[1::2]] < 0).any().any():
        return
    if all((logs[mean] - logs[other]).median() > _FAR for mean, other in pairs):
        stems = [_shared_start(*pair) for pair in pairs]
        ends = {(a[stem:], b[stem:]) for (a, b), stem in zip(pairs, stems, strict=True)}
        named_alike = len(ends) == 1 and all(stems)
        # A faster method would follow the other from data set to data set.
        follows = any(_follows(scores[b], scores[a]) for a, b in pairs)
        one_word = len({name.rstrip("0123456789._ ") for name in names[1::2]}) == 1
        if named_alike or one_word or not (follows or any(map(is_known_method, names[1::2]))):
            for mean, other in pairs:
                sure = named_alike and not follows and len(scores) > 2
                yield Oddity(other, f"the spread of {mean!r}", sure)


def _shared_start(first: str, second: str) -> int:
    return max(size for size in range(len(first) + 1) if second.startswith(first[:size]))


def other_scales(scores: pd.DataFrame) -> Iterator[Oddity]:
    """Columns far from a group that agree, unless they rise and fall with it as a method would."""
    logs = _logs(scores).dropna().to_numpy()[:200]
    if len(logs) < 2 or scores.shape[1] < 2:
        return
    gaps = np.array([np.median(np.abs(logs - column[:, None]), axis=0) for column in logs.T])
    np.fill_diagonal(gaps, np.inf)
    within = (scores.min() >= 0) & (scores.max() <= 100)
    # Per cent cannot pass 100, so there a smaller gap tells.
    past = (scores.median() > 100).to_numpy()[:, None] & within.to_numpy()
    _, groups = connected_components((gaps < _FAR) & ~((past | past.T) & (gaps > _CLOSE)))
    agreeing = np.bincount(groups, gaps.min(axis=1) < _CLOSE)
    if not agreeing.any():
        return
    core = scores.loc[:, groups == agreeing.argmax()]
    centre = core.median(axis=1)
    for name in scores.columns.difference(core.columns, sort=False):
        ratio = np.float64((scores[name] / centre).median())
        fractions = min(scores[name].max(), core.max().max()) <= 1
        if fractions and (80 < ratio < 125 or 80 < 1 / ratio < 125):
            yield Oddity(name, "per cent among fractions, or the reverse", False)
        elif not _is_method(name, scores[name], centre):
            what = f"no method, as its numbers are about {ratio:.3g} times the others'"
            yield Oddity(name, what, False)


def other_measures(scores: pd.DataFrame) -> Iterator[Oddity]:
    """A column such as `Time (s)`, whose numbers can happen to be like the scores."""
    for name in filter(is_only_a_measure, scores.columns):
        yield Oddity(name, "a measure, not like a method", False)
    for name in scores.columns:
        if (is_test(name) or name == "p") and scores[name].dropna().between(0, 1).all():
            yield Oddity(name, "a test's result, not like a method", False)


def descriptions(scores: pd.DataFrame, turned: bool) -> Iterator[Oddity]:
    """Rows such as the methods' years or sizes.

    Errors have a scale for each data set, so values tell only if the table was `turned`, with its
    methods down the side, where papers put such columns.
    """
    logs = _logs(scores)
    widths, whole = logs.max(axis=1) - logs.min(axis=1), (scores % 1 == 0).all(axis=1)
    wide, large = widths > 2 * _CLOSE, whole & (scores.min(axis=1) > 100)
    rest = ~(wide | large)
    alike = rest.sum() > max(1, len(scores) / 2) and scores[rest].max().max() <= 100
    odd = (large | (wide & (widths[rest].max() < _CLOSE))) & (turned and alike)
    for name in scores.index:
        if odd[name] or (describes_methods(name) and len(scores) > 1):
            yield Oddity(name, "a property of the methods, not like a data set", False)


def counts_and_ranks(scores: pd.DataFrame) -> Iterator[Oddity]:
    """Rows of them that match no statistic, as they were counted by other rules."""
    rows, methods = scores.shape
    if rows < 4 or methods < 2:
        return
    values = scores.to_numpy()
    least, most = values.min(axis=1), values.max(axis=1)
    counts = (values % 1 == 0).all(axis=1) & (least >= 0) & (most > np.maximum(least, 1))
    counts &= most <= rows * methods
    ranks = (least >= 1) & (most <= methods)
    ranks &= np.abs(values.mean(axis=1) - (methods + 1) / 2) < 0.03
    rest = values[~(counts | ranks)]
    if len(rest) < max(3, rows - 4):
        return
    for row in np.flatnonzero(counts | ranks):
        if np.nanmax(rest) <= 1 or np.nanmin(rest) > 2 * values[row].mean():
            what = f"a summary: {'ranks' if ranks[row] else 'counts'}"
            yield Oddity(scores.index[row], what, False)


def _logs(scores: pd.DataFrame) -> pd.DataFrame:
    sizes = np.abs(scores.to_numpy())
    least = sizes.min(where=sizes > 0, initial=1)
    return pd.DataFrame(np.log(np.maximum(sizes, least / 2)), scores.index, scores.columns)


def _is_method(name: str, column: pd.Series, centre: pd.Series) -> bool:
    return is_known_method(name) or _follows(column, centre)


def _follows(column: pd.Series, other: pd.Series) -> bool:
    """Whether their ratio varies much less than either does."""
    logs = _logs(pd.concat([column, other], axis=1, keys=["a", "b"])).dropna()
    return bool((logs.a - logs.b).std() < 0.7 * logs.std().min())
