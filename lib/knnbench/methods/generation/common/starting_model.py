"""The projections and prototypes from which `lvq-metric` and `gmlvq` start."""

import numpy as np
from numpy.random import Generator

from knnbench.methods.generation.common.soft_nearest import scores_of

MOST_ROWS = 20_000  # principal axes and k-means use a sample of larger sets
POWER_ITERATIONS, SPARE_AXES = 3, 8
KMEANS_ROUNDS = 4
_BLOCK = 1024


def deviations(X: np.ndarray) -> np.ndarray:
    """Return each column's standard deviation, even if its squares would overflow or vanish.

    A constant column gets infinity, so that dividing by it leaves the column out.
    """
    span = np.ptp(X, axis=0)
    deviation = ((X - X[0]) / np.where(span > 0, span, 1)).std(axis=0) * span
    return np.where(deviation > 1e-290, deviation, np.inf)


def principal_axes(rows: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """Approximate the first principal axes of centred rows, as [column, axis].

    If all axes are wanted, the columns themselves are returned, which span the same space.
    """
    columns = rows.shape[1]
    if count >= columns:
        return np.eye(columns, dtype=rows.dtype)
    axes = rng.standard_normal((columns, count + SPARE_AXES)).astype(rows.dtype)
    for _ in range(POWER_ITERATIONS):
        axes = np.linalg.qr(rows.T @ (rows @ axes))[0]
    projected = rows @ axes
    return axes @ np.linalg.eigh(projected.T @ projected)[1][:, : -count - 1 : -1]


def nearest_prototypes(
    rows: np.ndarray, prototypes: np.ndarray, manhattan: bool = False
) -> np.ndarray:
    """Return each row's nearest prototype, as judged in single precision."""
    prototypes = np.ascontiguousarray(prototypes, np.float32)
    blocks = (rows[start : start + _BLOCK].T for start in range(0, len(rows), _BLOCK))
    return np.concatenate(
        [
            scores_of(np.ascontiguousarray(block, np.float32), prototypes, manhattan).argmax(axis=0)
            for block in blocks
        ]
    )


def rough_centres(
    rows: np.ndarray, labels: np.ndarray, counts: np.ndarray, rng: Generator
) -> np.ndarray:
    """Run a few rounds of k-means in each class, and return its `counts` centres in class order."""
    found = []
    for label in np.flatnonzero(counts):
        own = rows[rng.permutation(np.flatnonzero(labels == label))[:MOST_ROWS]]
        centres = own[np.arange(counts[label]) % len(own)]
        for _ in range(KMEANS_ROUNDS):
            nearest = nearest_prototypes(own, centres)
            order = np.argsort(nearest, kind="stable")
            used, starts, sizes = np.unique(nearest[order], return_index=True, return_counts=True)
            centres[used] = np.add.reduceat(own[order], starts) / sizes[:, np.newaxis]
        found.append(centres)
    return np.vstack(found)
