"""Stacking: finding the weights with which to average several predictions of one target.

L. Breiman, "Stacked regressions", Machine Learning 24 (1996).
"""

import numpy as np
from scipy.optimize import nnls

# The penalty for departing from the prior weights, in units of one row's squared error.
DEPARTURE_PENALTY = 2.0
# The penalty on every candidate except the mean. The others were learned from these rows, so their
# errors on them are too low.
OPTIMISM_PENALTY = 10.0


def blend(
    errors: np.ndarray,
    prior: np.ndarray,
    departure: float = DEPARTURE_PENALTY,
    optimism: float = OPTIMISM_PENALTY,
) -> np.ndarray:
    """Return a weight for each column of `errors`. The weights are not negative, and sum to 1.

    They minimise the squared error of the average, with a penalty for departing from `prior`.
    Unless `optimism` is 0, the last column must hold the errors of predicting the target's mean.
    """
    typical = np.sqrt(np.mean((errors @ prior) ** 2))
    if typical < 1e-12:
        return prior
    count = len(prior)
    # A candidate with no prior weight, such as the mean, has a small penalty, so that it can take
    # over when all the others fail.
    stiffness = np.sqrt(departure * np.where(prior > 0, count, 0.5))[:, np.newaxis]
    departures = stiffness * (np.eye(count) - prior[:, np.newaxis])
    learned = np.sqrt(optimism) * (np.arange(count) < count - 1)
    # Only the last equation has a right-hand side. If the solution misses its sum of 1, only its
    # scale is wrong, and dividing by the sum corrects that.
    system = np.vstack([errors / typical, departures, learned]) / np.sqrt(len(errors))
    shares = nnls(np.vstack([system, np.ones(count)]), np.append(np.zeros(len(system)), 1))[0]
    return shares / shares.sum()
