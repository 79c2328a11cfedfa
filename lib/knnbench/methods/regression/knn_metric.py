"""k-NN under several learned metrics, whose local fits are blended by their leave-one-out errors.

The method is our own. Learning a metric from the leave-one-out error of a kernel regression is from
K. Q. Weinberger and G. Tesauro, "Metric learning for kernel regression", AISTATS (2007).
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.metric_learning.blending import blend
from knnbench.methods.metric_learning.input_weights import (
    BATCH,
    even_weights,
    keep_heaviest,
    learn_weights,
    weight_by_correlation,
    weighted,
)
from knnbench.methods.metric_learning.kriging import NOISES, local_fits
from knnbench.methods.metric_learning.representations import (
    InputsWithTrends,
    RankedInputs,
    Representation,
    StandardisedInputs,
    Standardiser,
    WithCaches,
)
from knnbench.methods.predictor import ExactModel
from knnbench.methods.regression import mean
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.methods.regression.common.outliers import replace_far_inputs, replace_outliers
from knnbench.neighbours.distance import Points
from knnbench.neighbours.search.nearest import Neighbours, k_nearest

REFERENCES = ["weinberger2007mlkr"]
TAKES_SAMPLE_WEIGHT = True

LEARNING_ROWS, BLENDING_ROWS = 4000, 400  # larger sets are sampled
# With this much noise, a fit becomes a distance-weighted mean.
HUGE_NOISES = np.array([[1e9], [1e9]])
LEAST_WEIGHT = 1e-9  # of a row, relative to the mean, so that its noise stays finite
GROUP_COLUMNS = 64  # the largest number of columns in the metric of a group of targets


def job_cost(size: ProblemSize, params: Params) -> Cost:
    metrics, k = 3 + min(params["groups"], size.outputs), params["k"]
    predicted = size.rows - size.train + BLENDING_ROWS
    pairs = params["rounds"] * BATCH * min(size.train, LEARNING_ROWS)
    pairs += predicted * (size.train + k * k)
    return Cost(
        size.rows * (96 * size.columns + 64 * size.outputs)
        + predicted * (48 * k + 400 * size.outputs)
        + 300 * size.outputs * min(size.train, LEARNING_ROWS),  # the trends, under each penalty
        metrics * (2 * pairs * size.pair_seconds + 2e-10 * predicted * k**3),
    )


class Metric(NamedTuple):
    inputs: int  # the position of its representation
    weights: np.ndarray
    k: int
    targets: np.ndarray  # the positions of the targets that it predicts


@dataclass(frozen=True)
class Blend(WithCaches, ExactModel):
    representations: list[Representation]
    metrics: list[Metric]  # the first is on the standardised inputs, and for all targets
    y: np.ndarray
    noises: np.ndarray
    shares: list[np.ndarray] = field(default_factory=list)  # [target][candidate]
    row_weights: np.ndarray | None = None  # their mean is 1; None if they are all equal

    def predict(self, queries: np.ndarray) -> np.ndarray:
        transformed = [inputs.transform(queries) for inputs in self.representations]
        fits = []
        for metric in self.metrics:
            points = self._points(metric)
            values = weighted(transformed[metric.inputs], metric.weights).values
            fits.append(
                self._fits(metric, points, values, k_nearest(points, metric.k, values).rows)
            )
        blended = np.column_stack(list(map(np.dot, self._by_target(fits), self.shares)))
        origin, unit = self._scale
        return np.clip(blended * unit + origin, *self._limits)

    def nearest(self, queries: np.ndarray, k: int) -> Neighbours:
        metric = self.metrics[0]
        values = weighted(self.representations[0].transform(queries), metric.weights).values
        return k_nearest(self._points(metric), k, values)

    @property
    def input_weights(self) -> np.ndarray:
        """Each coordinate's share of the weight, averaged over the metrics and the targets."""
        inputs = len(self.metrics[0].weights)
        weights = [metric.weights[:inputs] for metric in self.metrics]
        served = [len(metric.targets) for metric in self.metrics]
        return np.average([each / each.sum() for each in weights], axis=0, weights=served)

    def with_shares(self, rows: np.ndarray) -> Self:
        """Choose the blending weights that give the lowest leave-one-out error on `rows`."""
        fits, shares = [], []
        for metric in self.metrics:
            points = self._points(metric)
            near = k_nearest(points, metric.k, rows=rows).rows
            fits.append(self._fits(metric, points, points.values[rows], near))
        own = np.ones(len(rows)) if self.row_weights is None else self.row_weights[rows]
        others = np.maximum(len(self.y) - own, 1)
        for target, candidates in enumerate(self._by_target(fits)):
            truth = self._targets[rows, target]
            # The last candidate becomes the mean of the other rows.
            candidates[:, -1] += (candidates[:, -1] - truth) * own / others
            serving = sum(target in metric.targets for metric in self.metrics)
            # The local fits start with equal shares.
            prior = np.array(([1] * self.noises.size + [0]) * serving + [0])
            errors = (candidates - truth[:, np.newaxis]) * np.sqrt(own)[:, np.newaxis]
            shares.append(blend(errors, prior / prior.sum()))
        return replace(self, shares=shares)

    def _points(self, metric: Metric) -> Points:
        return weighted(self.representations[metric.inputs].points, metric.weights)

    def _fits(
        self, metric: Metric, points: Points, queries: np.ndarray, near: np.ndarray
    ) -> np.ndarray:
        """Return the local fits and then the neighbours' mean, as (queries, targets, fits)."""
        targets = np.take(self._targets, metric.targets, axis=1)
        fits = local_fits(points, targets, queries, near, self.noises, self.row_weights)
        votes = np.ones(near.shape) if self.row_weights is None else self.row_weights[near]
        by_rank = zip(near.T, votes.T[:, :, np.newaxis], strict=True)
        means = sum(targets[column] * vote for column, vote in by_rank)
        means = means / votes.sum(axis=1, keepdims=True)
        return np.dstack([fits.reshape(*means.shape, -1), means])

    def _by_target(self, fits: list[np.ndarray]) -> Iterator[np.ndarray]:
        """Yield each target's candidates as columns: its metrics' fits, and then its mean."""
        for target, overall in enumerate(np.average(self._targets, 0, self.row_weights)):
            own = [
                each[:, place]
                for metric, each in zip(self.metrics, fits, strict=True)
                for place in np.flatnonzero(metric.targets == target)
            ]
            yield np.column_stack([*own, np.full(len(fits[0]), overall)])

    @cached_property
    def _scale(self) -> tuple[np.ndarray, np.ndarray]:
        """The origin and the unit that bring each target into the range from 0 to 1."""
        low, high = self.y.min(axis=0), self.y.max(axis=0)
        return low, np.where(high > low, high - low, 1)

    @cached_property
    def _targets(self) -> np.ndarray:
        origin, unit = self._scale
        return (self.y - origin) / unit

    @cached_property
    def _limits(self) -> list[np.ndarray]:
        """An extreme value that several rows share, such as a count of 0, bounds predictions."""
        return [
            np.where((self.y == end).sum(axis=0) > 1, end, beyond)
            for end, beyond in [(self.y.min(axis=0), -np.inf), (self.y.max(axis=0), np.inf)]
        ]


