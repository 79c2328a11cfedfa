"""k-NN under several learned metrics, whose local fits are blended by their leave-one-out errors.

The method is our own. Learning a metric from the leave-one-out error of a kernel regression is from
K. Q. Weinberger and G. Tesauro, "Metric learning for kernel regression", AISTATS (2007).
"""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.random import Generator

from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.predictor import ExactModel
from knnbench.methods.regression import mean
from knnbench.methods.regression.common.blending import blend
from knnbench.methods.regression.common.input_weights import (
    BATCH,
    even_weights,
    keep_heaviest,
    learn_weights,
    weight_by_correlation,
    weighted,
)
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.methods.regression.common.kriging import local_fits
from knnbench.methods.regression.common.outliers import replace_far_inputs, replace_outliers
from knnbench.methods.regression.common.representations import (
    InputsWithTrends,
    RankedInputs,
    Representation,
    StandardisedInputs,
    Standardiser,
)
from knnbench.neighbours.distance import Points
from knnbench.neighbours.search.nearest import k_nearest

REFERENCES = ["weinberger2007mlkr"]

LEARNING_ROWS, BLENDING_ROWS = 4000, 400  # larger sets are sampled
# The noise levels of the linear fits, and of the fits that bend toward the nearest rows.
NOISES = np.array([[0.1, 1.0], [0.03, 1.0]])
# With this much noise, a fit becomes a distance-weighted mean.
HUGE_NOISES = np.array([[1e9], [1e9]])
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
    inputs: Representation
    weights: np.ndarray
    k: int
    targets: np.ndarray  # the positions of the targets that it predicts


class Blend(ExactModel):
    def __init__(
        self, metrics: list[Metric], targets: np.ndarray, noises: np.ndarray, rows: np.ndarray
    ) -> None:
        """Choose the blending weights that give the lowest leave-one-out error on `rows`."""
        self.metrics, self._noises = metrics, noises
        low, high = targets.min(axis=0), targets.max(axis=0)
        self._origin, self._unit = low, np.where(high > low, high - low, 1)
        self._targets = (targets - self._origin) / self._unit
        # An extreme value that several rows share, such as a count of 0, bounds the predictions.
        self._limits = [
            np.where((targets == end).sum(axis=0) > 1, end, beyond)
            for end, beyond in [(low, -np.inf), (high, np.inf)]
        ]

        fits = []
        for metric in metrics:
            points = weighted(metric.inputs.points, metric.weights)
            near = k_nearest(points, metric.k, rows=rows).rows
            fits.append(self._fits(metric, points, points.values[rows], near))
        self.shares = []
        for target, candidates in enumerate(self._by_target(fits)):
            truth, others = self._targets[rows, target], len(targets) - 1
            candidates[:, -1] += (candidates[:, -1] - truth) / others  # the mean of the others
            serving = sum(target in metric.targets for metric in metrics)
            prior = np.array(([1] * noises.size + [0]) * serving + [0])  # equal for the local fits
            self.shares.append(blend(candidates - truth[:, np.newaxis], prior / prior.sum()))

    def _fits(
        self, metric: Metric, points: Points, queries: np.ndarray, near: np.ndarray
    ) -> np.ndarray:
        """Return the local fits and then the neighbours' mean, as (queries, targets, fits)."""
        targets = np.take(self._targets, metric.targets, axis=1)
        fits = local_fits(points, targets, queries, near, self._noises)
        means = sum(targets[column] for column in near.T) / near.shape[1]
        return np.dstack([fits.reshape(*means.shape, -1), means])

    def _by_target(self, fits: list[np.ndarray]) -> Iterator[np.ndarray]:
        """Yield each target's candidates as columns: its metrics' fits, and then its mean."""
        for target, overall in enumerate(self._targets.mean(axis=0)):
            own = [
                each[:, place]
                for metric, each in zip(self.metrics, fits, strict=True)
                for place in np.flatnonzero(metric.targets == target)
            ]
            yield np.column_stack([*own, np.full(len(fits[0]), overall)])

    def predict(self, queries: np.ndarray) -> np.ndarray:
        transformed = {
            inputs: inputs.transform(queries)
            for inputs in {metric.inputs for metric in self.metrics}
        }
        fits = []
        for metric in self.metrics:
            points = weighted(metric.inputs.points, metric.weights)
            query_values = weighted(transformed[metric.inputs], metric.weights).values
            fits.append(
                self._fits(
                    metric, points, query_values, k_nearest(points, metric.k, query_values).rows
                )
            )
        blended = np.column_stack(list(map(np.dot, self._by_target(fits), self.shares)))
        return np.clip(blended * self._unit + self._origin, *self._limits)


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
    rows, all_targets = order[:LEARNING_ROWS], np.arange(train.y.shape[1])
    values = StandardisedInputs(replace_far_inputs(train.points) if robust else train.points)
    y = replace_outliers(values.points, train.y) if robust else train.y
    standardised = Standardiser(y)(y)

    def learned(
        inputs: Representation, start: np.ndarray, targets: np.ndarray, rounds: int, k: int
    ) -> Metric:
        wanted = np.take(standardised[rows], targets, axis=1)
        weights = learn_weights(inputs.points.take(rows), wanted, start, inputs.power, rounds, rng)
        return Metric(inputs, weights, k, targets)

    def correlated(inputs: Representation, start: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return weight_by_correlation(
            start, inputs.points.take(rows), standardised[rows][:, targets]
        )

    even = even_weights(len(train.points.caps))
    metrics = [learned(values, even, all_targets, rounds, k)]
    if ranks:
        metrics.append(learned(RankedInputs(train.points), even, all_targets, rounds, k))
    if groups:
        inputs, shared = metrics[-1][:2]
        for group in similar_targets(standardised[rows], groups):
            start = keep_heaviest(correlated(inputs, shared, group), GROUP_COLUMNS)
            metrics.append(learned(inputs, start, group, (rounds + 1) // 2, (k + 1) // 2))
    if trends and values.numeric.any():
        start = np.append(correlated(values, even, all_targets), even_weights(len(all_targets)))
        metrics.append(
            learned(InputsWithTrends(values, standardised, rows), start, all_targets, rounds, k)
        )
    return Blend(metrics, y, NOISES if local_fit else HUGE_NOISES, order[-BLENDING_ROWS:])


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
