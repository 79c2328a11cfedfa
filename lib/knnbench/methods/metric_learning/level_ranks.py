"""Ranks for nominal inputs too, whose levels are put in order by the classes that they have.

Levels with similar classes then lie close together, as under the value difference metric.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from knnbench.methods.metric_learning.gaussian_process import Labelled
from knnbench.methods.metric_learning.representations import RankedInputs, WithCaches
from knnbench.neighbours.distance import Points

# An input with fewer rows for each level stays nominal, since its order would fit the noise.
ROWS_PER_LEVEL = 20
SMOOTHING = 10.0  # each level gets this many extra rows, with the overall shares of the classes


class LevelScores(NamedTuple):
    column: int
    codes: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True)
class RankedInputsAndLevels(WithCaches):
    training: Points  # in the study's coordinates
    ordered: list[LevelScores]

    @classmethod
    def fit(cls, data: Labelled) -> Self:
        """Score each level by the first principal component of the levels' shares of classes."""
        ordered = []
        for column in np.flatnonzero(np.isfinite(data.points.caps)).tolist():
            codes, levels = np.unique(data.points.values[:, column], return_inverse=True)
            if not 2 < len(codes) <= len(levels) / ROWS_PER_LEVEL:
                continue
            counts = np.zeros((len(codes), data.n_classes))
            np.add.at(counts, (levels, data.y), data.row_weights)
            totals = counts.sum(axis=1, keepdims=True)
            excess = (counts - totals * counts.sum(axis=0) / totals.sum()) / (totals + SMOOTHING)
            component = np.linalg.svd(excess * np.sqrt(totals), full_matrices=False).Vh[0]
            ordered.append(LevelScores(column, codes, np.vecdot(excess, component)))
        return cls(data.points, ordered)

    @property
    def points(self) -> Points:
        return self._ranked.points

    def transform(self, coordinates: np.ndarray) -> Points:
        return self._ranked.transform(self._scored(coordinates))

    @cached_property
    def _ranked(self) -> RankedInputs:
        caps = self.training.caps.copy()
        caps[[each.column for each in self.ordered]] = np.inf
        values = self._scored(self.training.values)
        return RankedInputs(self.training._replace(values=values, caps=caps))

    def _scored(self, coordinates: np.ndarray) -> np.ndarray:
        """Replace levels by their scores. A new level gets 0, which favours no class."""
        values = coordinates.copy()
        for column, codes, scores in self.ordered:
            places = np.searchsorted(codes, values[:, column]).clip(max=len(codes) - 1)
            values[:, column] = np.where(codes[places] == values[:, column], scores[places], 0)
        return values
