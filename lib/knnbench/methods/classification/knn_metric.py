"""Nearest neighbours under several learned metrics, blended into calibrated probabilities.

The method is our own. Each *view* is a form of the inputs with a learned weight for each. In each
view, a row's classes are estimated by kriging from its k nearest rows, and from many rows at once.
The estimates are averaged in the shares that give the lowest leave-one-out error, and the average
is sharpened to the most likely probabilities.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from knnbench.methods.classification.common import gaussian_process
from knnbench.methods.classification.common.gaussian_process import Labelled
from knnbench.methods.classification.knn import KnnClassifier
from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.metric_learning.blending import blend
from knnbench.methods.metric_learning.input_weights import (
    even_weights,
    weight_by_correlation,
    weighted,
)
from knnbench.methods.metric_learning.kriging import kriging_weights
from knnbench.methods.metric_learning.representations import (
    InputsWithClassTrends,
    RankedInputs,
    Representation,
    StandardisedInputs,
    Standardiser,
    WithCaches,
)
from knnbench.methods.parameters import Threads
from knnbench.methods.predictor import ExactModel
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.methods.weights import ClassWeight, row_weights
from knnbench.neighbours.distance import Points
from knnbench.neighbours.search.nearest import Neighbours, k_nearest
from knnbench.neighbours.workers import Workers

REFERENCES = ["rasmussen2006gaussian", "breiman1996stacked"]
TAKES_SAMPLE_WEIGHT = True

GLOBAL_ROWS, TREND_ROWS, BLENDING_ROWS = 2000, 4000, 2000  # larger sets are sampled
BLOCK = 512  # the rows that are predicted at a time
NOISES = np.array([[0.1, 1.0], [0.03, 1.0]])  # of the linear and the curved local fits
VOTE_DECAY = 4.0  # a neighbour at the mean distance has the vote exp(-VOTE_DECAY)
TREND_WEIGHT = 2.0  # the weight of the trends, where the inputs together have 1
GLOBAL_PRIOR = 5.0  # a global fit's share before blending, where each local estimate has 1
DEPARTURE_PENALTY = 2.0  # for leaving those shares, in units of one row's squared error
FLOOR = 0.02  # is spread over the classes' scores, so that no class is ruled out
POWER_PENALTY = 2.5  # draws the power that sharpens the scores toward 1


def job_cost(size: ProblemSize, params: Params) -> Cost:
    sampled, k = min(size.train, GLOBAL_ROWS), params["k"]
    predicted = size.rows - size.train + min(size.train, BLENDING_ROWS)
    pairs = 4 * params["steps"] * gaussian_process.BATCH**2 + 2 * sampled**2
    pairs += 3 * predicted * (size.train + k * k)
    return Cost(
        64 * sampled**2 + size.rows * (128 * size.columns + 32 * size.outputs) + 1e6 * size.outputs,
        2 * pairs * size.pair_seconds + 1e-9 * predicted * k**3 + 2e-10 * sampled**3 + 0.5,
    )


class GlobalFit(NamedTuple):
    rows: np.ndarray
    coefficients: np.ndarray  # [row, class]


@dataclass(frozen=True)
class View(WithCaches):
    inputs: Representation
    weights: np.ndarray
    global_fit: GlobalFit | None = None

    @cached_property
    def points(self) -> Points:
        return weighted(self.inputs.points, self.weights)

    def transform(self, coordinates: np.ndarray) -> np.ndarray:
        return weighted(self.inputs.transform(coordinates), self.weights).values

    def global_scores(self, queries: np.ndarray) -> np.ndarray:
        assert self.global_fit
        rows, coefficients = self.global_fit
        return gaussian_process.predict_from_all_rows(self.points.take(rows), coefficients, queries)


@dataclass(frozen=True)
class MetricClassifier(ExactModel):
    views: list[View]  # the first is on the standardised inputs
    k: int
    classes: np.ndarray  # those that the training rows have
    n_classes: int  # with those that they lack
    y: np.ndarray  # positions in `classes`
    row_weights: np.ndarray  # their mean in each class is 1
    class_weights: np.ndarray
    n_jobs: int
    shares: np.ndarray  # of the local estimates of each view, and then of the global fits
    power: float = 1.0

    def predict(self, queries: np.ndarray) -> np.ndarray:
        return self.predict_proba(queries).argmax(axis=1)

    def predict_proba(self, queries: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(queries), self.n_classes))

        def predict_block(first: int, last: int) -> None:
            scores = np.matvec(self._estimates(queries[first:last]), self.shares)
            logits = self.power * _log_scores(scores) + np.log(self.class_weights)
            probabilities[first:last, self.classes] = softmax(logits, axis=1)

        with Workers(self.n_jobs) as workers:
            workers.share_out(predict_block, len(queries), BLOCK)
        return probabilities

    def nearest(self, queries: np.ndarray, k: int) -> Neighbours:
        return k_nearest(self.views[0].points, k, self.views[0].transform(queries))

    @property
    def input_weights(self) -> np.ndarray:
        """Each coordinate's share of the weight, averaged over the views."""
        weights = [view.weights[: len(self.views[0].weights)] for view in self.views]
        return np.mean([each / each.sum() for each in weights], axis=0)

    def _estimates(self, coordinates: np.ndarray) -> np.ndarray:
        """Return all estimates of the classes' probabilities, as [query, class, estimate]."""
        local, overall = [], []
        for view in self.views:
            queries = view.transform(coordinates)
            local.append(self.local_scores(view, queries, k_nearest(view.points, self.k, queries)))
            if view.global_fit:
                overall.append(view.global_scores(queries))
        return _as_probabilities(np.dstack(local + overall))

    def local_scores(self, view: View, queries: np.ndarray, near: Neighbours) -> np.ndarray:
        """Return the local fits and then a weighted vote, as [query, class, estimate]."""
        fits = kriging_weights(view.points, self.row_weights, queries, near.rows, NOISES)
        distances = near.squared_distances ** (0.5 if view.points.manhattan else 1)
        relative = distances / np.maximum(distances.mean(axis=1, keepdims=True), 1e-300)
        votes = self.row_weights[near.rows] * np.exp(-VOTE_DECAY * relative)
        cells = (
            np.arange(len(queries))[:, np.newaxis] * len(self.classes) + self.y[near.rows]
        ).ravel()
        sums = [
            np.bincount(cells, each.ravel(), len(queries) * len(self.classes))
            for each in [*fits.reshape(len(queries), NOISES.size, -1).swapaxes(0, 1), votes]
        ]
        return np.stack(sums, axis=1).reshape(len(queries), len(self.classes), -1)


