"""The leave-one-out error of a kernel-weighted mean, and its gradient in the columns' weights.

The distance D between two rows is the weighted sum of their columns' capped differences, which are
squared unless the metric is Manhattan. A neighbour's weight is (1 + D / p) ** -p. This tends to a
Gaussian as p grows, but has a heavier tail: under a Gaussian, a row that is far from all others
would be predicted by its nearest neighbour alone.
"""

import numpy as np

from knnbench.neighbours.compiled import kernel
from knnbench.neighbours.distance import Points

# An error beyond this counts linearly (the Huber loss), so that no single row dominates.
LARGE_ERROR = 2.0


@kernel
def soft_error(
    points: Points,
    weights: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray,
    neighbours: np.ndarray,
    power: int,
) -> tuple[float, np.ndarray]:
    """Return the error of `rows`, each predicted from its `neighbours`, and the error's gradient.

    `weights` replace the weights of `points`.
    """
    k, columns = neighbours.shape[1], len(weights)
    total, gradient = 0.0, np.zeros(columns)
    steps, spans, shares, pulls = np.empty((k, columns)), np.empty(k), np.empty(k), np.empty(k)
    for place, row in enumerate(rows):
        near, own = neighbours[place], points.values[row]
        for rank in range(k):
            other, step = points.values[near[rank]], steps[rank]
            for column in range(columns):
                difference = abs(own[column] - other[column])
                size = difference if points.manhattan else difference * difference
                step[column] = min(size, points.caps[column])
            spans[rank] = 1 + _weighted_sum(step, weights) / power

        mass = 0.0
        for rank in range(k):
            shares[rank], pulls[rank] = (spans[0] / spans[rank]) ** power, 0.0
            mass += shares[rank]
        for target in range(targets.shape[1]):
            predicted = 0.0
            for rank in range(k):
                predicted += shares[rank] * targets[near[rank], target]
            predicted /= mass
            error = predicted - targets[row, target]
            slope = min(max(error, -LARGE_ERROR), LARGE_ERROR)
            total += slope * (2 * error - slope)
            for rank in range(k):
                pulls[rank] += 2 * slope * (predicted - targets[near[rank], target])
        for rank in range(k):
            pull, step = pulls[rank] * shares[rank] / (mass * spans[rank]), steps[rank]
            for column in range(columns):
                gradient[column] += pull * step[column]
    return total, gradient


@kernel
def _weighted_sum(values: np.ndarray, weights: np.ndarray) -> float:
    """Use four partial sums, so that no addition waits for the one before."""
    a = b = c = d = 0.0
    whole = len(values) // 4 * 4
    for start in range(0, whole, 4):
        a += values[start] * weights[start]
        b += values[start + 1] * weights[start + 1]
        c += values[start + 2] * weights[start + 2]
        d += values[start + 3] * weights[start + 3]
    for rest in range(whole, len(values)):
        a += values[rest] * weights[rest]
    return (a + b) + (c + d)
