"""Ensemble of regressor chains: each target's model also sees estimates of those before it.

E. Spyromitros-Xioufis, G. Tsoumakas, W. Groves and I. Vlahavas, "Multi-target regression via input
space expansion: treating targets as inputs", Machine Learning 104 (2016).

This is their variant "cv": each link learns from out-of-fold estimates.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.multioutput import RegressorChain

from knnbench.methods.parameters import Count
from knnbench.methods.predictor import ExactModel
from knnbench.methods.regression import mean
from knnbench.methods.regression.common import costs
from knnbench.methods.regression.common.base_regressors import (
    Base,
    Folds,
    TargetScale,
    as_arrays,
    base_regressor,
    inner_folds,
    inputs_for,
    layout_for,
)
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.preprocessing.matrix import MatrixLayout

REFERENCES = ["spyromitros2016expansion"]
job_cost = costs.models_by_target


@dataclass(frozen=True)
class Ensemble(ExactModel):
    layout: MatrixLayout | None
    scale: TargetScale
    orders: list[list[int]]
    chains: list[list[Any]]  # [chain][link] the regressor of the target at that place in the order

    def predict(self, queries: np.ndarray) -> np.ndarray:
        X, by_chain = inputs_for(self.layout, queries), []
        for order, links in zip(self.orders, self.chains, strict=True):
            expanded = X
            for link in links:
                expanded = np.column_stack([expanded, link.predict(expanded)])
            by_chain.append(expanded[:, X.shape[1] + np.argsort(order)])
        return self.scale.undo(np.mean(by_chain, axis=0))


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
    layout, scale = layout_for(base, train), TargetScale.of(train.y)
    X, y = inputs_for(layout, train.points.values), scale.apply(train.y)
    orders = distinct_orders(rng, targets, chains)
    fitted = (RegressorChain(regressor, order=order, cv=held_out).fit(X, y) for order in orders)
    links = [list(map(as_arrays, chain.estimators_)) for chain in fitted]
    return Ensemble(layout, scale, orders, links)


def distinct_orders(rng: Generator, targets: int, count: int) -> list[list[int]]:
    """Draw `count` different orders of the targets, or all orders if there are fewer."""
    orders: dict[tuple[int, ...], None] = {}
    while len(orders) < min(count, math.factorial(targets)):
        orders[tuple(rng.permutation(targets).tolist())] = None
    return list(map(list, orders))
