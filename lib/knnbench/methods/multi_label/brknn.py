"""BRkNN: a row gets each label that more than half of its k nearest neighbours have.

E. Spyromitros, G. Tsoumakas and I. Vlahavas, "An empirical study of lazy multilabel classification
algorithms", Hellenic Conference on Artificial Intelligence (2008).

A label's score is its share of the neighbours.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from knnbench.methods.classification.common import costs
from knnbench.methods.multi_label.common.counts import CountingModel
from knnbench.methods.multi_label.common.interface import Labelling
from knnbench.methods.parameters import Count
from knnbench.methods.selection.common.interface import TrainingSet

REFERENCES = ["spyromitros2008lazy"]
job_cost = costs.knn_search


@dataclass(frozen=True)
class Brknn(CountingModel):
    def label(self, queries: np.ndarray) -> Labelling:
        counts = self.counts(queries)
        return Labelling(self.choose(counts), counts / self.k)

    def choose(self, counts: np.ndarray) -> np.ndarray:
        return 2 * counts > self.k


def classify(train: TrainingSet, rng: Generator, *, k: Count = 10) -> Brknn:
    return Brknn(train.points, train.y, min(k, len(train.y)))
