"""The training set that a method for regression receives, and the models that it may return."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from knnbench.methods.predictor import ExactModel
from knnbench.neighbours.distance import Points
from knnbench.preprocessing.matrix import as_matrix


@dataclass(frozen=True)
class TrainingSet:
    """The training rows, as a method for regression receives them.

    Attributes
    ----------
    X : ndarray of shape (n_rows, n_columns)
        The rows, imputed and scaled. The columns need not be in the order of the data file.
    y : ndarray of shape (n_rows, n_targets)
        The targets of each row.
    points : Points
        The same rows with their metric, for the functions of `knnbench.toolkit`.
    file_rows : ndarray of shape (n_rows,)
        The position of each row in the data file. A study shuffles the training rows.
    sample_weight : ndarray of shape (n_rows,) or None
        The weights that an estimator was given. A method that honours them says so by setting
        `TAKES_SAMPLE_WEIGHT = True`.
    """

    points: Points
    y: np.ndarray
    file_rows: np.ndarray
    from_minimum: bool = True  # whether the columns of X start at 0
    sample_weight: np.ndarray | None = None

    @cached_property
    def X(self) -> np.ndarray:
        return as_matrix(self.points, self.points.values, self.from_minimum)

    def take(self, rows: np.ndarray) -> "TrainingSet":
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        return TrainingSet(
            self.points.take(rows), self.y[rows], self.file_rows[rows], self.from_minimum, weights
        )


@dataclass(frozen=True)
class CheckedRegressor(ExactModel):
    """Lets a user's or a library's regressor take coordinates, and validates its predictions."""

    model: Any
    train: TrainingSet

    def predict(self, queries: np.ndarray) -> np.ndarray:
        return predictions(self.model, self.train, queries)


def as_predictor(model: Any, train: TrainingSet) -> ExactModel:
    """Return what a method returned as the predictor of a `Model`."""
    is_built_in = type(model).__module__.startswith("knnbench.methods.")
    return (
        model if is_built_in and isinstance(model, ExactModel) else CheckedRegressor(model, train)
    )


def predictions(model: Any, train: TrainingSet, queries: np.ndarray) -> np.ndarray:
    """Return a model's validated predictions, of shape (n_queries, n_targets).

    The model is what a method returned: a function, or an object with `predict`.
    """
    predict = getattr(model, "predict", model)
    if not callable(predict):
        raise TypeError(
            "a method must return a function of X, or an object with `predict`, "
            f"not a {type(model).__name__}"
        )
    given = (
        queries
        if isinstance(model, ExactModel)
        else as_matrix(train.points, queries, train.from_minimum)
    )
    predicted, shape = np.asarray(predict(given), float), (len(queries), train.y.shape[1])
    if shape[1] == predicted.ndim == 1:
        predicted = predicted[:, np.newaxis]
    if predicted.shape != shape:
        raise ValueError(f"a method must predict in the shape {shape}, not {predicted.shape}")
    if not np.isfinite(predicted).all():
        raise ValueError("a method must predict finite numbers")
    return predicted
