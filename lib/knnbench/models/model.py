"""A fitted model, which scoring, plots, exports and the estimators all ask.

raw rows → preprocessor → [projection] → prototypes or a predictor → predictions
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from knnbench.core.errors import InputError
from knnbench.models import voting
from knnbench.models.calibration import Calibration
from knnbench.models.projection import project
from knnbench.models.prototypes import PrototypeSet
from knnbench.neighbours.distance import Points, euclidean
from knnbench.neighbours.majority import majority
from knnbench.neighbours.search.nearest import k_nearest
from knnbench.preprocessing.preprocessor import Preprocessor


class TrainingRows(NamedTuple):
    """The rows among which a predictor finds neighbours, in its own order."""

    rows: np.ndarray  # their numbers in the data set
    y: np.ndarray


class Nearest(NamedTuple):
    """The nearest prototypes or training rows of some rows, as [row, rank]."""

    rows: np.ndarray  # numbers in the data set, or positions among generated prototypes
    y: np.ndarray  # their classes, or their targets along a third axis
    distances: np.ndarray


@dataclass(frozen=True)
class Model:
    """Predicts by a vote of the k nearest prototypes, unless it has a `predictor`."""

    preprocessor: Preprocessor
    prototypes: PrototypeSet | None = None
    k: int = 1
    # A row is classified by `row of X @ projection`, and generated prototypes lie in that space.
    # A vector stands for a diagonal matrix.
    projection: np.ndarray | None = None
    predictor: Any = None  # its methods are those of an `ExactModel`
    training: TrainingRows | None = None  # for a predictor that has `nearest`
    calibration: Calibration | None = None  # for probabilities from the nearest prototypes

    @classmethod
    def of_predictor(
        cls, preprocessor: Preprocessor, predictor: Any, rows: np.ndarray, y: np.ndarray
    ) -> "Model":
        """Return the model of a predictor that was fitted to these rows of the data set."""
        training = TrainingRows(rows, y) if hasattr(predictor, "nearest") else None
        return cls(preprocessor, predictor=predictor, training=training)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """Predict rows that are in the data's own units."""
        return self.predict_coordinates(self.preprocessor.transform(inputs))

    def predict_coordinates(self, coordinates: np.ndarray) -> np.ndarray:
        """Predict rows that the preprocessor has already transformed."""
        if self.predictor:
            return self.predictor.predict(coordinates)
        voters = self.voters(coordinates)
        return voters[:, 0] if self.k == 1 else majority(voters)

    @property
    def has_probabilities(self) -> bool:
        return bool(self.calibration) or hasattr(self.predictor, "predict_proba")

    def predict_proba(self, inputs: np.ndarray) -> np.ndarray:
        """Return probabilities as [row, class], for rows that are in the data's own units."""
        if not self.has_probabilities:
            raise InputError("this model gives no probabilities")
        coordinates = self.preprocessor.transform(inputs)
        if not self.calibration:
            return self.predictor.predict_proba(coordinates)
        distances, predicted = self.class_distances(coordinates, self.calibration.classes)
        return self.calibration.probabilities(distances, predicted)

    def nearest(self, inputs: np.ndarray, k: int) -> Nearest:
        """Find the k nearest prototypes or training rows, or all of them if there are fewer."""
        coordinates = self.preprocessor.transform(inputs)
        if self.training:
            (numbers, y), found = (
                self.training,
                self.predictor.nearest(coordinates, k * self._copies),
            )
        elif self.prototypes:
            numbers, y = np.arange(len(self.y)) if self.rows is None else self.rows, self.y
            found = k_nearest(self.points, k * self._copies, self.queries(coordinates))
        else:
            raise InputError("this model holds no prototypes or rows to measure a distance to")
        positions, squared = found
        if self._copies > 1:
            ranks = _first_occurrences(numbers[positions], k)
            positions, squared = (np.take_along_axis(each, ranks, axis=1) for each in found)
        return Nearest(numbers[positions], y[positions], np.sqrt(squared))

    def class_distances(
        self, coordinates: np.ndarray, classes: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the squared distance to each class's nearest prototype, and the nearest class.

        The distances are [row, class], and infinite for a class that has no prototype.
        """
        queries = self.queries(coordinates)
        distances = np.full((len(queries), classes), np.inf)
        positions = np.zeros(distances.shape, int)
        for label, (members, points) in self._points_by_class.items():
            found = k_nearest(points, 1, queries)
            distances[:, label] = found.squared_distances[:, 0]
            positions[:, label] = members[found.rows[:, 0]]
        positions[distances > distances.min(axis=1, keepdims=True)] = len(self.y)
        return distances, positions.argmin(axis=1)

    def voters(self, coordinates: np.ndarray) -> np.ndarray:
        """Return the classes of the k nearest prototypes as [row, rank], nearest first."""
        return voting.voters(self.points, self.y, self.k, self.queries(coordinates))

    def matrix(self, coordinates: np.ndarray) -> np.ndarray:
        """Return rows as an ordinary matrix, in the same space as `X`."""
        if self.projection is None:
            return self.preprocessor.matrix(coordinates)
        return project(coordinates, self.preprocessor.layout, self.projection)

    @property
    def X(self) -> np.ndarray:
        """The prototypes as an ordinary matrix."""
        values = self._prototypes.values
        return values if self.is_generated else self.matrix(values)

    @property
    def y(self) -> np.ndarray:
        """The classes or targets of the prototypes."""
        return self._prototypes.y

    @property
    def rows(self) -> np.ndarray | None:
        """The numbers of the prototypes in the data set, or None if they were generated."""
        return self._prototypes.rows

    @property
    def is_generated(self) -> bool:
        return self.rows is None

    def prototype_inputs(self) -> np.ndarray:
        """Return the prototypes in the data's own units, with nominal inputs rounded to a level."""
        if self.projection is not None:
            raise ValueError("projected prototypes have no values in the data's own units")
        return self.preprocessor.inverse_transform(self.X)

    @property
    def _prototypes(self) -> PrototypeSet:
        if self.prototypes is None:
            raise ValueError("this model has a predictor, and no prototypes")
        return self.prototypes

    def queries(self, coordinates: np.ndarray) -> np.ndarray:
        """Return rows in the space of `points`."""
        return self.matrix(coordinates) if self.is_generated else coordinates

    @cached_property
    def _copies(self) -> int:
        """The most copies that it holds of one row. A count in `sample_weight` makes copies."""
        numbers = self.training.rows if self.training else self.rows
        return 1 if numbers is None else int(np.bincount(numbers).max())

    @cached_property
    def _points_by_class(self) -> dict[int, tuple[np.ndarray, Points]]:
        members = {label: np.flatnonzero(self.y == label) for label in np.unique(self.y).tolist()}
        return {label: (own, self.points.take(own)) for label, own in members.items()}

    @cached_property
    def points(self) -> Points:
        """The prototypes with their metric."""
        if self.is_generated:
            return euclidean(self.X)._replace(manhattan=self.preprocessor.manhattan)
        return self.preprocessor.points(self._prototypes.values)


def _first_occurrences(numbers: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of the first `count` different numbers in each row."""
    order = numbers.argsort(axis=1, kind="stable")
    is_repeat = np.diff(np.take_along_axis(numbers, order, axis=1), axis=1, prepend=-1) == 0
    np.put_along_axis(is_repeat, order, is_repeat.copy(), axis=1)
    return is_repeat.argsort(axis=1, kind="stable")[:, : min(count, (~is_repeat).sum(axis=1).min())]


def points_in(predictor: Any) -> Iterator[Points]:
    """Yield the sets of rows that a predictor, or any of its parts, holds."""
    if isinstance(predictor, Points):
        yield predictor
    elif is_dataclass(predictor):
        yield from points_in([getattr(predictor, field.name) for field in fields(predictor)])
    elif isinstance(predictor, list | tuple):
        for part in predictor:
            yield from points_in(part)
