"""The representations of the inputs on which `knn-metric` learns its metrics.

Each has columns with a spread of about 1, so that a metric can give them weights. Each stores the
training rows only as it was given them, and derives its own form of them when that is first needed.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from knnbench.neighbours.distance import Points
from knnbench.preprocessing.matrix import MatrixLayout

# Values are clipped where they lie beyond the TAIL quantiles by FENCE times the span between those.
TAIL, FENCE = 0.02, 4.0
# The distance between two levels equals the mean squared difference of two standardised numbers.
MISMATCH = 2.0
PENALTIES = np.logspace(-3, 1.5, 10)  # the ridge penalties to try, per row
FOLDS, MOST_TRENDS = 10, 64


class Standardiser:
    """Scales to mean 0 and deviation 1, after clipping outliers that would flatten the rest."""

    def __init__(self, values: np.ndarray) -> None:
        ordered, tail = np.sort(values, axis=0), int(np.ceil(TAIL * (len(values) - 1)))
        low, high = ordered[tail], ordered[-1 - tail]
        self._origin = low
        self._span = np.where(high > low, high - low, ordered[-1] - ordered[0])
        self._span[self._span == 0] = np.inf  # a constant column stays 0, whatever a query has
        clipped = self._clipped(values)
        self._mean, self._deviation = clipped.mean(axis=0), clipped.std(axis=0)
        self._deviation[self._deviation == 0] = 1

    def _clipped(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.clip((values - self._origin) / self._span, -FENCE, 1 + FENCE)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (self._clipped(values) - self._mean) / self._deviation


class Ranker:
    """Replaces values by their ranks among the training values, with mean 0 and deviation 1."""

    def __init__(self, values: np.ndarray) -> None:
        self._steps = []
        for column in values.T:
            distinct, counts = np.unique(column, return_counts=True)
            ranks = counts.cumsum() - (counts + len(column)) / 2
            self._steps.append((distinct, ranks / (np.sqrt(counts @ ranks**2 / len(column)) or 1)))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        ranks = np.empty(values.shape[::-1])
        for position, steps in enumerate(self._steps):
            ranks[position] = np.interp(values[:, position], *steps)
        return ranks.T


class WithCaches:
    """The base of dataclasses whose cached properties are large, and are left out of a pickle."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]


@dataclass(frozen=True)
class StandardisedInputs(WithCaches):
    """The standardised inputs, under the Euclidean distance. Two levels either match or differ."""

    training: Points  # in the study's coordinates

    manhattan = False
    power = 4  # the exponent of the kernel with which the regressor learns the weights

    @cached_property
    def numeric(self) -> np.ndarray:
        return np.isinf(self.training.caps)

    @cached_property
    def points(self) -> Points:
        return self.transform(self.training.values)

    def transform(self, coordinates: np.ndarray) -> Points:
        # Stretch the codes of nominal inputs, so that any two levels are at the capped distance.
        step = self.training.caps if self.training.manhattan else np.sqrt(self.training.caps)
        values = np.ascontiguousarray(coordinates * (2 * MISMATCH / step))
        values[:, self.numeric] = self._scale(coordinates[:, self.numeric])
        caps = np.where(self.numeric, np.inf, MISMATCH)
        return Points(values, caps, np.ones(len(caps)), self.manhattan)

    @cached_property
    def _scale(self) -> Callable[[np.ndarray], np.ndarray]:
        return Standardiser(self.training.values[:, self.numeric])


class RankedInputs(StandardisedInputs):
    """The ranks of the inputs, under the Manhattan distance. Units and skew have no effect."""

    manhattan = True
    power = 8

    @cached_property
    def _scale(self) -> Callable[[np.ndarray], np.ndarray]:
        return Ranker(self.training.values[:, self.numeric])


