"""The training mean of each target: the baseline whose aRRMSE is 1."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from knnbench.methods.predictor import ExactModel
from knnbench.methods.regression.common.interface import TrainingSet


@dataclass(frozen=True)
class Mean(ExactModel):
    means: np.ndarray

    def predict(self, queries: np.ndarray) -> np.ndarray:
        return np.tile(self.means, (len(queries), 1))


def fit(train: TrainingSet, rng: Generator) -> Mean:
    return Mean(train.y.mean(axis=0))
