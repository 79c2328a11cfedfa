"""A chain of steps as a classifier. If its last step keeps or makes rows, 1-NN follows it."""

from collections.abc import Sequence

from numpy.random import Generator

from knnbench.methods.chain import run_steps
from knnbench.methods.classification.common.interface import (
    AdaptedClassifier,
    as_classifier,
    by_nearest_row,
    with_transforms,
)
from knnbench.methods.method import BoundStep
from knnbench.methods.selection.common.interface import TrainingSet


def classify(train: TrainingSet, rng: Generator, steps: Sequence[BoundStep]) -> AdaptedClassifier:
    last = steps[-1]
    if last.method.family.entry != "classify":
        return by_nearest_row(*run_steps(train, rng, steps))
    rows, transforms = run_steps(train, rng, steps, up_to=-1)
    with last.named_in_errors():
        return with_transforms(transforms, as_classifier(last.run(rows.copy(), rng), rows), rows)
