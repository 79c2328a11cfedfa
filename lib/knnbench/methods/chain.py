"""Running the steps of a chain, each on the rows that the step before it left.

A step keeps rows, makes new rows, or transforms the columns. Only a change of columns is repeated
on the rows that are predicted. Nothing here depends on the kind of target, or on the last step.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from knnbench.methods.class_labels import ClassLabels
from knnbench.methods.method import BoundStep, LibraryMethod
from knnbench.methods.selection.common.interface import (
    Prototypes,
    Resampled,
    TrainingSet,
    dense,
    validate_prototypes,
    validate_selection,
)
from knnbench.preprocessing.encoder import unit_rows

# A transform with fitted values must be a bound method, so that its object's size can be measured.
Transform = Callable[[Any], Any]


class Transformed(NamedTuple):
    """What a transformer returns."""

    X: Any  # the training rows in its new columns
    transform: Transform


@dataclass(frozen=True)
class Projection:
    values: np.ndarray  # a matrix, or a vector for a diagonal

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X * self.values if self.values.ndim == 1 else X @ self.values


def starting_rows(train: TrainingSet, steps: Sequence[BoundStep]) -> TrainingSet:
    """Return the rows for a chain's first step.

    If one step's parameters name a class, all libraries' steps see the data's own labels, as they
    would in a pipeline. Their order can decide ties, and the order of a sampler's rows.
    """
    rows = train.copy()
    rows.shows_labels = any(
        ClassLabels(train.class_names, method.estimator, params).refers_to_classes
        for _, method, params in steps
        if isinstance(method, LibraryMethod)
    )
    return rows


def run_steps(
    train: TrainingSet, rng: Generator, steps: Sequence[BoundStep], up_to: int | None = None
) -> tuple[TrainingSet, list[Transform]]:
    """Run `steps[:up_to]`. Return the rows that they leave, and the transforms for new rows."""
    rows, transforms = starting_rows(train, steps), []
    for step in steps[:up_to]:
        rows, added = run_step(step, rows, rng)[:2]
        transforms += added
    return rows, transforms


def run_step(
    step: BoundStep, train: TrainingSet, rng: Generator
) -> tuple[TrainingSet, list[Transform], Any]:
    """Return the rows that a step leaves, the transforms that it adds, and its own result."""
    with step.named_in_errors():
        result = step.run(train.copy(), rng)  # it may write into its copy
        return *apply_result(train, result), result


def apply_result(train: TrainingSet, result: Any) -> tuple[TrainingSet, list[Transform]]:
    """Return the rows that a step's result stands for, and the transforms that it adds."""
    if isinstance(result, Prototypes):
        return with_prototypes(train, result)
    if isinstance(result, Transformed):
        if result.X.shape[:1] != train.y.shape[:1] or not all(result.X.shape):
            raise ValueError(
                f"a transformer must keep all {len(train.y)} rows and leave at least one column, "
                f"and this one returned the shape {result.X.shape}"
            )
        rows = train.with_rows(result.X, train.y, train.sample_weight)
        rows.has_unit_length = False
        return rows, [*train.to_library_X, result.transform]
    if not isinstance(result, Resampled):
        kept = validate_selection(result, len(train.y)).selected
        return train.take(np.flatnonzero(kept)), []
    if result.positions is not None:
        return train.take(result.positions), []
    return train.with_rows(result.X, result.y), [*train.to_library_X]


def with_prototypes(train: TrainingSet, result: Prototypes) -> tuple[TrainingSet, list[Transform]]:
    result = validate_prototypes(result, len(train.layout.sources), train.y)
    transforms = [*train.to_library_X, dense]
    if result.projection is None:
        X = unit_rows(result.X) if train.has_unit_length else result.X
        return train.with_rows(X, result.y), transforms
    rows = train.with_rows(result.X, result.y)
    rows.has_unit_length = False
    return rows, [*transforms, Projection(result.projection).transform]
