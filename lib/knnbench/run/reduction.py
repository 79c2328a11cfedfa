"""Models that search exactly the rows of a reduced file."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from knnbench.core.errors import InputError
from knnbench.data.splits import Stream
from knnbench.methods.weights import ClassWeight, row_weights
from knnbench.models.model import Model
from knnbench.models.prototypes import PrototypeSet
from knnbench.run.possible_rows import possible_prototypes
from knnbench.tasks.common.fold import Fold
from knnbench.tasks.common.task import Task
from knnbench.tasks.common.timing import Stopwatch
from knnbench.tasks.common.training_set import training_set


@dataclass(frozen=True, kw_only=True)
class ReducedModel(Model):
    """Its prototypes are the rows of the file, in the file's order, and are numbered by it."""

    inputs: np.ndarray  # the file's rows, in the data's own units
    source_rows: np.ndarray | None  # their numbers in the data set, or None if they were generated

    def as_model(self) -> Model:
        """Return what the model file holds."""
        return Model(
            self.preprocessor,
            self.prototypes,
            self.k,
            predictor=self.predictor,
            calibration=self.calibration,
        )


def for_reduced_file(task: Task, name: str, class_weight: ClassWeight) -> Task:
    """Return the task, changed so that training the method `name` gives a `ReducedModel`."""

    def train(fold: Fold, method: Callable[..., Any]) -> ReducedModel:
        assert task.model
        fit = task.fit(fold, method, Stopwatch())
        if fit.warning:
            warnings.warn(f"{name} {fit.warning}", stacklevel=2)
        model, table = task.model(fold, fit), fold.data.table
        if model.projection is not None:
            raise InputError(
                f"{name} learns a projection, so its prototypes cannot be written as rows of the "
                "data. `knnbench fit` saves it as a model"
            )
        if model.rows is None:
            rows = training_set(fold)
            weights, rng = row_weights(rows, class_weight), fold.rng(Stream.CLASSIFIER)
            inputs, y = possible_prototypes(model, table.inputs[fold.train], rows.y, weights, rng)
            coordinates = fold.preprocessor.transform(inputs)
        else:
            model = task.model(fold.with_only(np.sort(model.rows)), fit)
            assert model.prototypes
            inputs, y, coordinates = table.inputs[model.rows], model.y, model.prototypes.values
        return ReducedModel(
            fold.preprocessor,
            PrototypeSet(coordinates, y, np.arange(len(y))),
            model.k,
            predictor=model.predictor,
            inputs=inputs,
            source_rows=model.rows,
        )

    return replace(task, train=train)
