"""Random linear target combinations: a model for each of many mixtures of the targets.

G. Tsoumakas, E. Spyromitros-Xioufis, A. Vrekou and I. Vlahavas, "Multi-target regression via random
linear target combinations", ECML PKDD (2014).

A mean of neighbours is linear, so with the same k for all mixtures the method would equal plain
k-NN. Each mixture therefore chooses its own k.
"""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from sklearn.multioutput import MultiOutputRegressor

from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.parameters import Count
from knnbench.methods.predictor import ExactModel
from knnbench.methods.regression import knn_per_target, mean
from knnbench.methods.regression.common import costs
from knnbench.methods.regression.common.base_regressors import Base, base_regressor
from knnbench.methods.regression.common.interface import TrainingSet, predictions

REFERENCES = ["tsoumakas2014rlc"]


def job_cost(size: ProblemSize, params: Params) -> Cost:
    size = size._replace(outputs=max(params["mixtures"], size.outputs))
    if params["base"] == "knn":
        return costs.knn_search(size, params)
    return costs.models_by_target(size, {"base": params["base"], "chains": 1, "folds": 0})


class Mixtures(ExactModel):
    def __init__(
        self, train: TrainingSet, rng: Generator, coefficients: np.ndarray, base: Base
    ) -> None:
        self.low, self.span = train.y.min(axis=0), np.ptp(train.y, axis=0)
        scaled = (train.y - self.low) / np.where(self.span > 0, self.span, 1)
        self.mixed, self.unmix = (
            replace(train, y=scaled @ coefficients.T),
            np.linalg.pinv(coefficients),
        )
        if base == "knn":
            self.model = knn_per_target.fit(self.mixed, rng)
        else:
            each = MultiOutputRegressor(base_regressor(base, train, rng))
            self.model = each.fit(train.X, self.mixed.y)

    def predict(self, queries: np.ndarray) -> np.ndarray:
        mixtures = predictions(self.model, self.mixed, queries)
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
    return Mixtures(
        train, rng, draw_coefficients(rng, max(mixtures, targets), targets, mixed), base
    )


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