def classify(
    train: TrainingSet,
    rng: Generator,
    *,
    k: Annotated[int, {"minimum": 1, "maximum": 512}] = 64,
    steps: Annotated[int, {"minimum": 0, "maximum": 1000}] = 16,
    ranks: bool = True,
    trends: bool = True,
    global_fit: bool = True,
    class_weight: ClassWeight = "uniform",
    n_jobs: Threads = 1,
) -> MetricClassifier | KnnClassifier:
    """Learn the metrics, and how to blend their estimates into probabilities.

    Parameters
    ----------
    k
        The number of neighbours in a local fit. Time grows with the cube of k.
    steps
        The number of steps of gradient descent in which a metric is learned. At 0, the weights of
        the inputs keep their initial values.
    ranks
        Whether to add a metric on the ranks of the inputs.
    trends
        Whether to add a metric that also sees each class's ridge regression on the inputs.
    global_fit
        Whether to add smooth fits to all rows at once, or to a sample of 2,000. They help most on
        small, noisy sets.
    """
    classes, y = np.unique(train.y, return_inverse=True)
    if len(classes) == 1:
        return KnnClassifier(train.points, train.y, train.n_classes)
    # The mean weight of a class scales its probability. The rest of a weight acts in the fits.
    given, counts = row_weights(train, class_weight), np.bincount(y)
    class_weights = np.bincount(y, given) / counts
    data = Labelled(train.points, y, len(classes), given / class_weights[y])
    order = rng.permutation(len(y))

    forms = [StandardisedInputs(train.points), *[RankedInputs(train.points)] * ranks]
    streams, sample = rng.spawn(len(forms)), order[:GLOBAL_ROWS]
    with Workers(n_jobs) as workers:
        learned = workers.share_out(
            lambda at, _: _learn_view(forms[at], data, sample, steps, global_fit, streams[at]),
            len(forms),
            piece=1,
        )
        views = [view for view, _ in learned]
        if trends:
            views.append(_with_trends(forms[0], views[0].weights, data, order[:TREND_ROWS]))
        prior = np.array(
            [1.0] * (NOISES.size + 1) * len(views) + [GLOBAL_PRIOR] * global_fit * len(forms)
        )
        model = MetricClassifier(
            views, k, classes, train.n_classes, y, data.row_weights, class_weights, n_jobs,
            prior / prior.sum(),
        )  # fmt: skip

        # The only row of a class cannot be predicted from the others.
        tested = np.flatnonzero(counts[y[sample]] > 1)[:BLENDING_ROWS]
        if not len(tested):
            return model

        def left_out(first: int, last: int) -> np.ndarray:
            places = tested[first:last]
            rows = sample[places]
            local = [
                model.local_scores(
                    view, view.points.values[rows], k_nearest(view.points, k, rows=rows)
                )
                for view in views
            ]
            overall = [scores[places] for _, scores in learned if scores is not None]
            return _as_probabilities(np.dstack(local + overall))

        estimates = np.vstack(workers.share_out(left_out, len(tested), BLOCK))
    return _calibrated(model, estimates, data.take(sample[tested]))


