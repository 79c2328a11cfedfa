"""aRRMSE: the error relative to predicting the training mean, averaged over the targets."""

import numpy as np


def squared_error(predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """The sum of squared errors of each target."""
    return ((predicted - actual) ** 2).sum(axis=0)


def baseline_error(training: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """The squared error of each target when the training mean is predicted."""
    # The mean of many 0.1s is not quite 0.1, and that noise must not pass for a denominator.
    origin = training[0]
    deviations = (actual - origin) - (training - origin).mean(axis=0)
    noise = 4 * np.finfo(float).eps * np.abs(training).max(axis=0)
    return (np.where(np.abs(deviations) <= noise, 0.0, deviations) ** 2).sum(axis=0)


def rrmse(error: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """The relative error of each target: NaN, for undefined, where the baseline makes no error."""
    return np.sqrt(error / np.where(baseline > 0, baseline, np.nan))
