"""Random linear target combinations: a model for each of many mixtures of the targets.

G. Tsoumakas, E. Spyromitros-Xioufis, A. Vrekou and I. Vlahavas, "Multi-target regression via random
linear target combinations", ECML PKDD (2014).

A mean of neighbours is linear, so with the same k for all mixtures the method would equal plain
k-NN. Each mixture therefore chooses its own k.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator

from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.parameters import Count
from knnbench.methods.predictor import ExactModel
from knnbench.methods.regression import knn_per_target, mean
from knnbench.methods.regression.common import costs
from knnbench.methods.regression.common.base_regressors import (
    Base,
    base_regressor,
    fit_each,
    predict_each,
)
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.preprocessing.matrix import MatrixLayout

REFERENCES = ["tsoumakas2014rlc"]


def job_cost(size: ProblemSize, params: Params) -> Cost:
    size = size._replace(outputs=max(params["mixtures"], size.outputs))
    if params["base"] == "knn":
        return costs.knn_search(size, params)
    return costs.models_by_target(size, {"base": params["base"], "chains": 1, "folds": 0})


@dataclass(frozen=True)
class Mixtures(ExactModel):
    low: np.ndarray  # each target's minimum and range
    span: np.ndarray
    unmix: np.ndarray
    # Either k-NN for all mixtures, or a regressor for each, with the layout of their X.
    regressors: Any
    layout: MatrixLayout | None

    def predict(self, queries: np.ndarray) -> np.ndarray:
        if self.layout:
            mixtures = predict_each(self.regressors, self.layout.to_matrix(queries))
        else:
            mixtures = self.regressors.predict(queries)
        return self.low + self.span * (mixtures @ self.unmix.T)


def fit(
    train: TrainingSet,
    rng: Generator,
    *,
    base: Base = "knn",
    mixtures: Annotated[int, {"minimum": 1, "maximum": 10_000}] = 100,
    mixed: Count = 2,
) -> Any:
    """Fit a model to each random mixture of the targets.

    Parameters
    ----------
    mixtures
        The number of mixtures. At least as many as there are targets are used.
    mixed
        The number of targets in each mixture.
    """
    rows, targets = train.y.shape
    if rows < 2:  # no row can be held out
        return mean.fit(train, rng)
    # The targets cannot be recovered from fewer mixtures than there are targets.
    coefficients = draw_coefficients(rng, max(mixtures, targets), targets, mixed)
    low, span = train.y.min(axis=0), np.ptp(train.y, axis=0)
    y = (train.y - low) / np.where(span > 0, span, 1) @ coefficients.T
    unmix = np.linalg.pinv(coefficients)
    if base == "knn":
        return Mixtures(low, span, unmix, knn_per_target.fit(replace(train, y=y), rng), None)
    regressors = fit_each(base_regressor(base, train, rng), train.X, y)
    return Mixtures(low, span, unmix, regressors, MatrixLayout.of(train.points, train.from_minimum))


def draw_coefficients(rng: Generator, mixtures: int, targets: int, mixed: int) -> np.ndarray:
    """Draw the coefficients of the mixtures, with the shape (mixtures, targets).

    Each mixture combines `mixed` targets, chosen among those that have been used least so far.
    """
    coefficients, uses = np.zeros((mixtures, targets)), np.zeros(targets)
    for mixture in coefficients:
        chosen = np.lexsort((rng.random(targets), uses))[:mixed]
        mixture[chosen] = 1 - rng.random(len(chosen))
        uses[chosen] += 1
    return coefficients
