"""ML-kNN: each label's posterior probability, given how many of the k nearest neighbours have it.

M.-L. Zhang and Z.-H. Zhou, "ML-KNN: A lazy learning approach to multi-label learning", Pattern
Recognition 40(7) (2007).

A label is predicted if its probability is above one half. A training row is never its own
neighbour.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator

from knnbench.methods.classification.common import costs
from knnbench.methods.multi_label.common.counts import CountingModel, leave_one_out_counts
from knnbench.methods.multi_label.common.interface import Labelling
from knnbench.methods.parameters import Count
from knnbench.methods.selection.common.interface import TrainingSet

REFERENCES = ["zhang2007mlknn"]
job_cost = costs.knn_search


@dataclass(frozen=True)
class MlKnn(CountingModel):
    posterior: np.ndarray  # [label, count]

    def label(self, queries: np.ndarray) -> Labelling:
        scores = self.posterior[np.arange(len(self.posterior)), self.counts(queries)]
        return Labelling(scores > 0.5, scores)


def classify(
    train: TrainingSet,
    rng: Generator,
    *,
    k: Count = 10,
    smoothing: Annotated[float, {"minimum": 1e-9, "maximum": 1e9}] = 1.0,
) -> MlKnn:
    """Estimate each label's prior, and the likelihood of each count with and without the label.

    Parameters
    ----------
    smoothing
        The number that is added to every frequency. At 1, this is Laplace smoothing.
    """
    rows, labels = train.y.shape
    k = min(k, rows - 1)
    counts = leave_one_out_counts(train.points, train.y, k)
    shape = (2, labels, k + 1)  # whether a row has the label, the label, and the row's count
    cells = np.ravel_multi_index((train.y, np.arange(labels), counts), shape)
    frequencies = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)

    totals = frequencies.sum(axis=2, keepdims=True)
    # Both sides are multiplied by all denominators, so that a tie between them is exact.
    without, with_label = (
        (smoothing + totals) * (smoothing + frequencies) * (smoothing * (k + 1) + totals[::-1])
    )
    return MlKnn(train.points, train.y, k, with_label / (with_label + without))