def fit(
    train: TrainingSet,
    rng: Generator,
    *,
    k: Annotated[int, {"minimum": 1, "maximum": 512}] = 64,
    rounds: Annotated[int, {"minimum": 0, "maximum": 100}] = 6,
    ranks: bool = True,
    trends: bool = True,
    groups: Annotated[int, {"minimum": 0}] = 8,
    local_fit: bool = True,
    robust: bool = True,
) -> Any:
    """Learn the metrics, and the shares in which their predictions are blended.

    Parameters
    ----------
    k
        The number of neighbours in a local fit. The metric of a group of targets uses half as many.
        Time grows with the cube of k.
    rounds
        The number of rounds in which a metric's weights are learned. More rounds can overfit. At 0,
        the weights keep their initial values.
    ranks
        Whether to add a metric on the ranks of the inputs.
    trends
        Whether to add a metric that also sees each target's ridge regression on the inputs.
    groups
        The largest number of further metrics, each for one target or a group of correlated targets.
    local_fit
        Whether to fit the neighbours' targets by kriging. Otherwise their distance-weighted mean is
        used.
    robust
        Whether to replace the few training values that lie far from all others, such as typing
        errors.
    """
    if len(train.y) < 3:  # too few rows to compare neighbours by leave-one-out
        return mean.fit(train, rng)
    order = rng.permutation(len(train.y))
    rows, all_targets, row_weights = order[:LEARNING_ROWS], np.arange(train.y.shape[1]), None
    if train.sample_weight is not None and np.ptp(train.sample_weight):
        row_weights = np.maximum(train.sample_weight / train.sample_weight.mean(), LEAST_WEIGHT)
        # The metrics are learned from a sample, which a light row joins only by chance.
        odds = row_weights[order] / (1 - rng.random(len(order)))
        rows = order[odds >= min(1, np.sort(odds)[-3])][:LEARNING_ROWS]
    values = StandardisedInputs(replace_far_inputs(train.points) if robust else train.points)
    y = replace_outliers(values.points, train.y) if robust else train.y
    standardised = Standardiser(y)(y)
    representations: list[Representation] = [values]

    def learned(start: np.ndarray, targets: np.ndarray, rounds: int, k: int) -> Metric:
        """Learn a metric on the latest representation."""
        inputs, wanted = representations[-1], np.take(standardised[rows], targets, axis=1)
        weights = learn_weights(inputs.points.take(rows), wanted, start, inputs.power, rounds, rng)
        return Metric(len(representations) - 1, weights, k, targets)

    def correlated(inputs: Representation, start: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return weight_by_correlation(
            start, inputs.points.take(rows), standardised[rows][:, targets]
        )

    even = even_weights(len(train.points.caps))
    metrics = [learned(even, all_targets, rounds, k)]
    if ranks:
        representations.append(RankedInputs(train.points))
        metrics.append(learned(even, all_targets, rounds, k))
    if groups:
        shared = metrics[-1].weights
        for group in similar_targets(standardised[rows], groups):
            start = keep_heaviest(correlated(representations[-1], shared, group), GROUP_COLUMNS)
            metrics.append(learned(start, group, (rounds + 1) // 2, (k + 1) // 2))
    if trends and values.numeric.any():
        start = np.append(correlated(values, even, all_targets), even_weights(len(all_targets)))
        representations.append(InputsWithTrends.fit(values, standardised[rows], rows))
        metrics.append(learned(start, all_targets, rounds, k))
    noises = NOISES if local_fit else HUGE_NOISES
    blended = Blend(representations, metrics, y, noises, row_weights=row_weights)
    return blended.with_shares(order[-BLENDING_ROWS:])


def similar_targets(standardised: np.ndarray, max_groups: int) -> list[np.ndarray]:
    """Split the targets into `max_groups` groups or fewer, around the least correlated ones."""
    count = standardised.shape[1]
    if count <= max_groups:
        return list(np.arange(count)[:, np.newaxis])
    correlation = np.abs(standardised.T @ standardised)
    np.fill_diagonal(correlation, np.inf)
    leaders = [0]
    while len(leaders) < max_groups:
        leaders.append(int(correlation[leaders].max(axis=0).argmin()))
    nearest = correlation[leaders].argmax(axis=0)
    return [np.flatnonzero(nearest == group) for group in range(max_groups)]
