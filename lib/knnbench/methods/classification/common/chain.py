"""A chain of steps as a classifier. If its last step keeps or makes rows, 1-NN is given them."""

from collections.abc import Sequence

from numpy.random import Generator

from knnbench.methods.chain import prepared
from knnbench.methods.classification.common.interface import (
    AdaptedClassifier,
    after,
    as_classifier,
    nearest_row,
)
from knnbench.methods.method import BoundStep
from knnbench.methods.selection.common.interface import TrainingSet


def classify(train: TrainingSet, rng: Generator, steps: Sequence[BoundStep]) -> AdaptedClassifier:
    last = steps[-1]
    if last.method.family.entry != "classify":
        rows, transforms = prepared(train, rng, steps)
        return after(transforms, nearest_row(rows), rows)
    rows, transforms = prepared(train, rng, steps, up_to=-1)
    with last.named_in_errors():
        return after(transforms, as_classifier(last.run(rows.copy(), rng), rows), rows)
