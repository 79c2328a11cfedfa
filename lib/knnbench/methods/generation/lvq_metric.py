"""Prototypes and a metric that are learned together, in a model of a few kilobytes.

The method is our own. It belongs to the family of GMLVQ (P. Schneider, M. Biehl and B. Hammer,
2009), Stochastic Neighbor Compression (M. Kusner et al., 2014) and ProtoNN (C. Gupta et al., 2017).
Unlike those, it learns from the probabilities that `knn-metric` gives to real and made-up rows.
"""

from bisect import bisect
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from knnbench.core.errors import InputError
from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.generation.common.joint_descent import BATCH, Parameters, descend_jointly
from knnbench.methods.generation.common.rounding import PRECISIONS, Precision, rounded
from knnbench.methods.generation.common.starting_model import (
    MOST_ROWS,
    nearest_prototypes,
    principal_axes,
    rough_centres,
)
from knnbench.methods.generation.common.teacher import (
    Examples,
    labelled_examples,
    taught_examples,
)
from knnbench.methods.model_size import model_bytes
from knnbench.methods.parameters import Size, count_of
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.methods.selection.common.quotas import apportion
from knnbench.methods.weights import ClassWeight, row_weights

REFERENCES = ["schneider2009gmlvq", "kusner2014snc", "gupta2017protonn", "bucilua2006compression"]
TAKES_SAMPLE_WEIGHT = True

DENSITY = 1.25  # the default number of prototypes is this times the root of rows times classes
LEAST_RANK, MOST_RANK = 16, 48  # between these, the default rank is the number of classes
FARTHEST = 30.0  # deviations from the mean, at which a value is clipped during the descent
CLASS_EMPHASIS = 3.0  # the weight of the classes' means among the rows, for the principal axes
FIRST_SHARPNESS = 2.0  # a row's mean squared distance to its prototype, at the start
# Rounding may change this share of the examples' classes, and lose a tenth as much accuracy.
CHANGED_SHARE = 0.015
JITTER, MOST_JITTER = 0.03, 0.9
STEPS = 6
_CHECKED_ROWS = 5000


class Shape(NamedTuple):
    count: int  # of prototypes
    rank: int

    @property
    def steps(self) -> int:
        return int(np.clip(STEPS * self.count, 600, 12_000))


def job_cost(size: ProblemSize, params: Params) -> Cost:
    limit = params["max_bytes"]
    shape = _wanted_shape(size.train, size.columns, size.outputs, params["size"], 0, limit)
    count = min(shape.count, limit // min(size.columns, LEAST_RANK) + 1) if limit else shape.count
    examples = size.train + _made_up_rows(size.columns, count)
    step_seconds = 3e-4 + BATCH * (count * (5e-9 + 3e-10 * shape.rank) + 1e-8 * size.columns)
    return Cost(
        examples * (100 * size.columns + 200 * size.outputs + 2000) + 2e4 * count + 3e8,
        shape._replace(count=count).steps * step_seconds
        + examples * (2e-4 + 4 * size.train * size.pair_seconds)
        + 2,
    )


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    size: Size = 0,
    max_bytes: Annotated[int, {"minimum": 0}] = 0,
    rank: Annotated[int, {"minimum": 0}] = 0,
    teacher: bool = True,
    class_weight: ClassWeight = "uniform",
) -> Prototypes:
    """Learn the prototypes and the projection, and round both.

    Parameters
    ----------
    size
        The number of prototypes or, as a float, their share of the rows. At 0, it follows from
        the numbers of rows and classes, or from `max_bytes`.
    max_bytes
        The greatest size of the prototypes, their classes and the projection together. A model may
        be smaller, if the rows are too few for more prototypes. At 0, there is no limit.
    rank
        The number of columns of the projection. At 0, it follows from the numbers of inputs and
        classes, and from `max_bytes`.
    teacher
        Whether to learn from the probabilities that `knn-metric` gives to real and made-up rows.
        Otherwise the training rows' own classes are used, which is faster and less accurate.
    class_weight
        The weight of each class. "balanced" gives all classes the same total weight.
    """
    labels, y = np.unique(train.y, return_inverse=True)
    (rows, columns), weights = train.X.shape, row_weights(train, class_weight)
    wanted = _wanted_shape(rows, columns, len(labels), size, rank, max_bytes)
    # What the user has set stays as it is, and every class needs a prototype.
    least = Shape(wanted.count if size else len(labels), wanted.rank if rank else 1)

    def fitting(shape: Shape, precision: Precision) -> Shape:
        if not max_bytes:
            return shape
        return _shape_within(max_bytes, shape, least, columns, labels[-1], precision)

    shape = fitting(wanted, PRECISIONS[1])
    with threadpool_limits(1, "blas"):
        if teacher and 1 < len(labels) < rows:
            made_up = _made_up_rows(columns, shape.count)
            examples = taught_examples(train, y, class_weight, made_up, rng)
        else:
            examples = labelled_examples(train, y, weights)
        while True:
            model, precision = _learn(examples, y, shape, train.manhattan, rng)
            # Rows that lie far from the origin need wider types, which leave room for less.
            if not max_bytes or _bytes(shape, columns, labels[-1], precision) <= max_bytes:
                return Prototypes(model.X, labels[model.y], model.projection)
            shape = fitting(shape, precision)


def _made_up_rows(columns: int, prototypes: int) -> int:
    """Wide rows take the teacher longer, and the forest that a fit is measured against no more."""
    return max(4000 if columns < 400 else 1400, 8 * prototypes)


