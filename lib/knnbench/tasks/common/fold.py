"""The rows of one fold or stratum, and the preprocessor that is fitted on its training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knnbench.core.errors import Fix, InputError, Setting
from knnbench.data.splits import Split, Stream, fold_rows, random_stream, stratum_rows
from knnbench.data.table import Table
from knnbench.models.prototypes import PrototypeSet
from knnbench.neighbours.distance import Points
from knnbench.preprocessing.preprocessor import Metric, Preprocessor, fit_preprocessor


class Partition(NamedTuple):
    """A data set under one repeat of its split, with its distance."""

    table: Table
    parts: np.ndarray
    split: Split
    repeat: int
    metric: Metric = Metric()
    sample_weight: np.ndarray | None = None  # [row]; only an estimator has them
    # What to record of a classifier besides its predictions. Tuning asks only for `Measure.needs`.
    needs: tuple[str | None, ...] = ("scores", "size", "speed")

    def fold(self, number: int) -> "Fold":
        train, test = fold_rows(self.parts, self.split, self.repeat, number)
        return Fold(self, number, train, test, Stream.FOLD_METHOD)

    def stratum(self, number: int) -> "Fold":
        rows = stratum_rows(self.parts, self.split, self.repeat, number)
        return Fold(self, number, rows, rows[:0], Stream.STRATUM_METHOD)


@dataclass(frozen=True)
class Fold:
    data: Partition
    number: int
    train: np.ndarray  # the numbers of the training rows, shuffled
    test: np.ndarray  # the numbers of the test rows; a stratum has none
    stream: Stream  # the random stream that its method draws from

    def rng(self, stream: Stream) -> np.random.Generator:
        return random_stream(self.data.split, stream, self.data.repeat, self.number)

    @property
    def y_train(self) -> np.ndarray:
        return self.data.table.targets[self.train]

    @property
    def y_test(self) -> np.ndarray:
        return self.data.table.targets[self.test]

    @property
    def sample_weight(self) -> np.ndarray | None:
        """The weights of the training rows, if they have any."""
        return None if self.data.sample_weight is None else self.data.sample_weight[self.train]

    @property
    def X_train(self) -> np.ndarray:
        return self.preprocessor.matrix(self.points.values)

    @property
    def X_test(self) -> np.ndarray:
        return self.preprocessor.matrix(self.queries)

    @cached_property
    def preprocessor(self) -> Preprocessor:
        return self._preprocessed[0]

    @property
    def points(self) -> Points:
        """The coordinates of the training rows, with their metric."""
        return self._preprocessed[1]

    @cached_property
    def queries(self) -> np.ndarray:
        """The coordinates of the test rows."""
        return self.preprocessor.transform(self.data.table.inputs[self.test])

    def release_points(self) -> None:
        """Free the memory of `points`. They are computed again if they are needed."""
        if preprocessed := vars(self).pop("_preprocessed", None):
            vars(self)["preprocessor"] = preprocessed[0]

    def mask_of(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """Return, for each training row, whether its number in the data set is among `rows`."""
        return np.isin(self.train, rows, kind="table")

    def prototypes(self, rows: Sequence[int] | np.ndarray) -> PrototypeSet:
        """Return these rows of the data set as prototypes, in the order of the training rows."""
        mask = self.mask_of(rows)
        return PrototypeSet(self.points.values[mask], self.y_train[mask], self.train[mask])

    def with_only(self, rows: np.ndarray) -> "Fold":
        """Return a fold with the same preprocessor and these training rows in this order."""
        fold, inputs = replace(self, train=rows), self.data.table.inputs[rows]
        points = self.preprocessor.points(self.preprocessor.transform(inputs))
        vars(fold)["_preprocessed"] = self.preprocessor, points
        return fold

    @cached_property
    def _preprocessed(self) -> tuple[Preprocessor, Points]:
        table, metric = self.data.table, self.data.metric
        if metric.nominal == "ordinal" and table.unordered:
            raise InputError(
                Setting("nominal", "ordinal"),
                f" needs the order of the levels of {table.unordered[0]!r}",
                Fix("To list them in order", "levels"),
            )
        return fit_preprocessor(table.inputs[self.train], table.levels, self.y_train, metric)
