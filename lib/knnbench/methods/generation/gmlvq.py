"""Generalized matrix LVQ: prototypes and a full matrix of relevances, learned by gradient descent.

P. Schneider, M. Biehl and B. Hammer, "Adaptive relevance matrices in learning vector
quantization", Neural Computation 21 (2009).

The cost, the square matrix and its normalisation are the paper's, and the inputs are standardised.
A step uses a batch of rows, where the paper uses one. The gradient is scaled to a set length, so
that no learning rate has to be found for each data set. The limited rank for wide data is from
K. Bunte et al., "Limited rank matrix learning, discriminative dimension reduction and
visualization", Neural Networks 26 (2012).
"""

from typing import Annotated

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.generation.common.soft_nearest import scores_of
from knnbench.methods.generation.common.starting_model import (
    MOST_ROWS,
    deviations,
    principal_axes,
    rough_centres,
)
from knnbench.methods.parameters import Count, Size, count_of
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.methods.selection.common.quotas import apportion
from knnbench.methods.weights import ClassWeight, row_weights

REFERENCES = ["schneider2009gmlvq", "bunte2012limited"]
TAKES_SAMPLE_WEIGHT = True

BATCH = 128
# How far the first step moves a typical prototype, and the matrix, whose norm is 1.
PROTOTYPE_STEP, MATRIX_STEP = 0.1, 0.02
PER_CLASS = 3


def job_cost(size: ProblemSize, params: Params) -> Cost:
    count = count_of(params["size"], size.train) or PER_CLASS * size.outputs
    rank = min(params["max_rank"], size.columns)
    products = rank * (size.columns * (5 * BATCH + 2 * count) + BATCH * count)
    return Cost(
        40 * size.columns * (size.train + rank + count) + 1e8,
        params["steps"] * (5e-4 + 2e-10 * products + 1e-8 * BATCH * count) + 1,
    )


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    size: Size = 0,
    steps: Count = 500,
    steepness: Annotated[float, {"minimum": 0, "maximum": 100}] = 4,
    max_rank: Count = 256,
    class_weight: ClassWeight = "uniform",
) -> Prototypes:
    """Learn the prototypes and the matrix.

    Parameters
    ----------
    size
        The number of prototypes or, as a float, their share of the rows. At 0, each class gets
        three.
    steps
        The number of gradient steps, each on 128 rows.
    steepness
        The slope of the logistic function through which a row's margin passes. At 0, the cost is
        the margin itself.
    max_rank
        The matrix is square for data with up to this many columns. For wider data it has this many
        columns, and starts from the principal axes.
    class_weight
        The weight of each class in the cost. "balanced" gives all classes the same total weight.
    """
    weights = row_weights(train, class_weight)
    mean, deviation = train.X.mean(axis=0), deviations(train.X)
    rows = ((train.X - mean) / deviation).astype(np.float32)
    counts = np.minimum(np.bincount(train.y), PER_CLASS)
    if size:
        counts = apportion(size, train.y, np.bincount(train.y, weights))
    classes = np.repeat(np.arange(len(counts)), counts)
    # A row has a margin only if its own class and some other class have prototypes.
    chances = weights * (counts[train.y] > 0)
    with threadpool_limits(1, "blas"):
        prototypes = rough_centres(rows, train.y, counts, rng)
        matrix = principal_axes(rows[:MOST_ROWS], max_rank, rng)
        matrix /= np.linalg.norm(matrix)
        batches = rng.choice(len(rows), (steps, BATCH), p=chances / chances.sum())
        for step, batch in enumerate(batches if np.count_nonzero(counts) > 1 else ()):
            is_own = classes[:, np.newaxis] == train.y[batch]
            slopes = gradients(rows[batch], is_own, prototypes, matrix, steepness, train.manhattan)
            lengths = PROTOTYPE_STEP * len(prototypes) ** 0.5, MATRIX_STEP
            for values, slope, length in zip((prototypes, matrix), slopes, lengths, strict=True):
                values -= length * (1 - step / steps) * (slope / (np.linalg.norm(slope) or 1))
            matrix /= np.linalg.norm(matrix)  # the relevances add up to 1
        projection = matrix / deviation[:, np.newaxis]
        return Prototypes(prototypes @ matrix + mean @ projection, classes, projection)


def gradients(
    rows: np.ndarray,
    is_own: np.ndarray,
    prototypes: np.ndarray,
    matrix: np.ndarray,
    steepness: float,
    manhattan: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cost's gradients with respect to the unprojected prototypes and the matrix.

    A row's margin is (a - b) / (a + b), where a and b are its distances to the nearest prototypes
    of its own class and of the others. `is_own` is [prototype, row].
    """
    projected, places = rows @ matrix, prototypes @ matrix
    scores = scores_of(np.ascontiguousarray(projected.T), places, manhattan)
    nearest = np.array(
        [np.where(kind, scores, -np.inf).argmax(axis=0) for kind in (is_own, ~is_own)]
    )
    differences = projected - places[nearest]  # [kind, row, axis]
    directions = np.sign(differences) if manhattan else differences
    a, b = np.einsum("krx,krx->kr", differences, directions)
    total = np.maximum(a + b, 1e-12)
    slopes = np.array([b, -a]) * ((2 if manhattan else 4) / total**2)
    if steepness:
        slopes *= steepness / (2 * np.cosh(steepness * (a - b) / total / 2).clip(max=1e9)) ** 2
    pulls = slopes[..., np.newaxis] * directions
    is_nearest = np.arange(len(places))[:, np.newaxis] == nearest.ravel()
    in_places = -(is_nearest.astype(np.float32) @ pulls.reshape(nearest.size, -1))
    return in_places @ matrix.T, rows.T @ pulls.sum(axis=0) + prototypes.T @ in_places
