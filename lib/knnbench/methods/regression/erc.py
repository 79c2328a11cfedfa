"""Ensemble of regressor chains: each target's model also sees estimates of those before it.

E. Spyromitros-Xioufis, G. Tsoumakas, W. Groves and I. Vlahavas, "Multi-target regression via input
space expansion: treating targets as inputs", Machine Learning 104 (2016).

This is their variant "cv": each link learns from out-of-fold estimates.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.multioutput import RegressorChain
from sklearn.preprocessing import MinMaxScaler

from knnbench.methods.parameters import Count
from knnbench.methods.predictor import ExactModel
from knnbench.methods.regression import mean
from knnbench.methods.regression.common import costs
from knnbench.methods.regression.common.base_regressors import (
    Base,
    Folds,
    base_regressor,
    inner_folds,
    inputs_for,
)
from knnbench.methods.regression.common.interface import TrainingSet

REFERENCES = ["spyromitros2016expansion"]
job_cost = costs.models_by_target


class Ensemble(ExactModel):
    def __init__(self, train: TrainingSet, base: Any, orders: list[list[int]], folds: Any) -> None:
        self.inputs = partial(inputs_for, base, train.points)
        self.scale = MinMaxScaler().fit(train.y)  # so that an estimate weighs as much as an input
        X, targets = self.inputs(train.points.values), self.scale.transform(train.y)
        self.chains = [RegressorChain(base, order=one, cv=folds).fit(X, targets) for one in orders]

    def predict(self, queries: np.ndarray) -> np.ndarray:
        X = self.inputs(queries)
        scaled = np.mean([chain.predict(X) for chain in self.chains], axis=0)
        return self.scale.inverse_transform(scaled)


def fit(
    train: TrainingSet, rng: Generator, *, base: Base = "knn", chains: Count = 10, folds: Folds = 10
) -> Any:
    """Fit an ensemble of regressor chains.

    Parameters
    ----------
    chains
        The number of chains, each with a different random order of the targets.
    """
    rows, targets = train.y.shape
    if rows < 2:  # no row can be held out
        return mean.fit(train, rng)
    regressor, held_out = base_regressor(base, train, rng), inner_folds(folds, rows, rng)
    return Ensemble(train, regressor, distinct_orders(rng, targets, chains), held_out)


def distinct_orders(rng: Generator, targets: int, count: int) -> list[list[int]]:
    """Draw `count` different orders of the targets, or all orders if there are fewer."""
    orders: dict[tuple[int, ...], None] = {}
    while len(orders) < min(count, math.factorial(targets)):
        orders[tuple(rng.permutation(targets).tolist())] = None
    return list(map(list, orders))
