"""What every fold of a job has in common."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from knnbench.core.errors import InputError
from knnbench.data.preprocess import Scaling
from knnbench.data.splits import Split
from knnbench.data.table import Table
from knnbench.neighbours.distance import Points, require_measurable

Record = dict[str, Any]  # the result of one fold or stratum


class Setting(NamedTuple):
    table: Table
    parts: np.ndarray
    split: Split
    repeat: int
    nominal: str
    method: Callable[..., Any]  # with its parameters bound
    time_limit: float | None = None
    manhattan: bool = False
    classifier_k: int = 1

    def scale(self, train: np.ndarray) -> tuple[Points, Callable[[np.ndarray], np.ndarray]]:
        """The training rows as points, and a function that scales other rows in the same way."""
        table = self.table
        if self.nominal == "ordinal" and table.unordered:
            raise InputError(
                f"`nominal: ordinal` needs the order of the levels of {table.unordered[0]!r}; "
                "list them under `levels`"
            )
        scaling = Scaling(
            table.inputs[train], table.levels, self.nominal, table.targets[train], self.manhattan
        )

        def scale(rows: np.ndarray) -> np.ndarray:
            coordinates = scaling.transform(table.inputs[rows])
            require_measurable(coordinates)
            return coordinates

        return Points(scale(train), scaling.caps, scaling.weights, self.manhattan), scale
