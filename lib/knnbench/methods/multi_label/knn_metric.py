"""Nearest neighbours under two learned metrics, blended into a probability for each label.

The method is our own. As in the classifier of the same name, a *view* is a form of the inputs with
a learned weight for each. In each view, a row's labels are estimated by kriging from its k nearest
rows, and from all rows at once. One search and one set of neighbours' weights serve all labels.
The estimates are averaged in the shares that give the lowest leave-one-out error, and calibrated.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator

from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.metric_learning.blending import blend
from knnbench.methods.metric_learning.directions import Directions
from knnbench.methods.metric_learning.gaussian_process import (
    BATCH,
    INITIAL_TOTAL,
    Labelled,
    fit_through_centres,
    learn_metric,
)
from knnbench.methods.metric_learning.input_weights import weight_by_correlation
from knnbench.methods.metric_learning.representations import RankedInputs, StandardisedInputs
from knnbench.methods.metric_learning.view_fits import GlobalFit, LocalFits, View
from knnbench.methods.multi_label import brknn
from knnbench.methods.multi_label.common.interface import Labelling, LabelModel
from knnbench.methods.multi_label.common.probabilities import LabelCalibration, threshold_for_f1
from knnbench.methods.parameters import Probability
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.search.nearest import Neighbours, k_nearest

REFERENCES = ["rasmussen2006gaussian", "breiman1996stacked"]

# Up to EXACT_ROWS, every row has coefficients in a global fit. In a larger set, CENTRES rows do.
EXACT_ROWS, CENTRES = 2500, 2000
START_ROWS = 5000  # the rows from which the initial weights are found
# The calibration and the threshold use TESTED_ROWS, or fewer if the labels are many. The blend has
# only a few shares to find, so it needs fewer cells of the matrix of labels.
TESTED_ROWS, TESTED_CELLS, BLENDED_CELLS = 2500, 1_000_000, 200_000
BLOCK = 512  # the rows that are predicted at a time
DEPARTURE_PENALTY = 4.0  # for leaving the prior shares, in units of one row's squared error


def job_cost(size: ProblemSize, params: Params) -> Cost:
    centres, tested, k = min(size.train, EXACT_ROWS), min(size.train, TESTED_ROWS), params["k"]
    predicted = size.rows - size.train + tested
    pairs = 2 * params["steps"] * BATCH**2 + size.train * centres
    pairs += predicted * (size.train + centres + k * k)
    products = (
        centres * (size.train * centres + 4 * size.rows * size.outputs) + 10 * predicted * k**3
    )
    return Cost(
        32 * centres**2
        + size.rows * (128 * size.columns + 16 * size.outputs)
        + 300 * min(tested * size.outputs, TESTED_CELLS)
        + 100 * centres * size.outputs,
        6 * pairs * size.pair_seconds + 2e-10 * products + 0.01 * size.outputs + 0.5,
    )


@dataclass(frozen=True)
class MetricLabelModel(LabelModel):
    fits: list[LocalFits | GlobalFit]  # the first is in the view of directions
    shares: np.ndarray  # each estimate's share of the blend
    calibration: LabelCalibration
    threshold: float  # a label is predicted if its probability is higher

    def label(self, queries: np.ndarray) -> Labelling:
        probabilities = np.empty((len(queries), len(self.calibration.centre)))
        for start in range(0, len(queries), BLOCK):
            block = slice(start, start + BLOCK)
            estimates = np.dstack([fit.scores(queries[block]) for fit in self.fits])
            probabilities[block] = self.calibration.probabilities(np.matvec(estimates, self.shares))
        return Labelling(probabilities > self.threshold, probabilities)

    def nearest(self, queries: np.ndarray, k: int) -> Neighbours:
        view = self.fits[0].view
        return k_nearest(view.points, k, view.transform(queries))

    @property
    def input_weights(self) -> np.ndarray:
        """Each coordinate's share of the weight, averaged over the fits."""
        weights = [
            view.inputs.by_input(view.weights)
            if isinstance(view.inputs, Directions)
            else view.weights
            for view in (fit.view for fit in self.fits)
        ]
        return np.mean([each / (each.sum() or 1) for each in weights], axis=0)


