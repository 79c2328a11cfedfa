"""k-NN: a vote of the k nearest training rows, with equal weights or by inverse distance.

T. M. Cover and P. E. Hart, "Nearest neighbor pattern classification", IEEE Transactions on
Information Theory 13(1) (1967).

The probability of a class is its share of the votes. Of classes with equal shares, that of the
nearest voter wins.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from knnbench.methods.classification.common import costs
from knnbench.methods.classification.common.votes import (
    inverse_distance_weights,
    vote_shares,
    winners,
)
from knnbench.methods.parameters import Count
from knnbench.methods.predictor import ExactModel
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.methods.weights import ClassWeight, row_weights
from knnbench.neighbours.distance import Points
from knnbench.neighbours.majority import majority
from knnbench.neighbours.search.nearest import Neighbours, k_nearest

REFERENCES = ["cover1967nearest"]
TAKES_SAMPLE_WEIGHT = True
job_cost = costs.knn_search


@dataclass(frozen=True)
class KnnClassifier(ExactModel):
    points: Points
    y: np.ndarray
    n_classes: int
    k: int = 1
    by_distance: bool = False
    row_weights: np.ndarray | None = None  # None if they are all equal

    def predict(self, queries: np.ndarray) -> np.ndarray:
        voters, weights = self._votes(queries)
        if not self.by_distance and self.row_weights is None:
            return majority(voters)
        return winners(vote_shares(voters, weights, self.n_classes), voters)

    def predict_proba(self, queries: np.ndarray) -> np.ndarray:
        return vote_shares(*self._votes(queries), self.n_classes)

    def nearest(self, queries: np.ndarray, k: int) -> Neighbours:
        return k_nearest(self.points, k, queries)

    def _votes(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, squared = k_nearest(self.points, self.k, queries, return_distance=self.by_distance)
        weights = inverse_distance_weights(squared) if self.by_distance else np.ones(rows.shape)
        if self.row_weights is not None:
            weights = weights * self.row_weights[rows]
        return self.y[rows], weights


def classify(
    train: TrainingSet,
    rng: Generator,
    *,
    k: Count = 5,
    weights: Literal["uniform", "distance"] = "uniform",
    class_weight: ClassWeight = "uniform",
) -> KnnClassifier:
    """Keep the training rows, to vote on new ones.

    Parameters
    ----------
    weights
        "uniform" gives each neighbour one vote. "distance" weights its vote by 1 / distance, and
        if some neighbours are at distance 0, only those vote.
    """
    own = row_weights(train, class_weight)
    unequal = own if np.ptp(own) else None
    return KnnClassifier(train.points, train.y, train.n_classes, k, weights == "distance", unequal)
