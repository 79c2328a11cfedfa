"""All that differs between kinds of target, so that no other code asks which kind it has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:  # fit jobs import the kinds, and cannot afford to import pandas
    import pandas as pd

    from knnbench.core.errors import Fix, Message

Options = Mapping[str, Any]  # a data set's settings for its reader


class Summary(NamedTuple):
    """What `knnbench inspect` shows of the targets."""

    facts: Mapping[str, str] = {}
    heading: str = ""
    counts: Mapping[Any, int] = {}  # the rows of each class or label


def unstratified(targets: np.ndarray) -> np.ndarray:
    return np.zeros(len(targets), int)


class TargetKind(ABC):
    """Encodes, stratifies and describes a task's targets.

    The defaults suit targets that are a [row, output] array of numbers, read from numeric columns.
    """

    outputs: str  # the plural noun for what a table's `output_names` name
    output = "target"  # its singular
    cache_key: str | bool  # stands for the kind in the names of stored files
    has_columns = True  # whether each output is predicted, and measured, in a column of its own
    features: frozenset[str] = frozenset()  # which of "hvdm", "noise" and "positive" it allows
    parses_cells = False  # whether the readers leave the targets' cells for `encode` to interpret
    # Whether a column that could be a target must never be an input. The last column is then no
    # default target, and the targets that a file marks are left out unless they are predicted.
    guards_inputs = False
    stratify_by = staticmethod(unstratified)  # a `StratifyBy` of data/splits.py

    @property
    def is_stratified(self) -> bool:
        return self.stratify_by is not unstratified

    def row_counts(self, targets: np.ndarray) -> np.ndarray:
        """Return the number of rows of each class or label by which a split is stratified."""
        return np.bincount(self.stratify_by(targets))

    def label_columns(self, names: Sequence[str]) -> Sequence[str]:
        """Return the target columns whose cells are labels, even if they look like numbers."""
        return []

    @abstractmethod
    def encode(self, columns: pd.DataFrame, options: Options) -> tuple[np.ndarray, list[str]]:
        """Check the target columns, and return a table's `targets` and `output_names`."""

    def decode(
        self, y: np.ndarray, targets: np.ndarray, columns: pd.DataFrame, options: Options
    ) -> dict[str, Any]:
        """Write `y` in the form of the `columns` that were encoded as `targets`."""
        return dict(zip(columns, y.T, strict=True))

    def summary(self, columns: pd.DataFrame, options: Options) -> Summary:
        return Summary()

    def other_tasks(self, columns: pd.DataFrame) -> list[Fix]:
        """Suggest a task, if these columns look like another kind of target."""
        return []

    def warnings(self, columns: pd.DataFrame, options: Options) -> Iterator[Message]:
        """Yield the reasons to doubt that these columns are of this kind."""
        yield from ()

    def as_array(self, columns: pd.DataFrame, y: np.ndarray) -> np.ndarray:
        """Return the target columns, which are encoded as `y`, as the `y` of an .npz file."""
        return columns.squeeze("columns").to_numpy(float)

    def prediction_columns(
        self, rows: np.ndarray, y_true: np.ndarray, outcome: Any, names: list[str]
    ) -> dict[str, Any]:
        """Return the columns that `knnbench predictions` writes for a task's `outcome`, or None."""
        return {
            "row": np.repeat(rows, len(names)),
            "truth": y_true.ravel(),
            "predicted": outcome and outcome.y_pred.ravel(),
            "target": np.tile(np.array(names, object), len(rows)),
        }

    def unseen(self, y_train: np.ndarray, y_test: np.ndarray) -> np.ndarray:
        """Return each occurrence, in the test rows, of an output that no training row has."""
        return np.empty(0, int)

    @abstractmethod
    def example(self, values: np.ndarray) -> np.ndarray:
        """Return targets that follow two columns of standard normal values, to test a method."""

    def awkward_examples(self, y: np.ndarray) -> dict[str, np.ndarray]:
        """Return variants of an example that every method must also cope with, by their names."""
        return {}
