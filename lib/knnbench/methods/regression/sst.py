"""Stacked single-target: a second model for each target also sees estimates of all targets.

E. Spyromitros-Xioufis, G. Tsoumakas, W. Groves and I. Vlahavas, "Multi-target regression via input
space expansion: treating targets as inputs", Machine Learning 104 (2016).

This is their variant "cv": the second stage learns from out-of-fold estimates.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import cross_val_predict
from sklearn.multioutput import MultiOutputRegressor

from knnbench.methods.predictor import ExactModel
from knnbench.methods.regression import mean
from knnbench.methods.regression.common import costs
from knnbench.methods.regression.common.base_regressors import (
    Base,
    Folds,
    TargetScale,
    base_regressor,
    fit_each,
    inner_folds,
    inputs_for,
    layout_for,
    predict_each,
)
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.preprocessing.matrix import MatrixLayout

REFERENCES = ["spyromitros2016expansion"]
job_cost = costs.models_by_target


@dataclass(frozen=True)
class Stack(ExactModel):
    layout: MatrixLayout | None
    scale: TargetScale
    first: list[Any]  # each stage has a regressor for each target
    second: list[Any]

    def predict(self, queries: np.ndarray) -> np.ndarray:
        X = inputs_for(self.layout, queries)
        expanded = np.hstack([X, predict_each(self.first, X)])
        return self.scale.undo(predict_each(self.second, expanded))


def fit(train: TrainingSet, rng: Generator, *, base: Base = "knn", folds: Folds = 10) -> Any:
    if len(train.y) < 2:  # no row can be held out
        return mean.fit(train, rng)
    regressor, held_out = base_regressor(base, train, rng), inner_folds(folds, len(train.y), rng)
    layout, scale = layout_for(base, train), TargetScale.of(train.y)
    X, y = inputs_for(layout, train.points.values), scale.apply(train.y)
    estimates = cross_val_predict(MultiOutputRegressor(regressor), X, y, cv=held_out)
    second = fit_each(regressor, np.hstack([X, estimates]), y)
    return Stack(layout, scale, fit_each(regressor, X, y), second)
