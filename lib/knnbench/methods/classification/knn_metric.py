"""Nearest neighbours under several learned metrics, blended into calibrated probabilities.

The method is our own. A *view* is a form of the inputs with a learned weight for each. In these
views, a row's classes are estimated by kriging from its k nearest rows, and from many rows at once.
The estimates are averaged in the shares that give the lowest leave-one-out error, and the average
is sharpened into the most likely probabilities.
"""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from knnbench.methods.classification.knn import KnnClassifier
from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.metric_learning.blending import blend
from knnbench.methods.metric_learning.gaussian_process import BATCH, Labelled, learn_metric
from knnbench.methods.metric_learning.input_weights import even_weights, weight_by_correlation
from knnbench.methods.metric_learning.level_ranks import RankedInputsAndLevels
from knnbench.methods.metric_learning.representations import (
    InputsWithClassTrends,
    StandardisedInputs,
    Standardiser,
)
from knnbench.methods.metric_learning.view_fits import GlobalFit, LocalFits, View
from knnbench.methods.parameters import Threads
from knnbench.methods.predictor import ExactModel
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.methods.weights import ClassWeight, row_weights
from knnbench.neighbours.search.nearest import Neighbours, k_nearest
from knnbench.neighbours.workers import Workers, thread_count

REFERENCES = ["rasmussen2006gaussian", "breiman1996stacked"]
TAKES_SAMPLE_WEIGHT = True

# The global fits and the blend use a sample of a larger set, and the trends use a larger sample.
SAMPLE_ROWS, TREND_ROWS = 2000, 4000
BLOCK = 512  # the rows that a thread predicts at a time
TREND_WEIGHT = 2.0  # the weight of each trend, relative to the total weight of the inputs
EVEN_SHARE = 0.25  # the share of the inputs' total weight that is spread evenly over them
DEPARTURE_PENALTY = 4.0  # for leaving the prior shares, in units of one row's squared error
FLOOR = 0.02  # the total that is added to the classes' scores, so that no class is ruled out
POWER_PENALTY = 2.5  # draws the power that sharpens the scores toward 1


def job_cost(size: ProblemSize, params: Params) -> Cost:
    sample, k = min(size.train, SAMPLE_ROWS), params["k"]
    predicted = size.rows - size.train + sample
    pairs = 4 * params["steps"] * BATCH**2
    pairs += 2 * predicted * (size.train + sample + k * k)
    return Cost(
        64 * sample**2
        + size.rows * (128 * size.columns + 32 * size.outputs + 2000)
        + 1000 * sample * size.outputs,
        4 * pairs * size.pair_seconds + 1e-9 * predicted * k**3 + 3e-10 * sample**3 + 0.5,
    )


@dataclass(frozen=True)
class MetricClassifier(ExactModel):
    views: list[View]  # the view of values, without trends, and then any view of ranks
    fits: list[LocalFits | GlobalFit]
    shares: np.ndarray  # each estimate's share of the blend
    power: float  # the exponent that calibrates the blend
    classes: np.ndarray  # those that the training rows have, which the fits number from 0
    class_weights: np.ndarray
    n_classes: int  # including any that the training rows lack
    n_jobs: int

    def predict(self, queries: np.ndarray) -> np.ndarray:
        return self.predict_proba(queries).argmax(axis=1)

    def predict_proba(self, queries: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(queries), self.n_classes))

        def predict_block(first: int, last: int) -> None:
            estimates = _stacked([fit.scores(queries[first:last]) for fit in self.fits])
            logits = self.power * _blended_logs(estimates, self.shares) + np.log(self.class_weights)
            probabilities[first:last, self.classes] = softmax(logits, axis=1)

        threads = self.n_jobs if len(queries) > BLOCK else 1
        if threads > 1:  # the model may have been fitted on a machine with more cores
            threads = min(threads, thread_count(-1))
        with Workers(threads) as workers:
            workers.share_out(predict_block, len(queries), BLOCK)
        return probabilities

    def nearest(self, queries: np.ndarray, k: int) -> Neighbours:
        return k_nearest(self.views[0].points, k, self.views[0].transform(queries))

    @property
    def input_weights(self) -> np.ndarray:
        """Each coordinate's share of the weight, averaged over the views."""
        return np.mean([view.weights / view.weights.sum() for view in self.views], axis=0)


