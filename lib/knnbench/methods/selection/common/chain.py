"""A chain of selectors and generators as one method. Each step takes the previous step's rows."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from knnbench.methods.chain import Projection, run_step, starting_rows
from knnbench.methods.method import BoundStep
from knnbench.methods.selection.common.interface import Prototypes, Selection, TrainingSet


def select(
    train: TrainingSet, rng: Generator, steps: Sequence[BoundStep]
) -> Selection | Prototypes:
    rows, evaluations, projection = starting_rows(train, steps), 0.0, None
    for step in steps:
        rows, _, result = run_step(step, rows, rng)
        if isinstance(result, Selection):
            evaluations += result.evaluations
        elif isinstance(result, Prototypes) and result.projection is not None:
            projection = _composed(projection, np.array(result.projection, float))
    if rows.positions is None:
        return Prototypes(rows.X, rows.y, projection)
    return Selection(np.unique(rows.positions), evaluations)


def _composed(first: np.ndarray | None, second: np.ndarray) -> np.ndarray:
    """Return the projection that does the work of two in turn. Either may be a diagonal."""
    if first is None:
        return second
    if first.ndim == 1 and second.ndim == 2:
        return first[:, np.newaxis] * second
    return Projection(second).transform(first)
