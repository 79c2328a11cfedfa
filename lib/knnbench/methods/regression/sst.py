"""Stacked single-target: a second model for each target also sees estimates of all targets.

E. Spyromitros-Xioufis, G. Tsoumakas, W. Groves and I. Vlahavas, "Multi-target regression via input
space expansion: treating targets as inputs", Machine Learning 104 (2016).

This is their variant "cv": the second stage learns from out-of-fold estimates.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import cross_val_predict
from sklearn.multioutput import MultiOutputRegressor
from sklearn.preprocessing import MinMaxScaler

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


class Stack(ExactModel):
    def __init__(self, train: TrainingSet, base: Any, folds: Any) -> None:
        self.inputs = partial(inputs_for, base, train.points)
        self.scale = MinMaxScaler().fit(train.y)  # so that an estimate weighs as much as an input
        X, targets = self.inputs(train.points.values), self.scale.transform(train.y)
        self.first = MultiOutputRegressor(base).fit(X, targets)
        estimates = cross_val_predict(MultiOutputRegressor(base), X, targets, cv=folds)
        self.second = MultiOutputRegressor(base).fit(np.hstack([X, estimates]), targets)

    def predict(self, queries: np.ndarray) -> np.ndarray:
        X = self.inputs(queries)
        expanded = np.hstack([X, self.first.predict(X)])
        return self.scale.inverse_transform(self.second.predict(expanded))


def fit(train: TrainingSet, rng: Generator, *, base: Base = "knn", folds: Folds = 10) -> Any:
    if len(train.y) < 2:  # no row can be held out
        return mean.fit(train, rng)
    return Stack(train, base_regressor(base, train, rng), inner_folds(folds, len(train.y), rng))
