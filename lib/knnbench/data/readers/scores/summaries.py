"""Rows that are a statistic of the others, known by their values.

In a small or coarsely rounded table, an ordinary row can equal a mean by chance. So each match
has odds: how often an ordinary row, in that place, would fit as well.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from knnbench.data.readers.scores.statistics import Statistic, of_columns, of_ranks

_MOST_COLUMNS = 24  # more add time, and no certainty
_NEIGHBOURS = 12
_PERFECT = [0, 1, 100]
_UNEXPLAINED = 30.0  # the odds against a row that the others' statistics leave out


class Match(NamedTuple):
    what: str | None  # such as "mean"; None if the row is only left out of another's statistic
    odds: float


class Search:
    """`units` is the worth of each cell's last digit. `priors` multiply each row's odds."""

    def __init__(
        self, values: np.ndarray, units: np.ndarray, priors: np.ndarray, ranks: bool
    ) -> None:
        self.whole, self.priors, self.ranks = values, priors, ranks
        count = values.shape[1]
        self.columns = np.linspace(0, count - 1, min(count, _MOST_COLUMNS)).round().astype(int)
        self.values = values[:, self.columns]
        self.units = _as_printed(values, units)[:, self.columns]
        self._spreads: dict[int, tuple[np.ndarray, float]] = {}
        self.scores: dict[frozenset[int], tuple[float, dict[int, str | None]]] = {
            frozenset(): (1.0, {})
        }

    def matches(self) -> dict[int, Match]:
        """Summaries hide each other, so sets of rows are tried, each against all the rest."""
        rows = range(len(self.values))
        self._score(self._first_sets())
        best: frozenset[int] = frozenset()
        while (better := min(self.scores, key=lambda each: self.scores[each][0])) != best:
            best = better
            self._score(best ^ {row} for row in (rows if len(rows) <= 300 else best))
            self._score(self._likely_sets(best))
        odds, names = self.scores[best]
        matches = {}
        for row in sorted(best):
            # A median can be a copy of a row, and then either is as good as the other.
            copies = {row, *np.flatnonzero((self.values == self.values[row]).all(axis=1)).tolist()}
            rival = min(score for each, (score, _) in self.scores.items() if not copies & each)
            matches[row] = Match(names[row], odds / rival)
        return matches

    def subtotals(self) -> dict[int, Match]:
        """Rows that are each the mean of those since the last one."""
        found, start, count = {}, 0, len(self.values)
        for row in range(2, count if count <= 300 else 0):
            if row - start < 2:
                continue
            base = np.isin(np.arange(count), range(start, row))[None]
            mean = next(of_columns(self.values, self.units, base))
            chance = self._chances(mean, np.array([0]), np.array([row]))[0]
            if (odds := chance * count * self.priors[row]) < 0.5:
                found[row], start = Match("mean", odds), row + 1
        joint = float(np.prod([match.odds for match in found.values()]))
        return dict.fromkeys(found, Match("mean", joint)) if len(found) > 1 else {}

    def _first_sets(self) -> Iterator[frozenset[int]]:
        count = len(self.values)
        named = frozenset(np.flatnonzero(self.priors < 1).tolist())
        for head in range(4):
            for tail in range(9):
                yield frozenset([*range(min(head, count)), *range(max(0, count - tail), count)])
        for row in range(count if count <= 300 else 0):
            for length in range(1, 6 if count <= 60 else 2):
                yield frozenset(range(row, min(row + length, count)))
        yield from self._likely_sets(named)

    def _likely_sets(self, named: frozenset[int]) -> Iterator[frozenset[int]]:
        likely = self._likely(named)
        for size in range(5):
            for rows in combinations(likely, size):
                yield named | frozenset(rows)

    def _likely(self, named: frozenset[int]) -> list[int]:
        """The extreme rows, and those that are nearest to a statistic of the rest."""
        rows = [row for row in range(len(self.values)) if row not in named]
        filled = np.nan_to_num(self.values)
        order = sorted(rows, key=lambda row: filled[row].sum())
        if len(order) < 4:
            return order
        trims = [(0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (1, 2)]
        bases = np.array(
            [np.isin(range(len(filled)), order[low : len(order) - top]) for low, top in trims]
        )
        nearness = np.full(len(rows), np.inf)
        for statistic in self._statistics(bases):
            if statistic.rarity < 10 or statistic.name == "standard deviation":
                middle = (statistic.low + statistic.high)[:, None] / 2
                gaps = np.nansum(np.abs(middle - filled[rows]), axis=2)
                # Against the third nearest, so that statistics of any size can be compared.
                gaps /= np.sort(gaps, axis=1)[:, 2:3] + 1e-300
                nearness = np.fmin(nearness, gaps.min(axis=0))
        nearest = [rows[place] for place in np.argsort(nearness)[:9]]
        return list(dict.fromkeys([order[-1], order[0], *nearest]))[:9]

    def _statistics(self, bases: np.ndarray) -> Iterator[Statistic]:
        yield from of_columns(self.values, self.units, bases)
        if self.ranks:
            yield from of_ranks(self.whole, bases, self.columns)

    def _score(self, sets: Iterable[frozenset[int]]) -> None:
        count = len(self.values)
        new = [each for each in dict.fromkeys(sets) if each not in self.scores]
        new = [each for each in new if count - len(each) >= 2]
        step = max(1, 1_000_000 // self.whole.size)
        for start in range(0, len(new), step):
            self._score_together(new[start : start + step])

    def _score_together(self, sets: Sequence[frozenset[int]]) -> None:
        bases = np.ones((len(sets), len(self.values)), bool)
        for base, rows in zip(bases, sets, strict=True):
            base[list(rows)] = False
        which, rows_out = np.nonzero(~bases)
        odds, names = np.full(len(which), _UNEXPLAINED), np.full(len(which), None, object)
        for statistic in self._statistics(bases):
            chances = self._chances(statistic, which, rows_out) * statistic.rarity
            better = chances < odds
            odds[better], names[better] = chances[better], statistic.name
        priors = self.priors[rows_out]
        odds *= priors * np.where(priors < 1, 1, _places(bases)[which, rows_out])
        for place, rows in enumerate(sets):
            own = slice(*np.searchsorted(which, [place, place + 1]))
            explained = dict(zip(rows_out[own].tolist(), names[own], strict=True))
            kinds = list(filter(None, names[own]))
            twice = _UNEXPLAINED ** min(len(kinds) - len(set(kinds)), 9)  # who prints two means?
            self.scores[rows] = max(float(odds[own].prod()) * twice, 1e-300), explained

    def _chances(self, statistic: Statistic, which: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """That an ordinary row fits the statistic as well as each of these; infinite if not."""
        values, units = self.values[rows], self.units[rows]
        values = values + statistic.truncated * np.sign(values) * units / 2
        low, high = statistic.low[which], statistic.high[which]
        error = np.maximum(np.maximum(low - values, values - high), 0)
        allowed = 1e-9 if statistic.slack is None else units / 2 * 1.001 + statistic.slack[which]
        filled = ~np.isnan(values)
        fits = ((error <= allowed) | ~filled).all(axis=1) & (filled.sum(axis=1) > 0)
        chances = np.full(len(rows), np.inf)
        if fits.any():
            # How many printed values would have fitted as well, in a typical column.
            worst = np.nanmax(error[fits] / units[fits], axis=1)
            width = np.maximum(1, 2 * worst) + np.nanmean(((high - low) / units)[fits], axis=1)
            spreads, share = zip(*map(self._spread, rows[fits].tolist()), strict=True)
            each = np.minimum(1, width[:, None] / np.maximum(2.5 * np.array(spreads), 1))
            chances[fits] = each.prod(axis=1) * share
        return chances

    def _spread(self, row: int) -> tuple[np.ndarray, float]:
        """How far its neighbours lie, in printed digits along their own axes; and their share.

        An easy data set lifts all its scores at once, so columns are no independent evidence.
        """
        if row not in self._spreads:
            others = np.delete(np.arange(len(self.values)), row)
            gaps = np.nan_to_num(self.values[others] - self.values[row])
            distances = np.linalg.norm(gaps, axis=1)
            near = np.argsort(distances)[:_NEIGHBOURS]
            units = np.fmin(self.units[row], np.nanmedian(self.units[others[near]], axis=0))
            typical = max(float(np.median(distances[near])), 1e-300)
            # A row that stands far from all the rest is rare in itself.
            apart = np.linalg.norm(gaps[near].std(axis=0)) + np.nanmax(units, initial=0)
            share = len(near) / len(others) / np.clip(distances.min() / apart, 1, 10)
            # One huge row must not make the rest look far apart, and perfect scores are common.
            gaps = gaps[near] / np.maximum(1, distances[near] / (2 * typical))[:, None] / units
            perfect = np.isin(self.values[row], _PERFECT)
            telling = ~perfect & ~np.isnan(self.values[row])
            self._spreads[row] = (
                _axes(np.nan_to_num(gaps[:, telling])),
                share if telling.any() else 1,
            )
        return self._spreads[row]


def _axes(gaps: np.ndarray) -> np.ndarray:
    """Few rows span few axes; along the others, the nearest row's scatter stands in."""
    axes, (rows, columns) = np.zeros(_MOST_COLUMNS), gaps.shape
    if columns:
        axes[: min(rows, columns)] = np.linalg.svd(gaps, compute_uv=False) / np.sqrt(rows)
        scatter = np.median(np.abs(gaps[0] - np.median(gaps[0])))
        axes[rows - 1 : columns] = np.maximum(axes[rows - 1 : columns], scatter)
    return np.sqrt(np.maximum(axes**2 - 0.5, 0))  # rounding alone parts rows by nearly a digit


