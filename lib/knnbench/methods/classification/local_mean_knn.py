"""Local-mean k-NN: a row gets the class whose k nearest rows have the nearest mean.

Y. Mitani and Y. Hamamoto, "A local mean-based nonparametric classifier", Pattern Recognition
Letters 27(10) (2006).

A class with fewer than k rows uses all of them. The rule gives scores, but no probabilities.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from knnbench.methods.classification.common import costs
from knnbench.methods.classification.common.margins import margins
from knnbench.methods.parameters import Count
from knnbench.methods.predictor import ExactModel
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.distance import Points
from knnbench.neighbours.search.nearest import Neighbours, k_nearest
from knnbench.preprocessing.matrix import MatrixLayout

REFERENCES = ["mitani2006local"]
job_cost = costs.knn_search


@dataclass(frozen=True)
class LocalMeanClassifier(ExactModel):
    points: Points
    y: np.ndarray
    layout: MatrixLayout  # a mean may lie between the levels of a nominal input, so it needs X
    n_classes: int
    k: int

    def predict(self, queries: np.ndarray) -> np.ndarray:
        """Of classes with equally near means, the one whose nearest row is the earlier one wins."""
        distances, nearest_rows = self._to_local_means(queries)
        nearest_rows[distances > distances.min(axis=1, keepdims=True)] = len(self.y)
        return nearest_rows.argmin(axis=1)

    def decision_function(self, queries: np.ndarray) -> np.ndarray:
        return margins(self._to_local_means(queries)[0])

    def nearest(self, queries: np.ndarray, k: int) -> Neighbours:
        return k_nearest(self.points, k, queries)

    def _to_local_means(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the distance to each class's local mean, and its nearest row: [query, class]."""
        distances = np.full((len(queries), self.n_classes), np.inf)
        nearest_rows = np.zeros(distances.shape, int)
        X_queries = self.layout.to_matrix(queries)
        for label in np.unique(self.y):
            members = np.flatnonzero(self.y == label)
            points = self.points.take(members)
            rows = k_nearest(points, self.k, queries, return_distance=False).rows
            X, offsets = self.layout.to_matrix(points.values), np.zeros(X_queries.shape)
            for of_rank in rows.T:
                offsets += X[of_rank] - X_queries
            norm = 1 if self.points.manhattan else 2
            distances[:, label] = np.linalg.norm(offsets / rows.shape[1], norm, axis=1)
            nearest_rows[:, label] = members[rows[:, 0]]
        return distances, nearest_rows


def classify(train: TrainingSet, rng: Generator, *, k: Count = 5) -> LocalMeanClassifier:
    """Keep the training rows.

    Parameters
    ----------
    k
        The number of nearest rows of each class that its local mean is taken over.
    """
    return LocalMeanClassifier(train.points, train.y, train.layout, train.n_classes, k)
