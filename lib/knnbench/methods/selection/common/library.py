"""An imbalanced-learn sampler as a selection method, or as a step of a chain."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.random import Generator

from knnbench.methods.class_labels import ClassLabels, class_numbers
from knnbench.methods.seeding import seeded
from knnbench.methods.selection.common.interface import Prototypes, Resampled, TrainingSet, dense


def select(
    train: TrainingSet, rng: Generator, sampler_class: type, params: dict[str, Any]
) -> np.ndarray | Prototypes:
    X, y, positions = resample(train, rng, sampler_class, params)
    # Some samplers draw with replacement.
    return Prototypes(X, y) if positions is None else np.unique(positions)


def resample(
    train: TrainingSet, rng: Generator, sampler_class: type, params: dict[str, Any]
) -> Resampled:
    classes = ClassLabels(train.class_names, sampler_class, params, train.shows_labels)
    sampler = seeded(sampler_class(**classes.params_for(train.y)), rng)
    X, labels = sampler.fit_resample(train.library_X(), classes.labels_of(train.y))
    if not len(labels):
        raise ValueError("a method must select at least one row")
    y, positions = class_numbers(labels, classes.labels), getattr(sampler, "sample_indices_", None)
    # A sampler may move the rows that it has drawn, as RandomOverSampler does with `shrinkage`.
    if positions is None or not np.array_equal(train.X[positions], dense(X)):
        positions = _look_up(dense(X), y, train)
    return Resampled(X, y, positions)


def _look_up(X: np.ndarray, y: np.ndarray, train: TrainingSet) -> np.ndarray | None:
    """Return the positions of these rows among the training rows, or None if any is new."""
    copies: defaultdict[tuple[bytes, int], list[int]] = defaultdict(list)
    for position in reversed(range(len(train.y))):
        copies[train.X[position].tobytes(), train.y[position]].append(position)
    positions = []
    for row, label in zip(X, y, strict=True):
        if not (left := copies.get((row.tobytes(), label))):
            return None
        # If the data repeats a row, use each of its copies before using one twice.
        positions.append(left.pop() if len(left) > 1 else left[0])
    return np.array(positions)