def classify(
    train: TrainingSet,
    rng: Generator,
    *,
    k: Annotated[int, {"minimum": 1, "maximum": 512}] = 32,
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
        Whether to add a metric on the ranks of the inputs, which orders the levels of a nominal
        input by their classes.
    trends
        Whether to add a metric that also sees each class's ridge regression on the inputs.
    global_fit
        Whether to add smooth fits to all rows at once, or to a sample of 2,000. They help most on
        small, noisy sets.
    """
    classes, y = np.unique(train.y, return_inverse=True)
    if len(classes) == 1:
        return KnnClassifier(train.points, train.y, train.n_classes)
    # The mean weight of a class scales its probability. The fits use the weights within a class.
    given, counts = row_weights(train, class_weight), np.bincount(y)
    class_weights = np.bincount(y, given) / counts
    data = Labelled(train.points, y, len(classes), given / class_weights[y])
    order = rng.permutation(len(y))
    values = StandardisedInputs(train.points)
    inputs = [values, RankedInputsAndLevels.fit(data)] if ranks else [values]
    sample, streams = order[:SAMPLE_ROWS], rng.spawn(len(inputs))

    with Workers(n_jobs) as workers:
        learned = workers.map(
            lambda each, stream: _learn_view(each, data, sample, steps, stream), inputs, streams
        )
        views, noises = [view for view, _ in learned], [noise for _, noise in learned]
        # Among near rows, minor inputs matter more than they do overall, so local fits get weights
        # that are more even.
        local_views = [View(view.inputs, np.sqrt(view.weights)) for view in views]
        if trends:
            local_views[0] = _with_trends(values, views[0].weights, data, order[:TREND_ROWS])
        fitted: list[tuple[LocalFits | GlobalFit, np.ndarray]] = []
        for view in local_views:
            local = LocalFits(view, k, y, len(classes), data.row_weights)
            fitted.append((local, _left_out_scores(local, sample, workers)))
        if global_fit:
            fitted += workers.map(partial(GlobalFit.fit, data=data, rows=sample), views, noises)

    fits, estimates = [fit for fit, _ in fitted], _stacked([scores for _, scores in fitted])
    prior = np.concatenate([fit.prior for fit in fits])
    shares, power = prior / prior.sum(), 1.0
    # The only row of a class cannot be predicted from the others.
    if (is_tested := counts[y[sample]] > 1).any():
        estimates, tested = estimates[is_tested], data.take(sample[is_tested])
        shares = _best_shares(estimates, tested, shares)
        power = _best_power(_blended_logs(estimates, shares), tested)
    return MetricClassifier(
        views, fits, shares, power, classes, class_weights, train.n_classes, n_jobs
    )


def _learn_view(
    inputs: StandardisedInputs | RankedInputsAndLevels,
    data: Labelled,
    sample: np.ndarray,
    steps: int,
    rng: Generator,
) -> tuple[View, float]:
    """Return a view with learned weights, and the noise of the classes under it."""
    data = data._replace(points=inputs.points)
    sampled, even = data.take(sample), even_weights(len(inputs.points.caps))
    targets = sampled.indicators()
    start = weight_by_correlation(even, sampled.points, Standardiser(targets)(targets))
    if inputs.points.manhattan:  # views that start differently make different errors
        start = np.sqrt(start)
    weights, noise = learn_metric(data, start, steps, rng)
    return View(inputs, weights), noise


def _with_trends(
    values: StandardisedInputs, weights: np.ndarray, data: Labelled, rows: np.ndarray
) -> View:
    inputs = InputsWithClassTrends.fit(values, data.take(rows).indicators(), rows)
    of_inputs = (1 - EVEN_SHARE) * weights / weights.sum() + EVEN_SHARE / len(weights)
    return View(inputs, np.append(of_inputs, np.full(inputs.slopes.shape[1], TREND_WEIGHT)))


def _left_out_scores(fit: LocalFits, rows: np.ndarray, workers: Workers) -> np.ndarray:
    blocks = [rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK)]
    return np.vstack(workers.map(fit.left_out_scores, blocks))


def _stacked(scores: list[np.ndarray]) -> np.ndarray:
    """Join the fits' scores, and make probabilities of each estimate by clipping and scaling it."""
    positive = np.maximum(np.dstack(scores), 1e-300)
    return positive / positive.sum(axis=1, keepdims=True)


def _blended_logs(estimates: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.log(np.matvec(estimates, shares) + FLOOR / estimates.shape[1])


def _best_shares(estimates: np.ndarray, data: Labelled, prior: np.ndarray) -> np.ndarray:
    errors = estimates - data.indicators()[:, :, np.newaxis]
    errors *= np.sqrt(data.row_weights)[:, np.newaxis, np.newaxis]
    penalty = DEPARTURE_PENALTY * data.n_classes  # a row has an error for each class
    return blend(errors.reshape(-1, len(prior)), prior, penalty, optimism=0)


def _best_power(logs: np.ndarray, data: Labelled) -> float:
    def cost(power: float) -> float:
        of_truth = log_softmax(power * logs, axis=1)[np.arange(len(logs)), data.y]
        return POWER_PENALTY * (power - 1) ** 2 - data.row_weights @ of_truth

    return float(minimize_scalar(cost, bounds=(0.1, 10)).x)
