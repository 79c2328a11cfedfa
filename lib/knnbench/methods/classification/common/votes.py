"""Weighted votes among neighbours. All arrays of neighbours are [query, rank], nearest first."""

import numpy as np


def inverse_distance_weights(squared_distances: np.ndarray, power: float = 1.0) -> np.ndarray:
    """Return weights that are proportional to `1 / distance**power`.

    They are relative to the nearest neighbour's, so they cannot overflow. If that neighbour is at
    distance 0, the neighbours at distance 0 share all the weight.
    """
    ratios, nearest = np.ones(squared_distances.shape), squared_distances[:, :1]
    np.divide(nearest, squared_distances, out=ratios, where=squared_distances > 0)
    return ratios ** (power / 2)


def vote_shares(voters: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    """Return each class's share of the voters' weight, as [query, class]."""
    cells = np.arange(len(voters))[:, np.newaxis] * n_classes + voters
    totals = np.bincount(cells.ravel(), weights.ravel(), len(voters) * n_classes)
    totals = totals.reshape(len(voters), n_classes)
    return totals / totals.sum(axis=1, keepdims=True)


def winners(shares: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """Return the class with the largest share. Of equal ones, that of the nearest voter wins."""
    queries = np.arange(len(voters))
    is_best = np.take_along_axis(shares, voters, axis=1) == shares.max(axis=1, keepdims=True)
    nearest_best = voters[queries, is_best.argmax(axis=1)]
    return np.where(is_best.any(axis=1), nearest_best, shares.argmax(axis=1))
