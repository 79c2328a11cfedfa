"""Fitting a model to a whole labelled set, outside any study."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from knnbench.data.splits import Stream, partition, random_stream
from knnbench.data.table import Table
from knnbench.data.targets.kind import TargetKind
from knnbench.models.calibration import fit_calibration, typical_distance
from knnbench.models.model import Model
from knnbench.models.named import NamedModel
from knnbench.preprocessing.preprocessor import Metric
from knnbench.tasks.common.fold import Fold, Partition
from knnbench.tasks.common.task import Task

FOLDS, CROSS_VALIDATED_UP_TO, MOST_HELD_OUT = 5, 2000, 5000
# A `thorough` trainer also cross-validates a set of up to so many values, if a class has so few
# rows that a single fold would hardly test it.
THOROUGH_UP_TO, FEW_ROWS = 400_000, 250
QUICK_SHARE = 1 / 3
_ROWS_FOR_UNIT = 1000
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trainer:
    """Fits a method to all rows of a table, and again with rows held out to test and calibrate."""

    task: Task
    table: Table
    method: Callable[..., Any]
    metric: Metric
    seed: int
    sample_weight: np.ndarray | None = None  # a positive weight for each row
    quick: bool = False  # whether to hold rows out only once, even of a small set
    thorough: bool = False
    repeat: int = 0  # each number holds other rows out

    def fit_all(self, attempt: int = 0) -> Model:
        """Fit on all rows. Each `attempt` gives the method other random numbers."""
        self.release_points()
        fold = replace(self.all_rows, number=attempt) if attempt else self.all_rows
        return self.task.train(fold, self.method)

    def release_points(self) -> None:
        """Free the folds' preprocessed rows, since each fold is nearly as large as the table."""
        for fold in [*vars(self).get("_folds", ()), self.all_rows]:
            fold.release_points()

    def on_folds_of(self, other: "Trainer") -> "Trainer":
        """Return this trainer, sharing the folds of another so as not to preprocess them again."""
        vars(self)["_folds"] = other.folds()
        return self

    @cached_property
    def all_rows(self) -> Fold:
        """A fold that trains on all rows, shuffled."""
        data = self._partition(np.empty(0), {"seed": self.seed})
        rows = random_stream(data.split, Stream.STRATUM_ORDER, 0).permutation(
            len(self.table.inputs)
        )
        return Fold(data, 0, rows, rows[:0], Stream.STRATUM_METHOD)

    def folds(self) -> list[Fold]:
        """Return folds that hold some rows out, or none if the rows are too few."""
        return self._folds

    def held_out(self) -> list[tuple[Fold, Model]]:
        """Return `folds()`, each with the model of its training rows. They are fitted only once."""
        return self._held_out

    def calibrated(self, model: Model, hold_out: bool = True) -> Model:
        """Give probabilities to a model of `fit_all` that classifies by its nearest prototype.

        Without `hold_out` nothing is fitted again, and the calibration takes typical values.
        """
        if model.predictor or model.y.ndim > 1:
            return model
        classes = len(self.table.output_names)

        def unit(fold: Fold, fitted: Model) -> float:
            rows = fold.preprocessor.transform(self.table.inputs[fold.train[:_ROWS_FOR_UNIT]])
            return typical_distance(fitted.class_distances(rows, classes)[0])

        distances, rows = [np.empty((0, classes))], np.empty(0, int)
        for fold, fitted in self.held_out() if hold_out else ():
            distances.append(fitted.class_distances(fold.queries, classes)[0] / unit(fold, fitted))
            rows = np.append(rows, fold.test)
        weights = np.ones(len(rows))
        if self.sample_weight is not None:
            weights = self.sample_weight[rows] / self.sample_weight.mean()
        calibration = fit_calibration(
            np.vstack(distances), self.table.targets[rows], weights, unit(self.all_rows, model)
        )
        return replace(model, calibration=calibration)

    @cached_property
    def _folds(self) -> list[Fold]:
        rows, kind = len(self.table.inputs), self.task.target_kind
        if rows < 2 * FOLDS:
            return []
        split: dict[str, Any] = {"kind": "classic", "folds": FOLDS, "seed": self.seed}
        needs_every_fold = rows <= CROSS_VALIDATED_UP_TO or (
            self.thorough
            and self.table.inputs.size <= THOROUGH_UP_TO
            and kind.row_counts(self.table.targets).min() < FEW_ROWS
        )
        if self.quick or not needs_every_fold:
            share = min(QUICK_SHARE if self.quick else 1 / FOLDS, MOST_HELD_OUT / rows)
            split |= {"kind": "holdout", "folds": 1, "test_share": share}
        parts = partition(self.table, split, self.repeat, kind.stratify_by)
        data = self._partition(parts, split)._replace(repeat=self.repeat)
        return list(map(data.fold, range(split["folds"])))

    @cached_property
    def _held_out(self) -> list[tuple[Fold, Model]]:
        fitted = []
        for fold in self.folds():
            _log.info(f"Fitting with {len(fold.test):,} rows held out")
            fitted.append((fold, self.task.train(fold, self.method)))
        return fitted

    def _partition(self, parts: np.ndarray, split: dict[str, Any]) -> Partition:
        return Partition(self.table, parts, split, 0, self.metric, self.sample_weight)


def named(
    model: Model, table: Table, kind: TargetKind, target_names: Sequence[str], method: str
) -> NamedModel:
    """Name a model's inputs, levels and outputs as its table does."""
    classes = np.array(table.output_names) if kind.outputs == "classes" else None
    labels = tuple(table.output_names) if kind.outputs == "labels" else ()
    names = table.input_names, table.level_names, tuple(target_names)
    return NamedModel(model, *names, classes, method, labels=labels)
