"""MRHC: split groups by k-means until the rows of each share a label, and keep the medians.

S. Ougiaroglou, P. Filippakis and G. Evangelidis, "Prototype generation for multi-label nearest
neighbours classification", International Conference on Hybrid Artificial Intelligence Systems
(2021).

The medians, and the rules for small groups, are those of the implementation by Valero-Mas et al.
A prototype has the labels that more than half of its group's rows have.
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.generation.common.partition import MAX_ROUNDS, mean_of, partition_cost
from knnbench.methods.multi_label_selection.common.groups import is_pure, median_of, medians_of
from knnbench.methods.selection.common.classes import rows_by_class
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.neighbours.distance import Points, euclidean
from knnbench.neighbours.pairs import squared_distances

REFERENCES = ["ougiaroglou2021multilabel", "valeromas2023multilabel"]
job_cost = partition_cost(passes=2)


def select(train: TrainingSet, rng: Generator) -> Prototypes:
    waiting, groups = [np.arange(len(train.y))], []
    while waiting:
        rows = waiting.pop()
        if is_pure(train.y[rows]):
            groups.append(rows)
        elif len(parts := _split(train, rows)) > 1:
            waiting += parts
        else:
            groups += np.split(rows, len(rows))
    return medians_of(train, groups)


def _split(train: TrainingSet, rows: np.ndarray) -> list[np.ndarray]:
    """Cluster a group by k-means, starting from the median of each label's rows.

    A group with fewer than two labels, or with no more rows than labels, is returned whole.
    """
    X, y = train.X[rows], train.y[rows]
    labels = np.flatnonzero(y.any(axis=0))
    varies = (X[0] != X).any(axis=0)  # in a small group of sparse rows, few columns do
    if not 2 <= len(labels) < len(rows) or not varies.any():
        return [rows]
    points = euclidean(X[:, varies])._replace(manhattan=train.manhattan)
    centres = np.array([median_of(points.values[y[:, label] == 1]) for label in labels])
    return [rows[part] for part in rows_by_class(_k_means(points, centres))]


def _k_means(points: Points, centres: np.ndarray) -> np.ndarray:
    """Move the centres until no row changes its cluster, and return each row's cluster."""
    distances = squared_distances(centres, points)
    nearest = clusters = np.full(len(points.values), -1)
    for _ in range(MAX_ROUNDS):
        before, nearest = nearest, distances.argmin(axis=0)
        if (nearest == before).all():
            break
        # Each empty cluster takes one of the rows that are farthest from their own centres.
        empty = np.flatnonzero(np.bincount(nearest, minlength=len(centres)) == 0)
        former, clusters = clusters, nearest.copy()
        clusters[np.argsort(-distances.min(axis=0), kind="stable")[: len(empty)]] = empty
        # Only a cluster that has gained or lost a row has a new centre.
        moved = clusters != former
        if len(changed := np.intersect1d(np.append(former[moved], clusters[moved]), clusters)):
            means = [mean_of(points.values[clusters == cluster]) for cluster in changed]
            distances[changed] = squared_distances(np.array(means), points)
    return nearest
