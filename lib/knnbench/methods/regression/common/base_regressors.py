"""The single-target regressors from which `sst`, `erc` and `rlc` are built."""

from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.preprocessing import MinMaxScaler

from knnbench.methods.regression import ibkmtrcv
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.methods.regression.common.knn import KnnModel
from knnbench.methods.seeding import seeded
from knnbench.neighbours.distance import Points, euclidean
from knnbench.preprocessing.matrix import MatrixLayout

Base = Literal["knn", "ridge", "bagging"]
Folds = Annotated[int, {"minimum": 2}]


class Knn(RegressorMixin, BaseEstimator):
    """k-NN for one target. It replaces scikit-learn's, which breaks ties differently by CPU.

    The first columns of X are the coordinates of points with the given `caps` and `weights`. Any
    further columns are estimates of targets.
    """

    def __init__(self, k: int, caps: np.ndarray, weights: np.ndarray, manhattan: bool) -> None:
        self.k, self.caps, self.weights, self.manhattan = k, caps, weights, manhattan

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        # X is not copied, so that the models of a chain or a stage share their training rows.
        self.X_, self.y_ = X, y
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return as_arrays(self).predict(X)


class FittedKnn(NamedTuple):
    k: int
    points: Points  # the same in all models of a method
    estimates: np.ndarray  # the further columns
    y: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        values, caps, weights, manhattan = self.points
        points = euclidean(np.hstack([values, self.estimates]))._replace(manhattan=manhattan)
        points.caps[: len(caps)], points.weights[: len(caps)] = caps, weights
        train = TrainingSet(points, self.y[:, np.newaxis], np.arange(len(self.y)))
        return KnnModel(train, self.k, weighted=False).predict(euclidean(X).values)[:, 0]


class FittedLinear(NamedTuple):
    slopes: np.ndarray
    intercept: float

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X @ self.slopes + self.intercept


def as_arrays(fitted: Any) -> Any:
    """Return a fitted base regressor in a form that a model file can hold, if it has one."""
    if isinstance(fitted, Knn):
        values, estimates = np.hsplit(fitted.X_, [len(fitted.caps)])
        points = Points(values, fitted.caps, fitted.weights, fitted.manhattan)
        return FittedKnn(fitted.k, points, estimates, fitted.y_)
    return FittedLinear(fitted.coef_, fitted.intercept_) if isinstance(fitted, RidgeCV) else fitted


def fit_each(base: Any, X: np.ndarray, targets: np.ndarray) -> list[Any]:
    return [as_arrays(clone(base).fit(X, target)) for target in targets.T]


def predict_each(regressors: list[Any], X: np.ndarray) -> np.ndarray:
    return np.column_stack([regressor.predict(X) for regressor in regressors])


class TargetScale(NamedTuple):
    """Brings each target to the range from 0 to 1, where an estimate weighs as much as an input."""

    factors: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, targets: np.ndarray) -> Self:
        scaler = MinMaxScaler().fit(targets)
        return cls(scaler.scale_, scaler.min_)

    def apply(self, targets: np.ndarray) -> np.ndarray:
        return targets * self.factors + self.offsets

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return (scaled - self.offsets) / self.factors


def layout_for(base: Base, train: TrainingSet) -> MatrixLayout | None:
    """Return the layout of a base regressor's X. k-NN has none: it needs exact coordinates."""
    return None if base == "knn" else MatrixLayout.of(train.points)


def inputs_for(layout: MatrixLayout | None, coordinates: np.ndarray) -> np.ndarray:
    return layout.to_matrix(coordinates) if layout else coordinates


def base_regressor(base: Base, train: TrainingSet, rng: Generator) -> Any:
    if base == "knn":
        points = train.points
        return Knn(ibkmtrcv.fit(train, rng).k, points.caps, points.weights, points.manhattan)
    if base == "ridge":
        return RidgeCV(np.logspace(-3, 3, 7))
    return seeded(BaggingRegressor(n_estimators=100), rng)


def inner_folds(folds: int, rows: int, rng: Generator) -> KFold:
    return KFold(min(folds, rows), shuffle=True, random_state=int(rng.integers(2**31)))
