"""What a summary row can hold, computed at once for many choices of the ordinary rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd


class Statistic(NamedTuple):
    """The arrays are [choice of rows, column]."""

    name: str
    rarity: float  # how much less often than a mean it is printed
    low: np.ndarray
    high: np.ndarray  # above `low` where scores that were rounded to a tie leave it open
    slack: np.ndarray | None  # if it was computed before the scores were rounded; None for counts
    truncated: bool = False  # and not rounded


def of_columns(values: np.ndarray, units: np.ndarray, bases: np.ndarray) -> Iterator[Statistic]:
    """`bases` marks the ordinary rows, as [choice, row]. The mean comes first."""
    weights = bases.astype(float)
    count = weights @ ~np.isnan(values)

    def mean_of(cells: np.ndarray) -> np.ndarray:
        return weights @ np.nan_to_num(cells, posinf=0, neginf=0) / count

    mean = mean_of(values)
    half = np.sqrt(mean_of(np.where(np.isnan(values), 0, units) ** 2)) / 2
    slack = half * np.minimum(1, 2 / np.sqrt(count))  # rounding errors mostly cancel
    yield Statistic("mean", 1, mean, mean, slack)
    yield Statistic("mean", 20, mean, mean, 0 * slack, truncated=True)
    yield Statistic("sum", 3, mean * count, mean * count, slack * count)

    chosen = np.where(bases[:, :, None], values, np.nan)
    ordered, last = np.sort(chosen, axis=1), np.maximum(count.astype(int) - 1, 0)
    lower, upper, largest = (
        np.take_along_axis(ordered, place[:, None], axis=1)[:, 0]
        for place in (last // 2, (last + 1) // 2, last)
    )
    median = (lower + upper) / 2
    yield Statistic("median", 3, median, median, half * (last % 2))
    yield Statistic("minimum", 10, ordered[:, 0], ordered[:, 0], 0 * half)
    yield Statistic("maximum", 10, largest, largest, 0 * half)

    geometric = np.where(ordered[:, 0] > 0, np.exp(mean_of(np.log(values))), np.nan)
    yield Statistic("geometric mean", 10, geometric, geometric, slack)
    squares = np.nansum((chosen - mean[:, None]) ** 2, axis=1)
    for name, divisor in [
        ("standard deviation", count - 1),
        ("standard deviation", count),
        ("standard error", count * (count - 1)),
    ]:
        deviation = np.sqrt(squares / divisor)
        yield Statistic(name, 10, deviation, deviation, slack)


def of_ranks(values: np.ndarray, bases: np.ndarray, columns: np.ndarray) -> Iterator[Statistic]:
    """For either direction. All columns are ranked, but only these are returned."""
    weights = (bases & ~np.isnan(values).all(axis=1)).astype(float)
    count = weights.sum(axis=1, keepdims=True)
    exact = np.zeros((len(bases), len(columns)))
    for signed in (values, -values):
        best, worst = _ranks(signed)
        low, high = (weights @ np.nan_to_num(ranks) for ranks in (best, worst))
        yield Statistic(
            "mean rank", 2, (low / count)[:, columns], (high / count)[:, columns], exact
        )
        yield Statistic("sum of ranks", 10, low[:, columns], high[:, columns], exact)
        alone, shared = (weights @ (ranks[:, columns] == 1) for ranks in (worst, best))
        yield Statistic("count of wins", 3, alone, shared, None)
        for means in (weights @ np.nan_to_num(signed), low + high):
            first, last = _ranks(means)
            yield Statistic("ranking", 10, first[:, columns], last[:, columns], exact)


def _ranks(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Within each row, with ties broken for and against each."""
    rows = pd.DataFrame(values)
    return rows.rank(axis=1, method="min").to_numpy(), rows.rank(axis=1, method="max").to_numpy()
