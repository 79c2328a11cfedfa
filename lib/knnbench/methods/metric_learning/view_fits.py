"""The two ways in which `knn-metric` estimates a row's classes or labels under a learned metric.

Both return scores as [query, class or label, estimate]. These are near probabilities, but may lie
outside the range from 0 to 1.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from knnbench.methods.metric_learning import gaussian_process
from knnbench.methods.metric_learning.directions import Directions
from knnbench.methods.metric_learning.gaussian_process import Labelled
from knnbench.methods.metric_learning.input_weights import weighted
from knnbench.methods.metric_learning.kriging import NOISES, kriging_weights
from knnbench.methods.metric_learning.level_ranks import RankedInputsAndLevels
from knnbench.methods.metric_learning.representations import Representation, WithCaches
from knnbench.neighbours.distance import Points
from knnbench.neighbours.search.nearest import Neighbours, k_nearest

NEGLIGIBLE = 1e-4  # even a very light input can decide between rows that agree in the others
VOTE_DECAY = 4.0  # a neighbour at the mean distance has the vote exp(-VOTE_DECAY)


@dataclass(frozen=True)
class View(WithCaches):
    """A representation of the inputs, with a weight for each of its columns."""

    inputs: Representation | RankedInputsAndLevels | Directions
    weights: np.ndarray

    @cached_property
    def points(self) -> Points:
        return weighted(self.inputs.points, self.weights, NEGLIGIBLE)

    def transform(self, coordinates: np.ndarray) -> np.ndarray:
        return weighted(self.inputs.transform(coordinates), self.weights, NEGLIGIBLE).values


@dataclass(frozen=True)
class LocalFits:
    """Kriging from a row's k nearest rows, linear or curved and at two noises, and their vote."""

    view: View
    k: int
    y: np.ndarray  # classes, or a 0/1 column for each label
    n_classes: int
    row_weights: np.ndarray

    prior = (0.25, 0.5, 1.0, 1.0, 1.0)  # each estimate's weight before blending

    def scores(self, coordinates: np.ndarray) -> np.ndarray:
        queries = self.view.transform(coordinates)
        return self._scores(queries, k_nearest(self.view.points, self.k, queries))

    def left_out_scores(self, rows: np.ndarray) -> np.ndarray:
        points = self.view.points
        return self._scores(points.values[rows], k_nearest(points, self.k, rows=rows))

    def _scores(self, queries: np.ndarray, near: Neighbours) -> np.ndarray:
        points, count = self.view.points, len(queries)
        fits = kriging_weights(points, self.row_weights, queries, near.rows, NOISES)
        distances = near.squared_distances ** (0.5 if points.manhattan else 1)
        relative = distances / np.maximum(distances.mean(axis=1, keepdims=True), 1e-300)
        votes = self.row_weights[near.rows] * np.exp(-VOTE_DECAY * relative)
        if self.y.ndim == 2:
            votes /= votes.sum(axis=1, keepdims=True)
            weights = np.dstack([fits.reshape(count, NOISES.size, -1).swapaxes(1, 2), votes])
            labels = (self.y[rows].astype(float) for rows in near.rows)
            return np.stack([own.T @ each for own, each in zip(labels, weights, strict=True)])
        # Add up the neighbours' weights by class, which costs no more where the classes are many.
        cells = (np.arange(count)[:, np.newaxis] * self.n_classes + self.y[near.rows]).ravel()
        sums = [
            np.bincount(cells, weights.ravel(), count * self.n_classes)
            for weights in [*fits.reshape(count, NOISES.size, -1).swapaxes(0, 1), votes]
        ]
        return np.stack(sums, axis=1).reshape(count, self.n_classes, -1)


@dataclass(frozen=True)
class GlobalFit:
    """Kriging from the same many rows for every query, which is smoother than a local fit."""

    view: View
    rows: np.ndarray
    coefficients: np.ndarray  # [row, class]

    prior = (3.5,)

    @classmethod
    def fit(
        cls, view: View, noise: float, data: Labelled, rows: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        """Return the fit to `rows`, and their leave-one-out scores."""
        sample = data._replace(points=view.points).take(rows)
        coefficients, left_out = gaussian_process.fit_all_rows(sample, noise)
        return cls(view, rows, coefficients), left_out[:, :, np.newaxis]

    def scores(self, coordinates: np.ndarray) -> np.ndarray:
        points, queries = self.view.points.take(self.rows), self.view.transform(coordinates)
        scores = gaussian_process.predict_from_all_rows(points, self.coefficients, queries)
        return scores[:, :, np.newaxis]
