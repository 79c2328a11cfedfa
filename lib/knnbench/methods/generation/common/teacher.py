"""The examples from which `lvq-metric` learns: rows, and a stronger classifier's view of them.

A model of a few prototypes overfits the labels of a small, noisy set. It does better if it imitates
a stronger classifier on many rows that are made up to resemble the real ones. The idea is from
C. Buciluă, R. Caruana and A. Niculescu-Mizil, "Model compression", KDD (2006).
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from knnbench.methods.generation.common.starting_model import deviations
from knnbench.methods.regression import knn_metric
from knnbench.methods.regression.common.interface import TrainingSet as RegressionSet
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.distance import Points, euclidean
from knnbench.neighbours.search.nearest import k_nearest

NEIGHBOURS = 10  # a row is mixed with some of this many nearest rows
SWAPPED_SHARE = 0.4  # of the inputs of a made-up row, which are taken from the neighbours
SHARPNESS = 3  # the teacher's probabilities are raised to this power, to stress the boundaries
TAIL, FENCE = 0.02, 4.0  # values beyond the TAIL quantiles by FENCE times their span are outliers


class Examples(NamedTuple):
    X: np.ndarray  # the training rows, followed by the made-up ones
    targets: np.ndarray  # [row, class] probabilities
    weights: np.ndarray  # [row]
    scales: np.ndarray  # [column of X] factors that make a first metric


def labelled_examples(train: TrainingSet, y: np.ndarray, weights: np.ndarray) -> Examples:
    """Return the training rows with their own classes, and scales that standardise them."""
    targets = np.eye(y.max() + 1, dtype=np.float32)[y]
    return Examples(train.X, targets, weights, standardising_scales(train))


def taught_examples(
    train: TrainingSet, y: np.ndarray, weights: np.ndarray, count: int, rng: Generator
) -> Examples:
    """Add `count` made-up rows, and let `knn-metric` give the targets and the inputs' weights."""
    own = labelled_examples(train, y, weights)
    regression = RegressionSet(train.points, own.targets.astype(float), np.arange(len(y)))
    teacher = knn_metric.fit(regression, rng, groups=0, k=40)
    relevance = (teacher.metrics[0].weights + teacher.metrics[1].weights)[train.layout.sources]
    scales = own.scales * np.sqrt(relevance)
    seeds = rng.choice(len(y), count, p=weights / weights.sum())
    space = euclidean((train.X - train.X[0]) * scales)
    coordinates = mixed_rows(train.points, seeds, space, rng)
    targets = teacher.predict(np.vstack([train.points.values, coordinates])).clip(1e-6)
    targets *= np.bincount(y, weights) / np.bincount(y)
    targets **= SHARPNESS
    return Examples(
        np.vstack([train.X, train.layout.to_matrix(coordinates)]),
        (targets / targets.sum(axis=1, keepdims=True)).astype(np.float32),
        np.append(weights, np.ones(count)),
        scales,
    )


def mixed_rows(points: Points, seeds: np.ndarray, space: Points, rng: Generator) -> np.ndarray:
    """Return the coordinates of a new row near each seed, made from its neighbours in `space`.

    Half of the new rows take some inputs from the neighbours, which keeps each input's own
    distribution. In the others the numbers move along differences between neighbours, which keeps
    their correlations. Nominal inputs are always taken whole.
    """
    distinct, positions = np.unique(seeds, return_inverse=True)
    near = k_nearest(space, NEIGHBOURS, rows=distinct, return_distance=False).rows
    values, count = points.values, len(seeds)
    first, second, third = values[near[positions, rng.integers(near.shape[1], size=(3, count))]]
    own, draws = values[seeds], rng.random((count, values.shape[1]), np.float32)
    mixed = np.where(draws < SWAPPED_SHARE, np.where(draws < SWAPPED_SHARE / 2, first, second), own)
    moved = own + rng.random((count, 1)) * (first - own) / 2 + (second - third) / 2
    is_moved = (np.arange(count) % 2 == 0)[:, np.newaxis] & np.isinf(points.caps)
    return np.where(is_moved, moved.clip(values.min(axis=0), values.max(axis=0)), mixed)


def standardising_scales(train: TrainingSet) -> np.ndarray:
    """Return factors that give a numeric column a deviation of 1, if its outliers are clipped.

    Two levels of a nominal input then differ as much as two such numbers do on average.
    """
    low, high = np.quantile(train.X, [TAIL, 1 - TAIL], axis=0, method="nearest")
    reach = np.where(high > low, FENCE * (high - low), np.inf)
    deviation = deviations(train.X.clip(low - reach, high + reach))
    is_level = ~np.isnan(train.layout.levels) & np.isfinite(deviation)
    return 1 / np.where(is_level, train.layout.scales, deviation)
