"""Learning a weight for each column by gradient descent on a soft leave-one-out error."""

import numpy as np
from numpy.random import Generator

from knnbench.methods.metric_learning.soft_error import soft_error
from knnbench.neighbours.distance import Points
from knnbench.neighbours.search.nearest import k_nearest

TOTAL_WEIGHT = 8.0  # the sum of the initial weights
# A round finds the neighbours of a batch of rows, and takes a few steps with them.
BATCH, NEIGHBOURS, STEPS = 192, 15, 3
RATE, MOMENTUM, SECOND_MOMENTUM, LONGEST_STEP = 0.25, 0.6, 0.9, 3.0
# Plain Adam moves all weights equally fast, even those of useless inputs. To slow those down, this
# share of each second moment is replaced by the mean over all columns.
SHARED_MOMENT = 0.3
# The explained variance that is credited to all columns together, so that none gets a weight of 0.
UNCORRELATED = 0.3
NEGLIGIBLE = 0.01  # the share of the weight that `weighted` may drop


def even_weights(columns: int) -> np.ndarray:
    return np.full(columns, TOTAL_WEIGHT / columns)


def weight_by_correlation(weights: np.ndarray, points: Points, targets: np.ndarray) -> np.ndarray:
    """Shift weight toward the columns that correlate with the standardised targets.

    This gives the descent a start. Among hundreds of useless inputs, the nearest rows are random
    and give no useful gradient. The total weight stays the same.
    """
    rows, centred = len(targets), points.values - points.values.mean(axis=0)
    spread = np.maximum(centred.std(axis=0), 1e-12)[:, np.newaxis]
    explained, degrees = (
        ((centred.T @ targets / rows / spread) ** 2).mean(axis=1),
        np.ones(len(weights)),
    )
    for column in np.flatnonzero(
        np.isfinite(points.caps)
    ):  # a nominal input predicts by level means
        _, levels, counts = np.unique(centred[:, column], return_inverse=True, return_counts=True)
        sums = np.array([np.bincount(levels, target) for target in targets.T])
        # Sorting makes the rounding independent of the levels' codes.
        squares = np.sort(sums**2 / counts).sum(axis=1)
        explained[column], degrees[column] = squares.mean() / rows, len(counts) - 1
    beyond_chance = np.maximum(explained - 2 * degrees / rows, 0)
    shifted = weights * (beyond_chance + UNCORRELATED / len(weights))
    return shifted * weights.sum() / shifted.sum()


def keep_heaviest(weights: np.ndarray, count: int) -> np.ndarray:
    """Keep only the `count` largest weights, and scale them up to the same total."""
    kept = weights.copy()
    kept[np.argsort(-weights, kind="stable")[count:]] = 0
    return kept * weights.sum() / kept.sum()


def weighted(points: Points, weights: np.ndarray, negligible: float = NEGLIGIBLE) -> Points:
    """Scale the columns so that their ordinary distance is the weighted one.

    The lightest columns are dropped, up to the share `negligible` of the total weight.
    """
    order = np.argsort(weights, kind="stable")
    kept = np.sort(order[weights[order].cumsum() > negligible * weights.sum()])
    stretch = weights[kept] if points.manhattan else np.sqrt(weights[kept])
    values = np.take(points.values, kept, axis=1) * stretch
    one_group = (kept == kept[-1]).astype(float)
    return Points(values, points.caps[kept] * weights[kept], one_group, points.manhattan)


class Adam:
    """The running moments of Adam (Kingma and Ba, 2015), which give each step's direction."""

    def __init__(self, shared_moment: float = SHARED_MOMENT) -> None:
        self._shared, self._steps = shared_moment, 0
        self._first = self._second = np.zeros(1)

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        self._steps += 1
        self._first = first = self._first + (1 - MOMENTUM) * (gradient - self._first)
        self._second = second = self._second + (1 - SECOND_MOMENTUM) * (gradient**2 - self._second)
        moment = second + self._shared * (second.mean() - second)
        deviation = np.sqrt(moment / (1 - SECOND_MOMENTUM**self._steps))
        move = first / (1 - MOMENTUM**self._steps) / (deviation + 1e-9)
        return np.clip(move, -LONGEST_STEP, LONGEST_STEP)


def learn_weights(
    points: Points, targets: np.ndarray, start: np.ndarray, power: int, rounds: int, rng: Generator
) -> np.ndarray:
    """Run Adam on the logarithms of the weights. Taking few steps prevents overfitting."""
    weights, adam = start, Adam()
    for _ in range(rounds):
        rows = rng.permutation(len(targets))[:BATCH]
        neighbours = k_nearest(weighted(points, weights), NEIGHBOURS, rows=rows).rows
        for _ in range(STEPS):
            gradient = weights * soft_error(points, weights, targets, rows, neighbours, power)[1]
            weights = weights * np.exp(-RATE * adam.direction(gradient))
    return weights
