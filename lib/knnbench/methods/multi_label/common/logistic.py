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
    X = np.column_stack([np.ones(len(X)), X])
    penalties, start = np.full(X.shape[1], ridge), np.zeros(X.shape[1])
    penalties[0], start[0] = 0, np.log(y.mean() / (1 - y.mean()))
    return _minimise(X, y, 0.0, penalties, start)


def fit_correction(X: np.ndarray, y: np.ndarray, logits: np.ndarray, ridge: float) -> np.ndarray:
    """Return the weights with which `logits + X @ weights` has the lowest penalised log loss."""
    return _minimise(X, y, logits, np.full(X.shape[1], ridge), np.zeros(X.shape[1]))


def _minimise(
    X: np.ndarray,
    y: np.ndarray,
    offsets: np.ndarray | float,
    penalties: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    signs, ridge = 2.0 * y - 1, penalties.max()

    def loss_of(weights: np.ndarray) -> float:
        return np.logaddexp(0, -signs * (offsets + X @ weights)).sum() + penalties @ weights**2

    for _ in range(_MAX_STEPS):
        margins, loss = signs * (offsets + X @ weights), loss_of(weights)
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
