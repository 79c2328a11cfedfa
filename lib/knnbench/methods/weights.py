"""The weights of the training rows, from the weights of their classes and their own."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np

from knnbench.core.errors import InputError
from knnbench.methods.class_labels import require_class
from knnbench.methods.selection.common.interface import TrainingSet


def _as_stored(class_weight: Any) -> str | dict[str, float]:
    """Write the labels as text, since a job receives its parameters as JSON."""
    if not isinstance(class_weight, Mapping):
        return class_weight or "uniform"
    for label, weight in class_weight.items():
        if not 0 < weight < math.inf:
            raise InputError(f"the class {label} needs a positive, finite weight, not {weight}")
    return {str(label): float(weight) for label, weight in class_weight.items()}


ClassWeight = Annotated[
    str | dict[Any, float] | None,
    {
        "description": "'uniform', 'balanced', dict of weights by class, or None",
        "if": {"type": "object"},
        "then": {"additionalProperties": {"type": "number"}},
        "else": {"enum": ["uniform", "balanced", None]},
    },
    _as_stored,
]


def row_weights(train: TrainingSet, class_weight: ClassWeight) -> np.ndarray:
    """Return a weight for each training row. Their mean is 1."""
    weights = np.ones(len(train.y))
    if train.sample_weight is not None:
        weights = train.sample_weight / train.sample_weight.mean()
    if class_weight == "balanced":
        totals = np.bincount(train.y, weights)
        weights = weights * len(train.y) / np.count_nonzero(totals) / totals[train.y]
    elif isinstance(class_weight, Mapping):
        names = train.class_names or list(map(str, range(train.y.max() + 1)))
        weights = weights * weights_by_class(class_weight, names)[train.y]
        weights /= weights.mean()
    return weights


def weights_by_class(class_weight: Mapping[Any, float], class_names: Sequence[str]) -> np.ndarray:
    """Return the weight of each class number. A class that is not mentioned has the weight 1."""
    weights = np.ones(len(class_names))
    for label, weight in class_weight.items():
        weights[require_class("class_weight", label, class_names)] = weight
    return weights
