"""Targets that are quantities: one or more numbers for each row."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from knnbench.core.errors import InputError
from knnbench.data.rounding import without_rounding_errors
from knnbench.data.targets.kind import Options, TargetKind

if TYPE_CHECKING:
    import pandas as pd


class Numbers(TargetKind):
    outputs, cache_key = "targets", False

    def encode(self, columns: pd.DataFrame, options: Options) -> tuple[np.ndarray, list[str]]:
        for name in columns.select_dtypes("category"):
            raise InputError(f"the target {name!r} is not numeric")
        return without_rounding_errors(columns.to_numpy(float)), list(columns)

    def example(self, values: np.ndarray) -> np.ndarray:
        return values

    def awkward_examples(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"one target": y[:, :1], "a constant target": y * [1, 0]}
