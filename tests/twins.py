"""Slow and obvious versions of the fast kernels, and the awkward data to compare them on."""

from unittest import mock

import numpy as np

from knnbench.neighbours.distance import Points, euclidean
from knnbench.neighbours.subset_index import neighbour_lists
from knnbench.neighbours.subset_index.index import build_index

KINDS = [
    "continuous", "grid", "duplicates", "one class", "near ties", "identical", "mixed", "manhattan",
]  # fmt: skip
# Kinds whose distances the index's keys cannot tell apart, or which lie beyond the keys' range.
ROUNDED_KINDS = ["single ties", "outliers", "huge", "tiny"]
# Every way of answering: with and without ranks, from lists that are long, short and too short.
INDEX_OPTIONS = [
    {},
    {"list_length": 5},
    {"list_length": 12},
    {"budget_mb": 0},
    {"budget_mb": 0, "list_length": 12},
    {"budget_mb": 0, "list_length": 1},
]


def awkward_data(rng, kind, rows, columns=None):
    shape = (rows, columns or int(rng.integers(1, 7)))
    labels = rng.integers(1 if kind == "one class" else 3, size=rows)
    grid = rng.integers(3, size=shape).astype(float)
    if kind == "mixed":  # nominal columns, and several groups
        caps = np.where(rng.random(shape[1]) < 0.5, 1.0, np.inf)
        weights = np.where(rng.random(shape[1]) < 0.5, rng.random(shape[1]), 0.0)
        weights[-1] = 1 / 9
        return Points(grid, caps, weights), labels
    if kind == "manhattan":
        return euclidean(grid * rng.choice([1, 0.3], shape[1]))._replace(manhattan=True), labels
    if kind in ROUNDED_KINDS:
        values = grid + rng.integers(4, size=shape) * 2.0**-25
        if kind == "outliers":
            values = rng.normal(size=shape) * 10.0 ** rng.choice([-9, 0, 0, 0, 9], (rows, 1))
        return euclidean(values * {"huge": 1e140, "tiny": 1e-158}.get(kind, 1)), labels
    values = {
        "grid": grid,
        "duplicates": rng.normal(size=shape)[rng.integers(rows // 3 + 1, size=rows)],
        "near ties": grid + rng.integers(4, size=shape) * 2.0**-46,
        "identical": np.ones(shape),
    }.get(kind, rng.normal(size=shape))
    return euclidean(values), labels


def all_indexes(points, labels):
    with mock.patch.object(neighbour_lists, "_DEPTH", 0):  # ranks are shared beyond the lists
        return [build_index(points, labels, **options) for options in INDEX_OPTIONS]


def distance_matrix(points, queries=None):
    queries = points.values if queries is None else queries
    total = group = np.zeros((len(queries), len(points.values)))
    for column, (cap, weight) in enumerate(zip(points.caps, points.weights, strict=True)):
        difference = queries[:, [column]] - points.values[:, column]
        group = group + np.minimum(abs(difference) if points.manhattan else difference**2, cap)
        if weight:
            total, group = total + weight * group, np.zeros_like(group)
    return total**2 if points.manhattan else total


def nearest(distances, subset, row):
    others = np.flatnonzero(subset & (np.arange(len(subset)) != row))
    return others[distances[row, others].argmin()] if len(others) else None  # the first of equals


def is_right(distances, labels, subset, row):
    neighbour = nearest(distances, subset, row)
    return neighbour is not None and labels[neighbour] == labels[row]


def correct(distances, labels, subset):
    return sum(int(is_right(distances, labels, subset, row)) for row in range(len(labels)))


def meme(distances, labels, subset, rng, threshold_at, spent, budget):
    """Fig. 3 with everything recomputed at every try. Returns the subset and the rows charged."""
    subset, prototypes = subset.copy(), np.flatnonzero(subset).tolist()
    untried = len(prototypes)
    while untried and len(prototypes) > 1 and spent < budget:
        drawn = int(rng.random() * untried)
        tried, without = prototypes[drawn], subset.copy()
        without[tried] = False
        cost = sum(nearest(distances, subset, row) == tried for row in range(len(labels)))
        if spent + cost > budget:
            break
        gain = correct(distances, labels, without) - correct(distances, labels, subset)
        if gain >= threshold_at(spent):
            subset, prototypes[drawn] = without, prototypes[-1]
            prototypes.pop()
            untried = len(prototypes)
        else:
            untried -= 1
            prototypes[drawn], prototypes[untried] = prototypes[untried], tried
        spent += cost
    return subset, spent


def knn_predict(distances, targets, k, weighted):
    """One query's prediction from its squared distances."""
    rows = np.argsort(distances, kind="stable")[:k]
    near = np.sqrt(distances[rows])
    weights = np.ones(len(rows)) if not weighted else near == 0 if near[0] == 0 else 1 / near
    return np.average(targets[rows], axis=0, weights=weights)
