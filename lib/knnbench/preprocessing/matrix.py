"""Coordinates as an ordinary matrix X, for code that knows nothing of caps and weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from knnbench.neighbours.distance import Points, column_weights


@dataclass(frozen=True)
class MatrixLayout:
    """Works the metric into the values.

    The textbook Euclidean or Manhattan distance between rows of X is the distance between their
    points, but for rounding. A nominal coordinate becomes one column for each level that the
    training rows have, and any other level is equally far from all of those.
    """

    sources: np.ndarray  # [column of X] its coordinate
    levels: np.ndarray  # [column of X] the level that it indicates, or NaN for a number
    origins: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, points: Points, from_minimum: bool = True) -> Self:
        """With `from_minimum`, each numeric column of these points starts at 0."""
        weights = column_weights(points.weights)
        power, sources, scales = 1.0 if points.manhattan else 0.5, [], []
        levels: list[float] = []
        for source, (cap, weight) in enumerate(zip(points.caps, weights, strict=True)):
            own = [np.nan] if np.isinf(cap) else np.unique(points.values[:, source]).tolist()
            # Two levels differ in two of the new columns, so each column holds half.
            scales += [(weight if np.isinf(cap) else cap * weight / 2) ** power] * len(own)
            sources += [source] * len(own)
            levels += own
        origins = points.values.min(axis=0)[sources] if from_minimum else np.zeros(len(sources))
        return cls(np.array(sources), np.array(levels), origins, np.array(scales))

    def to_matrix(self, coordinates: np.ndarray) -> np.ndarray:
        X = np.empty((len(coordinates), len(self.sources)))
        for rows, block in self._blocks(coordinates):
            X[rows] = block
        return X

    def gives(self, coordinates: np.ndarray, X: np.ndarray) -> bool:
        """Tell whether X equals `to_matrix(coordinates)`, without making a second X."""
        return all(np.array_equal(X[rows], block) for rows, block in self._blocks(coordinates))

    def to_coordinates(self, X: np.ndarray) -> np.ndarray:
        """A nominal coordinate gets the level with the highest value; of equal ones, the first."""
        coordinates = np.empty((len(X), self.sources[-1] + 1))
        numeric = np.isnan(self.levels)
        numbers = X[:, numeric] / self.scales[numeric] + self.origins[numeric]
        coordinates[:, self.sources[numeric]] = numbers
        for source in np.unique(self.sources[~numeric]):
            own = self.sources == source
            coordinates[:, source] = self.levels[own][X[:, own].argmax(axis=1)]
        return coordinates

    def _blocks(self, coordinates: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Convert some rows at a time, so that no temporary array is as large as the result."""
        is_level, step = ~np.isnan(self.levels), 2**16 // len(self.sources) + 1
        for start in range(0, len(coordinates), step):
            rows = slice(start, start + step)
            block = coordinates[rows].take(self.sources, axis=1)
            yield rows, np.where(is_level, block == self.levels, block - self.origins) * self.scales


def as_matrix(points: Points, coordinates: np.ndarray, from_minimum: bool = True) -> np.ndarray:
    """Return some coordinates as rows of X, in the layout of the training rows `points`."""
    return MatrixLayout.of(points, from_minimum).to_matrix(coordinates)