def classify(
    train: TrainingSet,
    rng: Generator,
    *,
    k: Annotated[int, {"minimum": 1, "maximum": 512}] = 32,
    steps: Annotated[int, {"minimum": 0, "maximum": 1000}] = 16,
    ranks: bool = True,
    global_fit: bool = True,
    threshold: Probability = 0.0,
) -> LabelModel:
    """Learn the metrics, how to blend their estimates into probabilities, and the threshold.

    Parameters
    ----------
    k
        The number of neighbours in a local fit. Time grows with the cube of k.
    steps
        The number of steps of gradient descent in which a metric is learned. At 0, the weights of
        the inputs keep their initial values.
    ranks
        Whether to add a metric on the ranks of the inputs. It is left out if no input has more than
        two values.
    global_fit
        Whether to add smooth fits to all rows at once. They help most with rare or noisy labels.
    threshold
        A label is predicted if its probability is above this. At 0, the threshold is chosen for the
        highest micro F1. Use 0.5 for the lowest Hamming loss.
    """
    y = train.y.astype(np.uint8)
    if not np.ptp(y, axis=0).any():  # all rows have the same labels
        return brknn.classify(train, rng, k=1)
    data, order = Labelled(train.points, y, y.shape[1], np.ones(len(y))), rng.permutation(len(y))
    tested = order[::-1][: min(TESTED_ROWS, TESTED_CELLS // y.shape[1] + 1)]

    fitted: list[tuple[LocalFits | GlobalFit, np.ndarray]] = []
    for start in _initial_views(data, order[:START_ROWS], ranks):
        own = data._replace(points=start.inputs.points)
        weights, noise = learn_metric(own, start.weights, steps, rng, start.weights.sum())
        # Among near rows, minor inputs matter more than they do overall, so local fits get weights
        # that are more even.
        view, evener = View(start.inputs, weights), View(start.inputs, np.sqrt(weights))
        local = LocalFits(evener, k, y, data.n_classes, data.row_weights)
        fitted.append((local, local.left_out_scores(tested)))
        if global_fit:
            fitted.append(_fit_globally(view, noise, data, order[:CENTRES], tested))

    fits = [fit for fit, _ in fitted]
    errors = np.dstack([scores for _, scores in fitted]) - y[tested, :, np.newaxis]
    prior = np.concatenate([fit.prior for fit in fits])
    penalty = DEPARTURE_PENALTY * data.n_classes  # a row has an error for each label
    shares = blend(
        errors.reshape(-1, len(prior))[:BLENDED_CELLS], prior / prior.sum(), penalty, optimism=0
    )
    scores = y[tested] + errors @ shares
    calibration = LabelCalibration.fit(scores, y[tested])
    threshold = threshold or threshold_for_f1(calibration.probabilities(scores), y[tested])
    return MetricLabelModel(fits, shares, calibration, threshold)


def _initial_views(data: Labelled, rows: np.ndarray, ranks: bool) -> list[View]:
    """Return views whose weights favour the inputs that correlate with the labels of `rows`."""
    # The labels share one scale. Standardising each would let the noise of rare ones dominate.
    targets = data.y[rows] - data.y[rows].mean(axis=0)
    targets /= targets.std() or 1
    directions = Directions.fit(StandardisedInputs(data.points), targets, rows)
    views = [View(directions, np.full(len(directions.points.caps), INITIAL_TOTAL))]
    values = data.points.values
    is_binary = ((values == values.min(axis=0)) | (values == values.max(axis=0))).all(axis=0)
    if ranks and not is_binary.all():
        ranked = RankedInputs(data.points)
        # An input with two levels correlates as a number does, which is much quicker to find.
        sample = ranked.points.take(rows)._replace(
            caps=np.where(is_binary, np.inf, ranked.points.caps)
        )
        start = np.sqrt(weight_by_correlation(np.ones(len(is_binary)), sample, targets))
        views.append(View(ranked, INITIAL_TOTAL * start / start.sum()))
    return views


def _fit_globally(
    view: View, noise: float, data: Labelled, centres: np.ndarray, tested: np.ndarray
) -> tuple[GlobalFit, np.ndarray]:
    """Return the fit to all rows, and the leave-one-out scores of the rows `tested`."""
    if len(data.y) <= EXACT_ROWS:
        fit, left_out = GlobalFit.fit(view, noise, data, np.arange(len(data.y)))
        return fit, left_out[tested]
    data = data._replace(points=view.points)
    coefficients, left_out = fit_through_centres(data, noise, centres, tested)
    return GlobalFit(view, centres, coefficients), left_out[:, :, np.newaxis]
