"""How many prototypes `lvq-metric` learns, and in how many dimensions."""

from bisect import bisect
from typing import NamedTuple

import numpy as np

from knnbench.methods.generation.common.rounding import Precision
from knnbench.methods.model_size import model_bytes
from knnbench.methods.parameters import count_of

DENSITY = 1.25  # the default number of prototypes is this times the root of rows times classes
RANKS = 16, 48  # between these, the default rank is the number of classes
# Under a limit on its bytes, a model may grow to one prototype for every ROWS_PER_PROTOTYPE rows,
# and to a rank of twice the number of classes, within RANKS_UNDER_LIMIT.
ROWS_PER_PROTOTYPE, RANKS_UNDER_LIMIT = 12, (40, 96)
PROJECTION_SHARE = 2 / 3  # the projection's greatest share of the bytes


class Shape(NamedTuple):
    prototypes: int
    rank: int


def wanted_shape(
    rows: int, columns: int, classes: int, size: float, rank: int, has_limit: bool
) -> Shape:
    """Return the shape before any limit on its bytes. A `size` or `rank` of 0 is chosen here."""
    count, usual_rank = round(DENSITY * (rows * classes) ** 0.5), np.clip(classes, *RANKS)
    if has_limit:
        count = max(count, rows // ROWS_PER_PROTOTYPE)
        usual_rank = np.clip(2 * classes, *RANKS_UNDER_LIMIT)
    return Shape(count_of(size or count, rows), min(rank or int(usual_rank), columns))


class Budget(NamedTuple):
    """The bytes that a model may take, and what else its size depends on."""

    max_bytes: float
    least: Shape
    columns: int
    last_class: int

    def size(self, shape: Shape, precision: Precision) -> int:
        """Return the greatest size that a model of this shape can have."""
        prototypes = _needing(precision.prototypes, shape)
        projection = _needing(precision.projection, (self.columns, shape.rank))
        return model_bytes((prototypes, np.full(shape.prototypes, self.last_class), projection))

    def allows(self, shape: Shape, precision: Precision) -> bool:
        return self.size(shape, precision) <= self.max_bytes

    def shrunk(self, shape: Shape, precision: Precision) -> Shape:
        """Return the largest shape within `shape` that fits. The least shape must fit."""
        if self.allows(shape, precision):
            return shape
        fixed = self.size(Shape(1, 1), precision)

        def is_too_high(rank: int) -> bool:
            share = (self.size(Shape(1, rank), precision) - fixed) / (self.max_bytes - fixed + 1)
            fits = self.allows(self.least._replace(rank=rank), precision)
            return share > PROJECTION_SHARE or not fits

        def is_too_many(count: int) -> bool:
            return not self.allows(Shape(count, rank), precision)

        least_count, rank = self.least
        rank += bisect(range(rank + 1, shape.rank + 1), False, key=is_too_high)
        further = bisect(range(least_count + 1, shape.prototypes + 1), False, key=is_too_many)
        return Shape(least_count + further, rank)


def _needing(kind: type, shape: tuple[int, int]) -> np.ndarray:
    """Return an array that no narrower type can hold."""
    values: np.ndarray = np.zeros(shape, kind)
    values[0, 0] = -np.iinfo(kind).max if issubclass(kind, np.integer) else 0.1
    return values
