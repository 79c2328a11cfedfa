"""The examples from which `lvq-metric` learns: rows, and a stronger classifier's view of them.

A model of a few prototypes overfits the labels of a small, noisy set. It does better if it imitates
a stronger classifier on many rows that are made up to resemble the real ones. The idea is from
C. Buciluă, R. Caruana and A. Niculescu-Mizil, "Model compression", KDD (2006).
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from knnbench.methods.classification import knn_metric
from knnbench.methods.generation.common.starting_model import MOST_ROWS, deviations
from knnbench.methods.metric_learning.representations import FENCE, TAIL
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.methods.weights import ClassWeight, row_weights
from knnbench.neighbours.distance import Points, euclidean
from knnbench.neighbours.search.nearest import k_nearest

# A set of MANY_ROWS with a 1-NN error below CLEAN_ERROR is learned better from its own labels. The
# teacher's input weights are then used only if they cut that error to CLEARLY_LOWER times its size.
MANY_ROWS, CLEAN_ERROR, CLEARLY_LOWER = 2000, 0.12, 0.9
# Within the bounds MADE_UP_ROWS, as many rows are made up as the teacher can judge by comparing
# TEACHER_WORK values.
MADE_UP_ROWS, TEACHER_WORK = (500, 4000), 1e9
# A row's relative chance to seed a new one. A neighbour of another class adds 1 to it.
INTERIOR = 0.2
NEIGHBOURS = 10  # a row is mixed with some of this many nearest rows
SWAPPED_SHARE = 0.4  # the share of its inputs that a made-up row takes from the neighbours
SHARPNESS = 2  # the teacher's probabilities are raised to this power, to stress the boundaries
MANY_COLUMNS = 100
# Outliers may outnumber the share TAIL, as a code of -9999 for "unknown" does. The quantiles
# WIDE_TAIL are used instead if they lie CROWDED times closer together.
WIDE_TAIL, CROWDED = 0.1, 200


class Examples(NamedTuple):
    X: np.ndarray  # the training rows, followed by the made-up ones
    targets: np.ndarray  # [row, class] probabilities
    weights: np.ndarray  # [row]
    scales: np.ndarray  # [column of X] factors that make a first metric


def labelled_examples(train: TrainingSet, y: np.ndarray, class_weight: ClassWeight) -> Examples:
    """Return the training rows with their classes `y`, and scales that standardise them."""
    targets = (y[:, np.newaxis] == np.arange(y.max() + 1)).astype(np.float32)
    return Examples(train.X, targets, row_weights(train, class_weight), standardising_scales(train))


def taught_examples(
    train: TrainingSet, y: np.ndarray, class_weight: ClassWeight, rng: Generator
) -> Examples:
    """Let `knn-metric` weight the inputs, and give the targets of real and made-up rows.

    To save time, it judges at most as many real rows as made-up ones. The rest keep their classes.
    """
    X, targets, weights, scales = labelled_examples(train, y, class_weight)
    order, one_of_each_class = rng.permutation(len(y)), np.unique(y, return_index=True)[1]
    known = np.union1d(order[:MOST_ROWS], one_of_each_class)
    teacher = knn_metric.classify(train.take(known), rng, class_weight=class_weight)
    assert isinstance(teacher, knn_metric.MetricClassifier)  # since there are several classes
    learned_scales = scales * np.sqrt(teacher.input_weights[train.layout.sources])

    def neighbours(scales: np.ndarray, k: int, rows: np.ndarray | None = None) -> np.ndarray:
        space = euclidean((X[known] - X[0]) * scales)
        return known[k_nearest(space, k, rows=rows, return_distance=False).rows]

    if len(y) >= MANY_ROWS:
        tested = rng.choice(len(known), MANY_ROWS, p=weights[known] / weights[known].sum())
        plain, learned = (
            np.mean(y[neighbours(each, 1, tested)[:, 0]] != y[known[tested]])
            for each in (scales, learned_scales)
        )
        if min(plain, learned) < CLEAN_ERROR:
            is_better = learned < CLEARLY_LOWER * plain
            return Examples(X, targets, weights, learned_scales if is_better else scales)

    near = neighbours(learned_scales, NEIGHBOURS)
    values = min(len(y), knn_metric.SAMPLE_ROWS) * len(train.points.caps)
    count = int(np.clip(TEACHER_WORK / values, *MADE_UP_ROWS))
    chances = weights[known] * (INTERIOR + (y[near] != y[known, np.newaxis]).any(axis=1))
    seeds = rng.choice(len(known), count, p=chances / chances.sum())
    made_up = mixed_rows(train.points, known[seeds], near[seeds], rng)

    taught = order[:count]
    queries = np.vstack([train.points.values[taught], made_up])
    sharpened = teacher.predict_proba(queries)[:, teacher.classes] ** SHARPNESS
    sharpened /= sharpened.sum(axis=1, keepdims=True)
    targets[taught] = sharpened[: len(taught)]
    return Examples(
        np.vstack([X, train.layout.to_matrix(made_up)]),
        np.vstack([targets, sharpened[len(taught) :]], dtype=np.float32),
        np.append(weights, np.ones(count)),
        learned_scales,
    )


def mixed_rows(points: Points, seeds: np.ndarray, near: np.ndarray, rng: Generator) -> np.ndarray:
    """Return the coordinates of a new row for each seed, made from it and its neighbours `near`.

    Half of the new rows take some inputs from the neighbours, which keeps each input's own
    distribution. In the others the numbers move along differences between neighbours, which keeps
    their correlations. Nominal inputs are always taken whole.
    """
    values, count = points.values, len(seeds)
    first, second, third = values[
        near[np.arange(count), rng.integers(near.shape[1], size=(3, count))]
    ]
    own, draws = values[seeds], rng.random((count, values.shape[1]), np.float32)
    mixed = np.where(draws < SWAPPED_SHARE, np.where(draws < SWAPPED_SHARE / 2, first, second), own)
    moved = own + rng.random((count, 1)) * (first - own) / 2 + (second - third) / 2
    is_moved = (np.arange(count) % 2 == 0)[:, np.newaxis] & np.isinf(points.caps)
    return np.where(is_moved, moved.clip(values.min(axis=0), values.max(axis=0)), mixed)


def standardising_scales(train: TrainingSet) -> np.ndarray:
    """Return factors that give a numeric column a deviation of 1, if its outliers are clipped.

    Two levels of a nominal input then differ as much as two such numbers do on average.
    """
    shares = [[TAIL, 1 - TAIL], [WIDE_TAIL, 1 - WIDE_TAIL]]
    outer, inner = np.quantile(train.X, shares, axis=0, method="nearest")
    inner_span = np.ptp(inner, axis=0)
    is_crowded = (inner_span > 0) & (np.ptp(outer, axis=0) > CROWDED * inner_span)
    low, high = np.where(is_crowded, inner, outer)
    reach = np.where(high > low, FENCE * (high - low), np.inf)
    deviation = deviations(train.X.clip(low - reach, high + reach))
    is_level = ~np.isnan(train.layout.levels) & np.isfinite(deviation)
    # Among the many like columns of an image or an embedding, the faintest hold only noise.
    if len(numbers := deviation[~is_level & np.isfinite(deviation)]) >= MANY_COLUMNS:
        deviation = np.maximum(deviation, np.quantile(numbers, 0.25))
    return 1 / np.where(is_level, train.layout.scales, deviation)
