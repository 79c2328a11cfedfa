"""Class probabilities from the distance to each class's nearest prototype."""

from dataclasses import dataclass

import numpy as np

# The logarithms of `sharpness`, `offset` and `doubt` that suit most models, and how far a fit may
# be expected to depart from each. They matter only if there are few held-out rows.
_TYPICAL, _DEPARTURE = np.log([6.0, 0.3, 0.005]), np.array([1.5, 1.0, 1.5])
_BOUNDS = np.log([(0.01, 1000), (1e-3, 100), (1e-6, 0.9)])
TIE_BREAK = 1e-9


@dataclass(frozen=True)
class Calibration:
    """A class's probability is proportional to `(squared distance / unit + offset) ** -sharpness`.

    Far from all prototypes, the classes therefore become equally likely. A share `doubt` of the
    probability is spread evenly over the classes, including any that have no prototype.
    """

    classes: int
    unit: float  # a typical squared distance of the model; see `typical_distance`
    sharpness: float
    offset: float
    doubt: float
    held_out_rows: int  # the number of rows that it was fitted to

    def probabilities(self, squared_distances: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Convert distances as [row, class]. Of equally near classes, `predicted` comes first."""
        logits = -self.sharpness * np.log(squared_distances / self.unit + self.offset)
        logits[np.arange(len(logits)), predicted] += TIE_BREAK
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return (1 - self.doubt) * odds / odds.sum(axis=1, keepdims=True) + self.doubt / self.classes


def typical_distance(squared_distances: np.ndarray) -> float:
    """Return the median squared distance from some training rows to their second nearest class.

    In this unit, models that were fitted to different rows of one data set are comparable.
    """
    second = np.sort(squared_distances, axis=1)[:, 1:2]
    second = second[(second > 0) & np.isfinite(second)]
    return float(np.median(second)) if len(second) else 1.0


def fit_calibration(
    relative_distances: np.ndarray, y: np.ndarray, weights: np.ndarray, unit: float
) -> Calibration:
    """Maximise the likelihood of held-out rows, and return a calibration for a model of `unit`.

    `relative_distances` is [row, class], each in the unit of the model that held that row out.
    """
    from scipy.optimize import minimize  # slow to import, and predicting does without it

    rows, classes = relative_distances.shape
    predicted = relative_distances.argmin(axis=1)

    def calibration(logarithms: np.ndarray, unit: float) -> Calibration:
        sharpness, offset, doubt = np.exp(logarithms).tolist()
        return Calibration(classes, unit, sharpness, offset, doubt, rows)

    def loss(logarithms: np.ndarray) -> float:
        probabilities = calibration(logarithms, 1.0).probabilities(relative_distances, predicted)
        prior = np.square((logarithms - _TYPICAL) / _DEPARTURE).sum() / 2
        return prior - weights @ np.log(probabilities[np.arange(rows), y])

    return calibration(minimize(loss, _TYPICAL, bounds=_BOUNDS).x, unit)
