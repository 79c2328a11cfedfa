"""Fuzzy k-NN: the neighbours vote with their degrees of membership in every class.

J. M. Keller, M. R. Gray and J. A. Givens, "A fuzzy K-nearest neighbor algorithm", IEEE Transactions
on Systems, Man, and Cybernetics SMC-15(4) (1985).

A training row's membership is 0.51 in its own class, and the other 0.49 is shared among the classes
of its own nearest neighbours. A new row's memberships are the weighted mean of its neighbours'.
They sum to 1, and serve as its probabilities.
"""

from dataclasses import dataclass
from typing import Annotated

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
from knnbench.neighbours.distance import Points
from knnbench.neighbours.search.nearest import Neighbours, k_nearest

REFERENCES = ["keller1985fuzzy"]
job_cost = costs.knn_search
_OWN_MEMBERSHIP = 0.51


@dataclass(frozen=True)
class FuzzyKnnClassifier(ExactModel):
    points: Points
    y: np.ndarray
    neighbour_classes: np.ndarray  # [training row, rank]; they determine its memberships
    n_classes: int
    k: int
    fuzzifier: float

    def predict(self, queries: np.ndarray) -> np.ndarray:
        found = self.nearest(queries, self.k)
        return winners(self._memberships(found), self.y[found.rows])

    def predict_proba(self, queries: np.ndarray) -> np.ndarray:
        return self._memberships(self.nearest(queries, self.k))

    def nearest(self, queries: np.ndarray, k: int) -> Neighbours:
        return k_nearest(self.points, k, queries)

    def _memberships(self, found: Neighbours) -> np.ndarray:
        weights = inverse_distance_weights(found.squared_distances, 2 / (self.fuzzifier - 1))
        own = vote_shares(self.y[found.rows], weights, self.n_classes)
        if not (ranks := self.neighbour_classes.shape[1]):
            return own
        around = sum(
            vote_shares(classes[found.rows], weights, self.n_classes)
            for classes in self.neighbour_classes.T
        )
        return _OWN_MEMBERSHIP * own + (1 - _OWN_MEMBERSHIP) * (around / ranks)


def classify(
    train: TrainingSet,
    rng: Generator,
    *,
    k: Count = 5,
    fuzzifier: Annotated[float, {"exclusiveMinimum": 1}] = 2.0,
    membership_k: Annotated[int, {"minimum": 0, "maximum": 10_000}] = 3,
) -> FuzzyKnnClassifier:
    """Find the memberships of the training rows.

    Parameters
    ----------
    fuzzifier
        The paper's m. A neighbour's weight is 1 / distance ** (2 / (m - 1)), so a higher value
        makes the weights more equal.
    membership_k
        The number of other training rows that decide a training row's memberships. At 0, each row
        belongs wholly to its own class.
    """
    neighbours = k_nearest(train.points, membership_k, return_distance=False).rows
    return FuzzyKnnClassifier(
        train.points, train.y, train.y[neighbours], train.n_classes, k, fuzzifier
    )