def _learn_view(
    inputs: StandardisedInputs,
    data: Labelled,
    sample: np.ndarray,
    steps: int,
    global_fit: bool,
    rng: Generator,
) -> tuple[View, np.ndarray | None]:
    """Return a view, and the leave-one-out scores of any global fit for the rows `sample`."""
    data = data._replace(points=inputs.points)
    sampled, start = data.take(sample), even_weights(len(inputs.points.caps))
    targets = sampled.indicators()
    start = weight_by_correlation(start, sampled.points, Standardiser(targets)(targets))
    weights, noise = gaussian_process.learn_metric(data, start, steps, rng)
    if not global_fit:
        return View(inputs, weights), None
    sampled = sampled._replace(points=weighted(sampled.points, weights))
    coefficients, left_out = gaussian_process.fit_all_rows(sampled, noise)
    return View(inputs, weights, GlobalFit(sample, coefficients)), left_out


def _with_trends(
    inputs: StandardisedInputs, weights: np.ndarray, data: Labelled, rows: np.ndarray
) -> View:
    extended = InputsWithClassTrends.fit(inputs, data.take(rows).indicators(), rows)
    trends = np.full(extended.slopes.shape[1], TREND_WEIGHT)
    return View(extended, np.append(weights / weights.sum(), trends))


def _calibrated(model: MetricClassifier, estimates: np.ndarray, data: Labelled) -> MetricClassifier:
    """Choose the shares and the power, from the leave-one-out estimates for some rows."""
    errors = estimates - data.indicators()[:, :, np.newaxis]
    errors *= np.sqrt(data.row_weights)[:, np.newaxis, np.newaxis]
    penalty = DEPARTURE_PENALTY * data.n_classes  # a row has an error for each class
    shares = blend(errors.reshape(-1, len(model.shares)), model.shares, penalty, optimism=0)
    logs, rows = _log_scores(estimates @ shares), np.arange(len(data.y))

    def cost(power: float) -> float:
        likelihood = data.row_weights @ log_softmax(power * logs, axis=1)[rows, data.y]
        return POWER_PENALTY * (power - 1) ** 2 - likelihood

    return replace(model, shares=shares, power=float(minimize_scalar(cost, bounds=(0.1, 10)).x))


def _as_probabilities(scores: np.ndarray) -> np.ndarray:
    """Clip [query, class, estimate] at 0, and scale it to sum to 1 over the classes."""
    positive = np.maximum(scores, 1e-300)
    return positive / positive.sum(axis=1, keepdims=True)


def _log_scores(scores: np.ndarray) -> np.ndarray:
    return np.log(scores + FLOOR / scores.shape[1])
