"""Measures of predicted numbers, one value per target. A fold's score is their mean."""

from typing import NamedTuple

import numpy as np

from knnbench.measures.measure import Measure, by_column
from knnbench.measures.relative_error import baseline_error, rrmse, squared_error


class NumericPredictions(NamedTuple):
    """The targets and predictions of one fold, each indexed by [row, target]."""

    y_true: np.ndarray
    y_pred: np.ndarray
    y_train: np.ndarray


def relative_rmse(fold: NumericPredictions) -> np.ndarray:
    error = squared_error(fold.y_pred, fold.y_true)
    return rrmse(error, baseline_error(fold.y_train, fold.y_true))


def mae(fold: NumericPredictions) -> np.ndarray:
    return np.abs(fold.y_pred - fold.y_true).mean(axis=0)


def rmse(fold: NumericPredictions) -> np.ndarray:
    return np.sqrt(squared_error(fold.y_pred, fold.y_true) / len(fold.y_true))


def r2(fold: NumericPredictions) -> np.ndarray:
    return 1 - relative_rmse(fold._replace(y_train=fold.y_true)) ** 2


_UNITS = "is in each target's own units, so the target with the largest scale dominates the mean."
MEASURES = by_column(
    Measure(
        "arrmse", "aRRMSE", "aRRMSE", 4, lower_is_better=True, rope=0.01, score_func=relative_rmse
    ),
    Measure("mae", "MAE", "MAE", 4, lower_is_better=True, score_func=mae, note=f"MAE {_UNITS}"),
    Measure(
        "rmse", "RMSE", "RMSE", 4, lower_is_better=True, score_func=rmse, note=f"RMSE {_UNITS}"
    ),
    Measure(
        "r2", "R²", "R²", 4, rope=0.01, score_func=r2, is_fraction=True,
        note="R² is undefined where a target is constant in a fold's test rows.",
    ),
)  # fmt: skip