def _wanted_shape(
    rows: int, columns: int, classes: int, size: float, rank: int, max_bytes: int
) -> Shape:
    count = max(round(DENSITY * (rows * classes) ** 0.5), rows // 5 if max_bytes else 0)
    rank = rank or int(np.clip(classes, LEAST_RANK, MOST_RANK)) * (2 if max_bytes else 1)
    return Shape(count_of(size or count, rows), min(rank, columns))


def _bytes(shape: Shape, columns: int, last_label: int, precision: Precision) -> int:
    """Return the greatest size that a model of this shape can have."""

    def widest(kind: type, *dimensions: int) -> np.ndarray:
        values = np.zeros(dimensions, kind)
        values[0, 0] = -np.iinfo(kind).max if issubclass(kind, np.integer) else 0.1
        return values

    prototypes = widest(precision.prototypes, *shape)
    projection = widest(precision.projection, columns, shape.rank)
    return model_bytes((prototypes, np.full(shape.count, last_label), projection))


def _shape_within(
    max_bytes: int, wanted: Shape, least: Shape, columns: int, last_label: int, precision: Precision
) -> Shape:
    """Shrink the wanted shape until it fits. The projection gets at most half of the bytes."""

    def size(count: int, rank: int) -> int:
        return _bytes(Shape(count, rank), columns, last_label, precision)

    if (needed := size(*least)) > max_bytes:
        raise InputError(
            f"`max_bytes` is {max_bytes:,}, but {least.count:,} prototypes and a projection of "
            f"{columns:,} columns to {least.rank:,} need {needed:,} bytes"
        )
    count, rank = wanted
    while rank > least.rank and (
        2 * size(1, rank) > max_bytes + size(1, 1) or size(least.count, rank) > max_bytes
    ):
        rank -= 1
    counts = range(least.count, count + 1)
    return Shape(counts[bisect(counts, max_bytes, key=lambda each: size(each, rank)) - 1], rank)


def _learn(
    examples: Examples, y: np.ndarray, shape: Shape, manhattan: bool, rng: Generator
) -> tuple[Prototypes, Precision]:
    """Return a rounded model of the examples, of which the first have the classes `y`."""
    X, targets, weights, scales = examples
    origin = np.median(X[: len(y)], axis=0)
    rows = (X - origin) * scales
    reach = FARTHEST * np.quantile(np.abs(rows).max(axis=1), 0.9) or 1.0
    rows = rows.clip(-reach, reach)
    centre = rows[: len(y)].mean(axis=0)
    unit = float(np.linalg.norm(rows[: len(y)].std(axis=0))) or 1.0
    rows, scales = ((rows - centre) / unit).astype(np.float32), scales / unit
    origin = origin + centre / unit / np.where(scales > 0, scales, np.inf)

    labels = np.append(y, targets[len(y) :].argmax(axis=1))
    counts = apportion(shape.count, labels, np.sqrt(np.bincount(labels, weights)))
    start = _start(rows, targets, labels, counts, shape.rank, rng)
    kept, classes = counts > 0, np.repeat(np.arange(len(counts)), counts)
    learned = descend_jointly(
        start,
        counts[kept],
        rows,
        targets[:, kept],
        weights,
        shape.steps,
        _jitter(rows),
        manhattan,
        rng,
    )
    prototypes, projection = (each.astype(np.float64) for each in learned.model())
    projection *= scales[:, np.newaxis]

    sample = rng.permutation(len(X))[:_CHECKED_ROWS]
    centred = X[sample] - origin
    before = classes[nearest_prototypes(centred @ projection, prototypes, manhattan)]
    sizes = {each: _bytes(shape, len(scales), 0, each) for each in PRECISIONS}
    for precision in sorted(PRECISIONS, key=sizes.__getitem__):
        places, matrix = rounded(prototypes, projection, origin, precision)
        after = classes[nearest_prototypes(centred @ matrix, places - origin @ matrix, manhattan)]
        lost = np.average(targets[sample, before] - targets[sample, after], weights=weights[sample])
        if np.mean(before != after) <= CHANGED_SHARE and lost <= CHANGED_SHARE / 10:
            break
    return Prototypes(places, classes, matrix), precision


def _start(
    rows: np.ndarray,
    targets: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
    rank: int,
    rng: Generator,
) -> Parameters:
    """Start from the principal axes, and from each class's k-means centres along them."""
    sample = rng.permutation(len(rows))[:MOST_ROWS]
    means = targets[sample].T @ rows[sample] / np.sqrt(targets[sample].sum(axis=0) + 1)[:, None]
    matrix = principal_axes(np.vstack([rows[sample], CLASS_EMPHASIS * means]), rank, rng)
    matrix /= np.linalg.norm((rows[sample] @ matrix).std(axis=0)) or 1
    projected = rows @ matrix
    prototypes = rough_centres(projected, labels, counts, rng)
    misses = projected[sample] - prototypes[nearest_prototypes(projected[sample], prototypes)]
    spread = max(np.square(misses).sum(axis=1).mean(), 0.02)
    zoom = np.log([FIRST_SHARPNESS / spread]) / 2
    return Parameters(prototypes, matrix, np.zeros((len(matrix), 1)), zoom)


def _jitter(rows: np.ndarray) -> np.ndarray:
    """Return the deviation of the noise for each column. It grows with the number that matter."""
    variances = rows.var(axis=0)
    columns = variances.sum() ** 2 / (variances @ variances or 1)
    return min(JITTER * columns**0.5, MOST_JITTER) * np.sqrt(variances)
