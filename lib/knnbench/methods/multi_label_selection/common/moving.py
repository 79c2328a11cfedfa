"""Moving and relabelling prototypes, to lower the Hamming loss of a soft nearest-prototype rule.

Under that rule a row picks a prototype at random, with probabilities that are the softmax of minus
their distances. A row never picks the prototype that started from it, as in leave-one-out.
"""

from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from knnbench.methods.generation.common.soft_nearest import LOWEST_EXPONENT, chain_rule, scores_of
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.neighbours.distance import euclidean
from knnbench.neighbours.search.nearest import Neighbours, k_nearest

STEPS, MOMENTUM = 20, 0.8
RATE = 0.25  # the first step's length, as a share of a row's typical distance to its prototype
# The softmax's temperature is this share of the typical gap between a row's nearest prototype and
# the last of its NEAR nearest.
SOFTNESS, NEAR = 0.4, 5
OWN_VOTES = 3  # the weight of a prototype's own row in the vote on its labels
# Prototypes are rounded to a grid, so that they take far fewer bytes. The diagonal of its cells is
# at most this share of a row's typical distance to its prototype.
PRECISION = 0.05
_BLOCK_CELLS = 2**21
_FARTHEST = 1e9  # in typical distances; coordinates are clipped there, to fit single precision


def move_and_relabel(train: TrainingSet, aims: np.ndarray, kept: np.ndarray) -> Prototypes:
    """Start from the rows `kept`, and return them unchanged if the descent makes them worse."""
    start = Prototypes(train.X[kept], train.y[kept])
    with threadpool_limits(1, "blas"):
        moved = _descend(train, aims, kept)
    return min(moved, start, key=lambda each: _error(train, aims, kept, each))


def _descend(train: TrainingSet, aims: np.ndarray, kept: np.ndarray) -> Prototypes:
    """Alternate between a vote on the labels and a step of gradient descent with momentum."""
    unit, temperature = _scales(train, kept)
    centre = np.median(train.X[kept], axis=0)

    def scaled(X: np.ndarray) -> np.ndarray:
        return np.clip((X - centre) / unit, -_FARTHEST, _FARTHEST).astype(np.float32)

    rule = SoftRule(scaled(train.X), aims.astype(np.float32), kept, temperature, train.manhattan)
    X, y = train.X[kept], train.y[kept]
    velocity, squares = np.zeros_like(X), 0.0
    for step in range(STEPS):
        gradient, y = rule.gradient_and_labels(scaled(X), y)
        velocity = MOMENTUM * velocity + (1 - MOMENTUM) * gradient
        # As in Adam, but with one second moment for all coordinates, so that no axis is favoured.
        squares += np.square(gradient).sum() / len(X)
        if squares:
            length = RATE * unit * (1 - step / STEPS) / (1 - MOMENTUM ** (step + 1))
            X -= length * velocity / np.sqrt(squares / (step + 1))
        if step == STEPS - 1:
            spacing = 2 ** np.floor(np.log2(PRECISION * unit / np.sqrt(X.shape[1])))
            X = np.round(X / spacing) * spacing + 0.0  # adding 0 turns -0.0 into 0.0
        if train.has_unit_length:
            X /= np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-300)
    return Prototypes(X, y)


def _scales(train: TrainingSet, kept: np.ndarray) -> tuple[float, float]:
    """Return a row's typical distance to its prototype, and the temperature in that unit."""
    near, squared = _other_prototypes(train, kept, train.X[kept], NEAR)
    unit = _typical(np.linalg.norm(train.X - train.X[kept[near[:, 0]]], axis=1))
    distances = np.sqrt(squared) / unit if train.manhattan else squared / unit / unit
    return unit, SOFTNESS * _typical(distances[:, -1] - distances[:, 0])


def _typical(values: np.ndarray) -> float:
    """Return the median of the positive values, which neither outliers nor repeated rows sway."""
    return float(np.median(values[values > 0])) if (values > 0).any() else 1.0


class SoftRule:
    """The rows `X` with their aims, of which the rows `kept` are the prototypes' own."""

    def __init__(
        self, X: np.ndarray, aims: np.ndarray, kept: np.ndarray, temperature: float, manhattan: bool
    ) -> None:
        self._X, self._aims, self._kept = X, aims, kept
        self._temperature, self._manhattan = temperature, manhattan

    def gradient_and_labels(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient of the expected error in the prototypes, and their best labels.

        The gradient is multiplied by half the temperature.
        """
        gradient, costs = np.zeros(X.shape), 0.5 - self._aims
        label_costs, labels = OWN_VOTES * costs[self._kept], y.astype(np.float32)
        for rows, columns, chances in self._chances(X):
            label_costs += chances @ costs[rows]
            slopes = labels @ costs[rows].T
            slopes -= np.einsum("ij,ij->j", slopes, chances)
            slopes *= chances
            if self._manhattan:
                gradient += chain_rule(slopes, columns, X, manhattan=True)[1]
            else:  # `chain_rule` would spend as long again on the gradient in the rows
                gradient += 2 * (slopes @ self._X[rows] - slopes.sum(axis=1, keepdims=True) * X)
        return gradient, (label_costs < 0).astype(y.dtype)

    def _chances(self, X: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Yield blocks of rows, their transposed values, and their picks as [prototype, row]."""
        length = max(_BLOCK_CELLS // len(X), 256)
        for start in range(0, len(self._X), length):
            rows = slice(start, start + length)
            columns = np.ascontiguousarray(self._X[rows].T)
            scores = scores_of(columns, X, self._manhattan)
            own = np.flatnonzero((self._kept >= start) & (self._kept < start + length))
            if len(X) > 1:
                scores[own, self._kept[own] - start] = -np.inf
            scores -= scores.max(axis=0)
            np.maximum(scores, LOWEST_EXPONENT * self._temperature, out=scores)
            chances = np.exp(scores / self._temperature, out=scores)
            chances /= chances.sum(axis=0)
            yield rows, columns, chances


def _error(train: TrainingSet, aims: np.ndarray, kept: np.ndarray, prototypes: Prototypes) -> float:
    """Return the squared error of 1-NN, in which no row is served by its own prototype."""
    nearest = _other_prototypes(train, kept, prototypes.X, 1).rows[:, 0]
    return float(np.square(prototypes.y[nearest] - aims).sum())


def _other_prototypes(train: TrainingSet, kept: np.ndarray, X: np.ndarray, k: int) -> Neighbours:
    """Find each row's k nearest prototypes, leaving out its own. With too few, the last repeats."""
    near, squared = k_nearest(euclidean(X)._replace(manhattan=train.manhattan), k + 1, train.X)
    is_own = kept[near] == np.arange(len(near))[:, np.newaxis]
    ranks = np.minimum(np.arange(near.shape[1]) + is_own.cumsum(axis=1), near.shape[1] - 1)[:, :k]
    return Neighbours(np.take_along_axis(near, ranks, 1), np.take_along_axis(squared, ranks, 1))