def _places(bases: np.ndarray) -> np.ndarray:
    """Among how many places a row that is left out could as well have stood."""
    at_foot = np.cumsum(bases[:, ::-1], axis=1)[:, ::-1] == 0
    at_head = np.cumsum(bases, axis=1) == 0
    follows = np.pad(~bases[:, :-1], ((0, 0), (1, 0)))
    return np.select([at_foot, at_head | follows], [1, 2], bases.shape[1])


def _as_printed(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Programs drop final zeros, so a row's longest number says how finely it is rounded."""
    whole = ((values % 1 == 0) | np.isnan(values)).all(axis=1, keepdims=True)
    units = np.where(whole, np.maximum(units, 1), units)  # and they write 85 as 85.0
    perfect = (np.isin(values, _PERFECT) | np.isnan(values)).all(axis=1, keepdims=True)
    units = np.where(perfect, np.nanmin(units), units)  # a row of 1s is no mean of 0.8, rounded
    size = 10 ** np.floor(np.log10(np.where(values == 0, np.nan, np.abs(values))))
    finest = np.fmin.reduce(np.where(np.isnan(values), np.nan, units), axis=1, keepdims=True)
    digits = np.fmax.reduce(size / units, axis=1, keepdims=True)
    single_precision = 4e-7 * np.abs(values)
    return np.fmax(np.minimum(units, np.fmax(finest, size / digits)), single_precision)
