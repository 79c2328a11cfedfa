"""The likelihood of a soft nearest-prototype rule, and its gradient.

A prototype's score for a row is minus their distance, squared unless it is the Manhattan distance.
A class's score is a soft maximum of its prototypes' scores, which becomes the plain maximum as the
*hardness* grows. The classes' probabilities are the softmax of their scores.

Arrays are float32 and have a column for each row, so that the inner loops run over the rows and
can be vectorised without reordering a sum. Prototypes are sorted by class, and `starts` holds the
position of each class's first prototype, followed by the number of prototypes.
"""

import numpy as np

from knnbench.neighbours.compiled import kernel_for_threads

# Lower exponents are raised to this one, since the CPU is slow on numbers that nearly underflow.
LOWEST_EXPONENT = np.float32(-30)


def scores_of(rows: np.ndarray, prototypes: np.ndarray, manhattan: bool) -> np.ndarray:
    """Return the scores as [prototype, row], up to a constant for each row."""
    if manhattan:
        return _manhattan_scores(rows, prototypes)
    scores = (2 * prototypes) @ rows
    scores -= np.einsum("ij,ij->i", prototypes, prototypes)[:, np.newaxis]
    return scores


def chain_rule(
    slopes: np.ndarray, rows: np.ndarray, prototypes: np.ndarray, manhattan: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Turn the gradient in the scores into those in the rows and in the prototypes.

    Each row's slopes must add up to 0, as they do if a constant in its scores changes nothing.
    """
    if manhattan:
        return _manhattan_gradients(slopes, rows, prototypes)
    pulls = slopes @ rows.T - slopes.sum(axis=1, keepdims=True) * prototypes
    return (2 * prototypes.T) @ slopes, 2 * pulls


def likelihood_slopes(
    scores: np.ndarray, starts: np.ndarray, targets: np.ndarray, hardness: float
) -> np.ndarray:
    """Return the gradient of the cross-entropy in the scores, which are overwritten.

    `targets` is [class, row]: the wanted probabilities, times the row's weight.
    """
    best = _subtract_class_maxima(scores, starts, np.float32(hardness))
    shares = np.exp(scores, out=scores)
    totals = _class_totals(shares, starts)
    best += np.log(totals) / np.float32(hardness)
    odds = np.exp(np.maximum(best - best.max(axis=0), LOWEST_EXPONENT))
    errors = odds * (targets.sum(axis=0) / odds.sum(axis=0)) - targets
    _scale_by_class(shares, starts, errors / totals)
    return shares


@kernel_for_threads
def _subtract_class_maxima(
    scores: np.ndarray, starts: np.ndarray, hardness: np.float32
) -> np.ndarray:
    """Turn the scores into the exponents of each class's soft maximum, and return the maxima."""
    maxima = np.full((len(starts) - 1, scores.shape[1]), -np.inf, np.float32)
    for label in range(len(maxima)):
        best = maxima[label]
        for prototype in range(starts[label], starts[label + 1]):
            line = scores[prototype]
            for row in range(len(line)):
                best[row] = max(best[row], line[row])
        for prototype in range(starts[label], starts[label + 1]):
            line = scores[prototype]
            for row in range(len(line)):
                line[row] = max(hardness * (line[row] - best[row]), LOWEST_EXPONENT)
    return maxima


@kernel_for_threads
def _class_totals(shares: np.ndarray, starts: np.ndarray) -> np.ndarray:
    totals = np.zeros((len(starts) - 1, shares.shape[1]), np.float32)
    for label in range(len(totals)):
        total = totals[label]
        for prototype in range(starts[label], starts[label + 1]):
            line = shares[prototype]
            for row in range(len(line)):
                total[row] += line[row]
    return totals


@kernel_for_threads
def _scale_by_class(shares: np.ndarray, starts: np.ndarray, factors: np.ndarray) -> None:
    for label in range(len(factors)):
        factor = factors[label]
        for prototype in range(starts[label], starts[label + 1]):
            line = shares[prototype]
            for row in range(len(line)):
                line[row] *= factor[row]


@kernel_for_threads
def _manhattan_scores(rows: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    scores = np.zeros((len(prototypes), rows.shape[1]), np.float32)
    for prototype in range(len(prototypes)):
        line = scores[prototype]
        for axis in range(len(rows)):
            values, place = rows[axis], prototypes[prototype, axis]
            for row in range(len(line)):
                line[row] -= abs(values[row] - place)
    return scores


@kernel_for_threads
def _manhattan_gradients(
    slopes: np.ndarray, rows: np.ndarray, prototypes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    points = np.ascontiguousarray(rows.T)
    in_rows, in_prototypes = np.zeros_like(points), np.zeros_like(prototypes)
    for prototype in range(len(prototypes)):
        place, pull = prototypes[prototype], in_prototypes[prototype]
        for row in range(len(points)):
            slope, point, push = slopes[prototype, row], points[row], in_rows[row]
            if abs(slope) > 1e-9:
                for axis in range(len(place)):
                    step = slope if point[axis] > place[axis] else -slope
                    pull[axis] += step
                    push[axis] -= step
    return in_rows.T, in_prototypes
