"""How many of a row's nearest neighbours have each label. One search serves all the labels."""

from dataclasses import dataclass

import numpy as np

from knnbench.methods.multi_label.common.interface import LabelModel
from knnbench.neighbours.distance import Points
from knnbench.neighbours.search.nearest import Neighbours, k_nearest


def count_labels(y: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Return the counts as [row, label], given the neighbours' numbers as [row, rank]."""
    counts = np.zeros((len(neighbours), y.shape[1]), np.int32)
    for rows in neighbours.T:
        counts += y[rows]
    return counts


def leave_one_out_counts(points: Points, y: np.ndarray, k: int) -> np.ndarray:
    """Return the counts of the training rows, none of which is its own neighbour."""
    return count_labels(y, k_nearest(points, k, return_distance=False).rows)


@dataclass(frozen=True)
class CountingModel(LabelModel):
    points: Points
    y: np.ndarray
    k: int  # at most the number of rows

    def neighbours(self, queries: np.ndarray) -> np.ndarray:
        return k_nearest(self.points, self.k, queries, return_distance=False).rows

    def counts(self, queries: np.ndarray) -> np.ndarray:
        return count_labels(self.y, self.neighbours(queries))

    def nearest(self, queries: np.ndarray, k: int) -> Neighbours:
        return k_nearest(self.points, k, queries)
