"""Label powerset k-NN: a row gets the commonest whole label set among its k nearest neighbours.

M. R. Boutell, J. Luo, X. Shen and C. M. Brown, "Learning multi-label scene classification", Pattern
Recognition 37(9) (2004).

Of equally common sets, that of the nearest neighbour wins. A label's score is its share of the
neighbours.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from knnbench.methods.classification.common import costs
from knnbench.methods.multi_label.common.counts import CountingModel, count_labels
from knnbench.methods.multi_label.common.interface import Labelling
from knnbench.methods.parameters import Count
from knnbench.methods.selection.common.interface import TrainingSet
from knnbench.neighbours.majority import majority

REFERENCES = ["boutell2004scene"]
job_cost = costs.knn_search


@dataclass(frozen=True)
class LabelPowerset(CountingModel):
    first_of_set: np.ndarray  # [row] the first row with the same label set

    def label(self, queries: np.ndarray) -> Labelling:
        neighbours = self.neighbours(queries)
        winners = majority(self.first_of_set[neighbours])
        return Labelling(self.y[winners], count_labels(self.y, neighbours) / self.k)


def classify(train: TrainingSet, rng: Generator, *, k: Count = 10) -> LabelPowerset:
    _, firsts, sets = np.unique(train.y, axis=0, return_index=True, return_inverse=True)
    return LabelPowerset(train.points, train.y, min(k, len(train.y)), firsts[sets])
