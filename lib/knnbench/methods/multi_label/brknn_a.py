"""BRkNN-a: like BRkNN, but a row that would get no label gets its top-ranked one.

E. Spyromitros, G. Tsoumakas and I. Vlahavas, "An empirical study of lazy multilabel classification
algorithms", Hellenic Conference on Artificial Intelligence (2008).

Labels are ranked by their share of the neighbours. Of two equal shares, the later label is first.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from knnbench.measures.multi_label import ranking
from knnbench.methods.classification.common import costs
from knnbench.methods.multi_label.brknn import Brknn
from knnbench.methods.parameters import Count
from knnbench.methods.selection.common.interface import TrainingSet

REFERENCES = ["spyromitros2008lazy"]
job_cost = costs.knn_search


@dataclass(frozen=True)
class BrknnA(Brknn):
    def choose(self, counts: np.ndarray) -> np.ndarray:
        predicted = super().choose(counts)
        predicted[np.arange(len(counts)), ranking(counts)[:, 0]] = True
        return predicted


def classify(train: TrainingSet, rng: Generator, *, k: Count = 10) -> BrknnA:
    return BrknnA(train.points, train.y, min(k, len(train.y)))
