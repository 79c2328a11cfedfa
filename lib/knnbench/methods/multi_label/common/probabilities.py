"""Turning the labels' scores into probabilities, and choosing the threshold that predicts a label.

Both are fitted to scores that the training rows got while they were left out.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from knnbench.methods.multi_label.common.logistic import fit_correction, sigmoid

SOFTNESS = 0.02  # a score within about this much of 0 or 1, or beyond them, is not taken as certain
COMPONENTS = 16  # the principal components through which a label sees the others
# The penalties on the squared weights of the shared curve, and of each label's own regression.
CURVE_RIDGE, LABEL_RIDGE = 0.5, 1.5


@dataclass(frozen=True)
class LabelCalibration:
    """Two logistic regressions, which are both shrunk toward leaving the scores as they are.

    The first is a curve that all labels share. The second corrects each label by its own offset and
    by the probabilities of all labels, so that labels which occur together support each other.
    """

    slope: float
    intercept: float
    centre: np.ndarray  # [label] the mean probability under the shared curve
    components: np.ndarray  # [label, component]
    weights: np.ndarray  # [1 + component, label]

    @classmethod
    def fit(cls, scores: np.ndarray, y: np.ndarray) -> Self:
        raw = _soft_logits(scores)
        cells = np.column_stack([np.ones(raw.size), raw.ravel()])
        intercept, steeper = fit_correction(cells, y.ravel(), raw.ravel(), CURVE_RIDGE)
        logits = (1 + steeper) * raw + intercept
        centre = sigmoid(logits).mean(axis=0)
        components = np.linalg.svd(sigmoid(logits) - centre, full_matrices=False).Vh[:COMPONENTS]
        shared = cls(1 + steeper, intercept, centre, components.T.copy(), np.empty(0))
        X = shared._features(logits)
        weights = [fit_correction(X, *own, LABEL_RIDGE) for own in zip(y.T, logits.T, strict=True)]
        return replace(shared, weights=np.column_stack(weights))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        logits = self.slope * _soft_logits(scores) + self.intercept
        # Unlike a product of matrices, `vecmat` rounds each row's sums the same way in any batch.
        return sigmoid(logits + np.vecmat(self._features(logits), self.weights))

    def _features(self, logits: np.ndarray) -> np.ndarray:
        others = np.vecmat(sigmoid(logits) - self.centre, self.components)
        return np.column_stack([np.ones(len(logits)), others])


def _soft_logits(scores: np.ndarray) -> np.ndarray:
    """Return the logits of scores well within 0 and 1, continued smoothly beyond those."""
    return np.arcsinh(scores / SOFTNESS) - np.arcsinh((1 - scores) / SOFTNESS)


def threshold_for_f1(probabilities: np.ndarray, y: np.ndarray) -> float:
    """Return half of the highest micro F1 that any threshold gives.

    Predicting a label raises the expected F1 exactly if its probability is above half of that F1.
    This is steadier than the threshold which happens to be best for these rows.
    """
    hits = np.cumsum(y.ravel()[np.argsort(-probabilities.ravel(), kind="stable")])
    return float(np.max(hits / (hits[-1] + np.arange(1, y.size + 1)))) or 0.5
