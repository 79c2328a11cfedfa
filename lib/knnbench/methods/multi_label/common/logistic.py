"""Logistic regression by Newton's method, which also converges if the classes are separable."""

import numpy as np

_MAX_STEPS, _MAX_HALVINGS = 200, 40
_TOLERANCE = 1e-10  # of the loss, as the gain that a further step promises


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def fit_logistic(X: np.ndarray, y: np.ndarray, ridge: float) -> np.ndarray:
    """Minimise the summed log loss plus `ridge` times the squared weights.

    `y` must have both a 0 and a 1. The result is the intercept, which is not penalised, followed by
    a weight for each column.
    """
    X, signs = np.column_stack([np.ones(len(X)), X]), 2.0 * y - 1
    penalties, weights = np.full(X.shape[1], ridge), np.zeros(X.shape[1])
    penalties[0], weights[0] = 0, np.log(y.mean() / (1 - y.mean()))

    def loss_of(weights: np.ndarray) -> float:
        return np.logaddexp(0, -signs * (X @ weights)).sum() + penalties @ weights**2

    for _ in range(_MAX_STEPS):
        margins, loss = signs * (X @ weights), loss_of(weights)
        errors = sigmoid(-margins)
        gradient = 2 * penalties * weights - X.T @ (signs * errors)
        weighted = X * np.sqrt(errors * sigmoid(margins))[:, np.newaxis]
        step = np.linalg.solve(weighted.T @ weighted + 2 * ridge * np.eye(len(weights)), gradient)
        trials = (weights - step / 2**halvings for halvings in range(_MAX_HALVINGS))
        better = next((trial for trial in trials if loss_of(trial) <= loss), None)
        if better is None:
            break
        weights = better
        if gradient @ step <= _TOLERANCE * loss:
            break
    return weights
