"""The rows of one fold or stratum, and their coordinates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from knnbench.core.errors import InputError
from knnbench.data.preprocess import Scaling
from knnbench.data.splits import Split, Stream, fold_rows, random_stream, stratum_rows
from knnbench.data.table import Table
from knnbench.neighbours.distance import Points, require_measurable

Record = dict[str, Any]  # a fit, or a row of a table


class Partition(NamedTuple):
    """A data set under one repeat of its split, with its distance."""

    table: Table
    parts: np.ndarray
    split: Split
    repeat: int
    distance: str = "euclidean"
    nominal: str = "overlap"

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
    train: np.ndarray
    test: np.ndarray  # a stratum has none
    stream: Stream  # of its method

    def rng(self, stream: Stream) -> np.random.Generator:
        return random_stream(self.data.split, stream, self.data.repeat, self.number)

    @property
    def known(self) -> np.ndarray:
        """The classes or targets of the training rows."""
        return self.data.table.targets[self.train]

    @property
    def truth(self) -> np.ndarray:
        return self.data.table.targets[self.test]

    @cached_property
    def points(self) -> Points:
        """The training rows."""
        scaling = self._scaling
        return Points(self._scaled(self.train), scaling.caps, scaling.weights, self._manhattan)

    @cached_property
    def queries(self) -> np.ndarray:
        """The test rows, in the coordinates of `points`."""
        return self._scaled(self.test)

    @property
    def _manhattan(self) -> bool:
        return self.data.distance == "manhattan"

    @cached_property
    def _scaling(self) -> Scaling:
        table, nominal = self.data.table, self.data.nominal
        if nominal == "ordinal" and table.unordered:
            raise InputError(
                f"`nominal: ordinal` needs the order of the levels of {table.unordered[0]!r}; "
                "list them under `levels`"
            )
        return Scaling(table.inputs[self.train], table.levels, nominal, self.known, self._manhattan)

    def _scaled(self, rows: np.ndarray) -> np.ndarray:
        coordinates = self._scaling.transform(self.data.table.inputs[rows])
        require_measurable(coordinates)
        return coordinates
