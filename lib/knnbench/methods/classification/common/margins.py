"""Graded scores for classifiers that choose the nearest class, and so have no votes to count."""

from dataclasses import dataclass

import numpy as np

from knnbench.methods.predictor import ExactModel
from knnbench.neighbours.distance import Points
from knnbench.neighbours.search.nearest import k_nearest


def margins(distances: np.ndarray) -> np.ndarray:
    """Score each class from -1 to 1, by how much nearer it is than the nearest other class.

    Both arrays are [row, class]. A class without any rows has an infinite distance.
    """
    ordered = np.sort(np.column_stack([distances, np.full(len(distances), np.inf)]), axis=1)
    own, other = distances, np.where(distances == ordered[:, :1], ordered[:, 1:2], ordered[:, :1])
    scores, total = np.where(own == other, 0.0, np.where(own < other, 1.0, -1.0)), own + other
    is_defined = np.isfinite(total) & (total > 0)
    scores[is_defined] = (other[is_defined] - own[is_defined]) / total[is_defined]
    return scores


@dataclass(frozen=True)
class NearestRowClassifier(ExactModel):
    """1-NN among the rows that a method kept or made."""

    points: Points
    y: np.ndarray
    n_classes: int

    def predict(self, queries: np.ndarray) -> np.ndarray:
        return self.y[k_nearest(self.points, 1, queries, return_distance=False).rows[:, 0]]

    def decision_function(self, queries: np.ndarray) -> np.ndarray:
        squared = np.full((len(queries), self.n_classes), np.inf)
        for label in np.unique(self.y):
            members = self.points.take(np.flatnonzero(self.y == label))
            squared[:, label] = k_nearest(members, 1, queries).squared_distances[:, 0]
        return margins(np.sqrt(squared))
