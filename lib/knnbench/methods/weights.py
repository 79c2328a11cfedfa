"""The weights of the training rows, from the weights of their classes and their own."""

from typing import Literal

import numpy as np

from knnbench.methods.selection.common.interface import TrainingSet

ClassWeight = Literal["uniform", "balanced"]


def row_weights(train: TrainingSet, class_weight: ClassWeight) -> np.ndarray:
    """Return a weight for each training row. Their mean is 1."""
    weights = np.ones(len(train.y))
    if train.sample_weight is not None:
        weights = train.sample_weight / train.sample_weight.mean()
    if class_weight == "balanced":
        totals = np.bincount(train.y, weights)
        weights = weights * len(train.y) / np.count_nonzero(totals) / totals[train.y]
    return weights
