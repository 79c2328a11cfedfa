"""Prototypes and a metric that are learned together, in a model of a few kilobytes.

The method is our own. It belongs to the family of GMLVQ (P. Schneider, M. Biehl and B. Hammer,
2009), Stochastic Neighbor Compression (M. Kusner et al., 2014) and ProtoNN (C. Gupta et al., 2017).
Unlike those, it learns from the probabilities that `knn-metric` gives to real and made-up rows.
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from knnbench.core.errors import InputError
from knnbench.methods.classification import knn_metric
from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.generation.common import teacher as teaching
from knnbench.methods.generation.common.joint_descent import BATCH, Parameters, descend_jointly
from knnbench.methods.generation.common.model_shape import Budget, Shape, wanted_shape
from knnbench.methods.generation.common.rounding import PRECISIONS, Precision, rounded
from knnbench.methods.generation.common.starting_model import (
    MOST_ROWS,
    nearest_prototypes,
    principal_axes,
    rough_centres,
)
from knnbench.methods.generation.common.teacher import Examples
from knnbench.methods.parameters import Size
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.methods.selection.common.quotas import apportion
from knnbench.methods.weights import ClassWeight

REFERENCES = ["schneider2009gmlvq", "kusner2014snc", "gupta2017protonn", "bucilua2006compression"]
TAKES_SAMPLE_WEIGHT = True

STEPS, STEPS_PER_PROTOTYPE, ROWS_PER_STEP = (600, 15_000), 8, 3
FARTHEST = 30.0  # values are clipped at this many times a typical row's largest one
CLASS_EMPHASIS = 3.0  # the weight of the classes' means among the rows, for the principal axes
FIRST_SHARPNESS = 2.0  # the mean squared distance from a row to its prototype, at the start
# Rounding is harmless if it changes the class of at most the share HARMLESS_CHANGE of the examples,
# and loses at most HARMLESS_LOSS of accuracy.
HARMLESS_CHANGE, HARMLESS_LOSS = 0.015, 0.0015
BEARABLE_LOSS = 0.015  # if `max_bytes` forces a greater loss, fewer values in wider types do better
CHECKED_ROWS = 5000


class Rounding(NamedTuple):
    precision: Precision
    model: Prototypes
    changed: float  # the share of the examples whose class it changes
    lost: float  # the accuracy that it loses on them

    @property
    def is_harmless(self) -> bool:
        return self.changed <= HARMLESS_CHANGE and self.lost <= HARMLESS_LOSS


def job_cost(size: ProblemSize, params: Params) -> Cost:
    limit = params["max_bytes"]
    count, rank = wanted_shape(
        size.train, size.columns, size.outputs, params["size"], params["rank"], limit > 0
    )
    count, known = min(count, limit or count), min(size.train, MOST_ROWS)
    teacher = knn_metric.job_cost(
        size._replace(train=known, rows=known + 2 * teaching.MADE_UP_ROWS[1]),
        knn_metric.classify.__kwdefaults__ or {},
    )
    step = 3e-4 + BATCH * (count * (5e-9 + 3e-10 * rank) + 4e-8 * size.columns)
    examples = size.train + teaching.MADE_UP_ROWS[1]
    return Cost(
        teacher.memory + examples * (64 * size.columns + 16 * size.outputs) + 1e4 * count + 1e8,
        teacher.seconds + _steps(size.train, count) * step + 2e-7 * examples * size.columns + 1,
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
        the numbers of rows and classes, or from `max_bytes`. If it is less than the number of
        classes, the lightest classes get no prototype.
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
    rows, columns = train.X.shape
    shape = wanted_shape(rows, columns, len(labels), size, rank, max_bytes > 0)
    # A given `size` or `rank` never shrinks. Without a `size`, each class keeps a prototype.
    least = Shape(shape.prototypes if size else len(labels), shape.rank if rank else 1)
    budget, precision = Budget(max_bytes or np.inf, least, columns, labels[-1]), PRECISIONS[0]
    if not budget.allows(least, precision):
        raise InputError(
            f"`max_bytes` is {max_bytes:,}, but {least.prototypes:,} prototypes and a projection "
            f"of {columns:,} columns to {least.rank:,} need {budget.size(least, precision):,} bytes"
        )

    with threadpool_limits(1, "blas"):
        if teacher and 1 < len(labels) < rows:
            examples = teaching.taught_examples(train, y, class_weight, rng)
        else:
            examples = teaching.labelled_examples(train, y, class_weight)
        while True:
            shape = budget.shrunk(shape, precision)
            model, origin = _learn(examples, y, shape, train.manhattan, rng)
            by_size = sorted(PRECISIONS, key=lambda each: budget.size(shape, each))
            allowed = []
            for tried in _roundings(model, origin, by_size, examples, train.manhattan, rng):
                if budget.allows(shape, tried.precision):
                    allowed.append(tried)
                if tried.is_harmless:
                    break
            best = allowed[-1] if allowed[-1] is tried else min(allowed, key=lambda each: each.lost)
            # Rows that lie far from the origin, or in very different units, need wider types.
            precision = tried.precision
            if best is tried or best.lost <= BEARABLE_LOSS or not budget.allows(least, precision):
                return Prototypes(best.model.X, labels[best.model.y], best.model.projection)


def _steps(rows: int, prototypes: int) -> int:
    return int(np.clip(max(STEPS_PER_PROTOTYPE * prototypes, rows / ROWS_PER_STEP), *STEPS))


def _learn(
    examples: Examples, y: np.ndarray, shape: Shape, manhattan: bool, rng: Generator
) -> tuple[Prototypes, np.ndarray]:
    """Learn from the examples, of which the first have the classes `y`.

    Return the model and an origin. Its prototypes lie among `(row - origin) @ projection`.
    """
    X, targets, weights, scales = examples
    origin = np.median(X[: len(y)], axis=0)
    rows = _clipped((X - origin) * scales).astype(np.float32)
    centre, unit = rows.mean(axis=0), float(np.linalg.norm(rows.std(axis=0))) or 1.0
    rows = (rows - centre) / unit
    origin += centre / np.where(scales > 0, scales, np.inf)

    labels = np.append(y, targets[len(y) :].argmax(axis=1))
    counts = apportion(shape.prototypes, labels, np.sqrt(np.bincount(labels, weights)))
    start = _start(rows, targets, labels, counts, shape.rank, rng)
    kept, steps = counts > 0, _steps(len(y), shape.prototypes)
    learned = descend_jointly(
        start, counts[kept], rows, targets[:, kept], weights, steps, manhattan, rng
    )
    prototypes, matrix = (each.astype(np.float64) for each in learned.model())
    classes = np.repeat(np.arange(len(counts)), counts)
    return Prototypes(prototypes, classes, matrix * (scales / unit)[:, np.newaxis]), origin


def _clipped(rows: np.ndarray) -> np.ndarray:
    """Clip the outliers of centred and scaled rows, which would otherwise steer the descent."""
    median, typical = np.quantile(np.abs(rows).max(axis=1), [0.5, 0.9])
    if typical > FARTHEST * max(median, 1):  # over a tenth of the rows hold an outlier
        typical = median
    reach = FARTHEST * typical or np.inf
    return rows.clip(-reach, reach)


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


def _roundings(
    model: Prototypes,
    origin: np.ndarray,
    precisions: list[Precision],
    examples: Examples,
    manhattan: bool,
    rng: Generator,
) -> Iterator[Rounding]:
    """Round the model to each precision in turn, and measure the harm on some examples."""
    assert model.projection is not None
    sample = rng.permutation(len(examples.X))[:CHECKED_ROWS]
    centred, targets = examples.X[sample] - origin, examples.targets

    def classified(prototypes: np.ndarray, projection: np.ndarray) -> np.ndarray:
        unit = np.abs(prototypes).max() or 1.0  # keeps their squares within single precision
        rows = (centred @ projection / unit).clip(-1e15, 1e15)
        return model.y[nearest_prototypes(rows, prototypes / unit, manhattan)]

    before = classified(model.X, model.projection)
    for precision in precisions:
        prototypes, projection = rounded(model.X, model.projection, origin, precision)
        after = classified(prototypes - origin @ projection, projection)
        losses = targets[sample, before] - targets[sample, after]
        yield Rounding(
            precision,
            Prototypes(prototypes, model.y, projection),
            changed=float(np.mean(before != after)),
            lost=float(np.average(losses, weights=examples.weights[sample])),
        )
