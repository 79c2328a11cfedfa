"""Measures of predicted numbers. Each gives a value for every target; a fold's is their mean."""

from typing import NamedTuple

import numpy as np

from knnbench.measures.measure import Measure, by_column
from knnbench.measures.relative_error import baseline_error, rrmse, squared_error


class Regressed(NamedTuple):
    """One fold, as [row, target]."""

    truth: np.ndarray
    predicted: np.ndarray
    training: np.ndarray  # the targets of the training rows


def relative_rmse(fold: Regressed) -> np.ndarray:
    error = squared_error(fold.predicted, fold.truth)
    return rrmse(error, baseline_error(fold.training, fold.truth))


def mae(fold: Regressed) -> np.ndarray:
    return np.abs(fold.predicted - fold.truth).mean(axis=0)


def rmse(fold: Regressed) -> np.ndarray:
    return np.sqrt(squared_error(fold.predicted, fold.truth) / len(fold.truth))


def r2(fold: Regressed) -> np.ndarray:
    return 1 - relative_rmse(fold._replace(training=fold.truth)) ** 2


_IN_UNITS = "is in the targets' own units, so the largest of them dominates the mean."
MEASURES = by_column(
    Measure("arrmse", "aRRMSE", "aRRMSE", 4, lower_is_better=True, rope=0.01, of=relative_rmse),
    Measure("mae", "MAE", "MAE", 4, lower_is_better=True, of=mae, note=f"MAE {_IN_UNITS}"),
    Measure("rmse", "RMSE", "RMSE", 4, lower_is_better=True, of=rmse, note=f"RMSE {_IN_UNITS}"),
    Measure(
        "r2", "R²", "R²", 4, rope=0.01, of=r2,
        note="R² is undefined where a target is constant in a fold's test rows.",
    ),
)  # fmt: skip
