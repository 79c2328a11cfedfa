"""Replacing the few training values that lie far from all others, such as typing errors.

Under a squared loss, one such target decides everything that is learned. Its size cannot tell it
from the real tail of a skewed target, but its row's neighbours can: those of a real extreme have
extreme targets too.
"""

import numpy as np

from knnbench.methods.metric_learning.input_weights import (
    even_weights,
    weight_by_correlation,
    weighted,
)
from knnbench.methods.metric_learning.kriging import local_fits
from knnbench.neighbours.distance import Points
from knnbench.neighbours.search.nearest import k_nearest

# How far a value must lie beyond the range of the less extreme ones, in widths of that range, from
# the most extreme value inward. More than three far values are more likely to be a real group.
NARROW_MARGIN, WIDE_MARGIN = 0.25, 10.0
MARGINS = [NARROW_MARGIN] * 3 + [WIDE_MARGIN] * 7
COMPARED_NEIGHBOURS, FITTED_NEIGHBOURS = 8, 32
NOISE = np.full((2, 1), 0.1)  # of the local fit that replaces an outlier


def replace_far_inputs(points: Points) -> Points:
    """Put the median in place of up to three values at each end of a numeric input.

    Skewed inputs are common and neighbours cannot vouch for them, so the margin is the wide one.
    """
    values, ordered = points.values, np.sort(points.values, axis=0)
    tail = min(3, len(values) // 6)
    low, high = ordered[tail], ordered[-1 - tail]
    margin = np.where(np.isinf(points.caps) & (low < high), WIDE_MARGIN * (high - low), np.inf)
    is_far = (values < low - margin) | (values > high + margin)
    return points._replace(values=np.where(is_far, ordered[len(values) // 2], values))


def replace_outliers(points: Points, targets: np.ndarray) -> np.ndarray:
    """Return a copy of `targets` in which each outlier is replaced by a fit to its neighbours.

    `points` must be standardised. Each target is treated separately.
    """
    cleaned = targets.copy()
    for number, values in enumerate(targets.T):
        cleaned[:, number] = _replace_in_target(points, values)
    return cleaned


def _replace_in_target(points: Points, values: np.ndarray) -> np.ndarray:
    """Test the most extreme values from the inside out, so that no outlier can hide another."""
    count = min(len(MARGINS), max(3, len(values) // 30), len(values) // 4)
    suspects = np.argsort(-np.abs(values - np.median(values)), kind="stable")[:count]
    cleaned, trusted = values.copy(), np.ones(len(values), dtype=bool)
    trusted[suspects] = False
    for row, margin in reversed(list(zip(suspects, MARGINS, strict=False))):
        low, high = values[trusted].min(), values[trusted].max()
        if low < high and _distance_beyond(values[row], values[trusted]) > margin * (high - low):
            relevant = _relevant_inputs(points, (values.clip(low, high) - low) / (high - low))
            (near,) = k_nearest(relevant, FITTED_NEIGHBOURS + count, rows=np.array([row])).rows
            near = near[trusted[near]][:FITTED_NEIGHBOURS]
            if _is_unexplained(values, row, values[near[:COMPARED_NEIGHBOURS]]):
                query, column = relevant.values[[row]], cleaned[:, np.newaxis]
                fits = local_fits(relevant, column, query, near[np.newaxis], NOISE)
                cleaned[row] = fits[0, 0, 0, 0].clip(low, high)
                continue
        trusted[row] = True
    return cleaned


def _distance_beyond(value: float, others: np.ndarray) -> float:
    return max(value - others.max(), others.min() - value)


def _relevant_inputs(points: Points, values: np.ndarray) -> Points:
    """Weight the inputs by their correlation with a target, twice over to sharpen the contrast."""
    standardised = ((values - values.mean()) / values.std())[:, np.newaxis]
    weights = weight_by_correlation(even_weights(len(points.caps)), points, standardised)
    return weighted(points, weight_by_correlation(weights, points, standardised))


def _is_unexplained(values: np.ndarray, row: int, nearby: np.ndarray) -> bool:
    """Whether a value lies too far beyond its neighbours' range.

    Among ordinary neighbours, one width of that range is too far. Up to 50 are allowed as the
    neighbours' mean moves into the same tail, where a random error would seldom fall.
    """
    side = np.sign(values[row] - nearby.mean())
    tail_share = max(np.mean(side * values >= side * nearby.mean()), 0.01)
    return bool(_distance_beyond(values[row], nearby) > np.ptp(nearby) / (2 * tail_share))