@dataclass(frozen=True)
class InputsWithTrends(WithCaches):
    """The standardised inputs, and a column for each target's ridge regression on them.

    These columns let a metric follow a target that changes along a diagonal direction, which
    weights on single inputs cannot do.
    """

    inputs: StandardisedInputs
    centre: np.ndarray
    slopes: np.ndarray
    rows: np.ndarray  # those that the regressions were fitted to
    # The predictions for those rows, each from other rows. Their own predictions would make these
    # columns look more useful than they are.
    held_out: np.ndarray

    power = StandardisedInputs.power

    @classmethod
    def fit(cls, inputs: StandardisedInputs, targets: np.ndarray, rows: np.ndarray) -> Self:
        """Fit the regressions to `rows`, whose targets are `targets`."""
        numbers = inputs.points.values[rows][:, inputs.numeric]
        centre = numbers.mean(axis=0)
        slopes, held_out = ridge(numbers - centre, targets)
        return cls(inputs, centre, slopes, rows, held_out)

    @cached_property
    def points(self) -> Points:
        points = self._extended(self.inputs.points)
        points.values[self.rows, -self.held_out.shape[1] :] = self.held_out
        return points

    def transform(self, coordinates: np.ndarray) -> Points:
        return self._extended(self.inputs.transform(coordinates))

    def _extended(self, points: Points) -> Points:
        trends = self._trends(points.values)
        caps = np.append(points.caps, np.full(trends.shape[1], np.inf))
        return Points(np.hstack([points.values, trends]), caps, np.ones(len(caps)))

    def _trends(self, values: np.ndarray) -> np.ndarray:
        return (values[:, self.inputs.numeric] - self.centre) @ self.slopes


class InputsWithClassTrends(InputsWithTrends):
    """The same for the 0/1 columns of classes. Here the regressions also see the nominal inputs.

    The trends are replaced by their principal components, since there may be hundreds of classes.
    """

    @classmethod
    def fit(cls, inputs: StandardisedInputs, targets: np.ndarray, rows: np.ndarray) -> Self:
        X = MatrixLayout.of(inputs.points, from_minimum=False).to_matrix(inputs.points.values[rows])
        centre, spread = X.mean(axis=0), np.sqrt(targets.var(axis=0).sum()) or 1
        slopes, held_out = ridge(X - centre, targets / spread)
        count = min(targets.shape[1] - 1, X.shape[1], MOST_TRENDS)
        components = np.linalg.svd(held_out, full_matrices=False).Vh[:count].T
        return cls(inputs, centre, slopes @ components, rows, held_out @ components)

    @cached_property
    def _layout(self) -> MatrixLayout:
        return MatrixLayout.of(self.inputs.points, from_minimum=False)

    def _trends(self, values: np.ndarray) -> np.ndarray:
        # An input may have thousands of levels, so only a few rows are expanded at a time. Unlike a
        # product of matrices, `vecmat` rounds each row's sums the same way in any batch.
        blocks = map(self._layout.to_matrix, np.array_split(values, len(values) // 256 + 1))
        return np.vstack([np.vecmat(X - self.centre, self.slopes) for X in blocks])


def ridge(X: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit ridge regressions to centred X, and return the slopes and centred held-out predictions.

    Each target gets the penalty with the lowest leave-one-out error. The predictions come from
    FOLDS folds instead, because leave-one-out predictions leak: among copies of a row, they fall as
    the row's own target rises.
    """
    rows, centred = len(X), targets - targets.mean(axis=0)
    left, singular, right = np.linalg.svd(X, full_matrices=False)
    projected, squares = left.T @ centred, left**2
    penalties = rows * PENALTIES[:, np.newaxis]
    kept = singular**2 / (singular**2 + penalties)
    residuals = np.array([centred - (left * each) @ projected for each in kept])
    leverage = kept @ squares.T + 1 / rows
    best = np.square(residuals / (1 - leverage)[:, :, np.newaxis]).sum(axis=1).argmin(axis=0)

    held_out = centred.copy()
    for chosen in np.unique(best):
        for first in range(min(FOLDS, rows)):
            fold, some = slice(first, None, FOLDS), best == chosen
            hat = (left[fold] * kept[chosen]) @ left[fold].T + 1 / rows
            errors = np.linalg.solve(np.eye(len(hat)) - hat, residuals[chosen][fold, some])
            held_out[fold, some] -= errors
    shrunk = singular / (singular**2 + penalties[best])
    return right.T @ (shrunk.T * projected), held_out


Representation = StandardisedInputs | InputsWithTrends
