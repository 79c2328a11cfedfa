"""k-NN with a k of its own for each target, chosen by leave-one-out on the training rows.

The single-target baseline of E. Spyromitros-Xioufis, G. Tsoumakas, W. Groves and I. Vlahavas,
"Multi-target regression via input space expansion", Machine Learning 104 (2016), over k-NN.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Count
from knnbench.methods.predictor import ExactModel
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.methods.regression.common.knn import best_k, errors_by_k, predictions_by_k
from knnbench.neighbours.search.nearest import Neighbours, k_nearest

REFERENCES = ["spyromitros2016expansion"]


@dataclass
class PerTarget(ExactModel):
    train: TrainingSet
    k_by_target: np.ndarray
    weighted: bool

    def predict(self, queries: np.ndarray) -> np.ndarray:
        neighbours = k_nearest(self.train.points, int(self.k_by_target.max()), queries)
        predicted = np.empty((len(queries), len(self.k_by_target)))
        for k, by_k in enumerate(predictions_by_k(neighbours, self.train.y, self.weighted), 1):
            predicted[:, self.k_by_target == k] = by_k[:, self.k_by_target == k]
        return predicted

    def nearest(self, queries: np.ndarray, k: int) -> Neighbours:
        return k_nearest(self.train.points, k, queries)


def fit(
    train: TrainingSet, rng: Generator, *, max_k: Count = 30, weighted: bool = False
) -> PerTarget:
    """Choose a k for each target.

    Parameters
    ----------
    weighted
        Whether neighbours are weighted by 1 / distance. Otherwise they count equally.
    """
    errors = errors_by_k(k_nearest(train.points, max_k), train, train, weighted)
    return PerTarget(
        train, np.array([best_k(each[np.isfinite(each)]) for each in errors.T]), weighted
    )
