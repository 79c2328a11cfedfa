"""IBLR-ML: a logistic regression for each label, on all labels' shares of the k nearest neighbours.

W. Cheng and E. Hüllermeier, "Combining instance-based learning and logistic regression for
multilabel classification", Machine Learning 76 (2009).

A label is predicted if its probability is at least one half. As in Mulan, the regressions are
hardly regularised, so they overfit if a data set has many labels and few rows.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from knnbench.methods.classification.common import costs
from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.multi_label.common.counts import CountingModel, leave_one_out_counts
from knnbench.methods.multi_label.common.interface import Labelling
from knnbench.methods.multi_label.common.logistic import fit_logistic, sigmoid
from knnbench.methods.parameters import Count
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.preprocessing.matrix import MatrixLayout

REFERENCES = ["cheng2009iblr"]
_RIDGE = 1e-8


def job_cost(size: ProblemSize, params: Params) -> Cost:
    memory, seconds = costs.knn_search(size, params)
    width = size.outputs + size.columns * params["with_inputs"] + 10
    return Cost(
        memory + 48 * width * (size.train + width),
        seconds + 4e-9 * size.outputs * width**2 * (size.train + width),
    )


@dataclass(frozen=True)
class IblrMl(CountingModel):
    layout: MatrixLayout | None  # gives the inputs, if they are features too
    means: np.ndarray  # [feature]
    weights: np.ndarray  # [feature, label]
    intercepts: np.ndarray  # [label] infinite if the label is constant in the training rows

    def label(self, queries: np.ndarray) -> Labelling:
        features = _features(self.counts(queries), queries, self.layout) - self.means
        # Unlike the BLAS, `einsum` gives a row the same sum whichever rows are predicted with it.
        scores = sigmoid(np.einsum("rf,fl->rl", features, self.weights) + self.intercepts)
        return Labelling(scores >= 0.5, scores)


def _features(counts: np.ndarray, rows: np.ndarray, layout: MatrixLayout | None) -> np.ndarray:
    return counts if layout is None else np.hstack([counts, layout.to_matrix(rows)])


def classify(
    train: TrainingSet, rng: Generator, *, k: Count = 10, with_inputs: bool = False
) -> IblrMl:
    """Describe each training row by its neighbours' labels, and fit the regressions.

    Parameters
    ----------
    with_inputs
        Whether the regressions also get the row's own inputs, which the paper calls IBLR-ML+.
    """
    k, layout = min(k, len(train.y) - 1), train.layout if with_inputs else None
    counts = leave_one_out_counts(train.points, train.y, k)
    features = _features(counts, train.points.values, layout)
    means, varying = features.mean(axis=0), np.ptp(features, axis=0) > 0
    centred = (features - means)[:, varying]
    deviations = np.sqrt((centred**2).sum(axis=0) / max(len(centred) - 1, 1))

    weights = np.zeros((features.shape[1], train.y.shape[1]))
    intercepts = np.where(train.y[0], np.inf, -np.inf)
    for label in np.flatnonzero(np.ptp(train.y, axis=0)):
        fitted = fit_logistic(centred / deviations, train.y[:, label], _RIDGE)
        intercepts[label], weights[varying, label] = fitted[0], fitted[1:] / deviations
    return IblrMl(train.points, train.y, k, layout, means, weights, intercepts)
