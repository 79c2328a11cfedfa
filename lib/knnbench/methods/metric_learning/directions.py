"""Rows as directions from the typical row, which suits sparse data such as the words of texts.

Under the Euclidean distance, the nearest rows of a text are the shortest texts, whatever they say.
Scaling every row to unit length removes that effect, as the cosine distance does.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from knnbench.methods.metric_learning.input_weights import weight_by_correlation
from knnbench.methods.metric_learning.representations import StandardisedInputs, WithCaches
from knnbench.neighbours.distance import Points, euclidean
from knnbench.preprocessing.matrix import MatrixLayout

MOST_LEVELS = 32  # of one nominal input; any rarer level is treated as the commonest one
# Every row gets a further column of this value, where the others have a mean squared length of 1.
# It keeps rows apart that differ only in length, which matters if the inputs are few.
HEIGHT = 0.5


@dataclass(frozen=True)
class Directions(WithCaches):
    """Each row's departures from the medians and the commonest levels, scaled to unit length."""

    inputs: StandardisedInputs
    layout: MatrixLayout  # turns the standardised inputs into weighted departures

    @classmethod
    def fit(cls, inputs: StandardisedInputs, targets: np.ndarray, rows: np.ndarray) -> Self:
        """Favour the columns that are seldom other than 0, and those that correlate with targets.

        `targets` are those of `rows`. They are centred, and have a mean square of 1.
        """
        values = inputs.transform(inputs.training.values[rows]).values
        layout = _departures(values, inputs.numeric)
        X = layout.to_matrix(values)
        departing = np.maximum(np.count_nonzero(X, axis=0), 1)
        relevance = weight_by_correlation(np.ones(X.shape[1]), euclidean(X), targets)
        weights = np.sqrt(relevance) * (1 + np.log(len(X) / departing))
        # A column's unit is the typical size of its departures, so that a word counts 1.
        squares = np.vecdot(X.T, X.T) / departing
        weights *= len(X) / (weights @ departing) / np.where(squares > 0, squares, 1)
        return cls(inputs, replace(layout, scales=np.sqrt(weights)))

    @cached_property
    def points(self) -> Points:
        return self.transform(self.inputs.training.values)

    def transform(self, coordinates: np.ndarray) -> Points:
        X = self.layout.to_matrix(self.inputs.transform(coordinates).values)
        X = np.column_stack([X, np.full(len(X), HEIGHT)])
        X /= np.sqrt(np.vecdot(X, X))[:, np.newaxis]
        return Points(X, np.full(X.shape[1], np.inf), np.ones(X.shape[1]))

    def by_input(self, weights: np.ndarray) -> np.ndarray:
        """Return how much each input adds to the variance of the rows under these weights."""
        return np.bincount(self.layout.sources, (weights * self.points.values.var(axis=0))[:-1])


def _departures(values: np.ndarray, numeric: np.ndarray) -> MatrixLayout:
    """Measure numbers from their medians, and give a 0/1 column to each level but the commonest."""
    sources, levels = [], []
    for source, column in enumerate(values.T):
        own = [np.nan]
        if not numeric[source]:
            codes, counts = np.unique(column, return_counts=True)
            # The layout needs a column even if the input has only one level.
            own = codes[np.argsort(-counts, kind="stable")[1 : MOST_LEVELS + 1]].tolist() or [
                np.inf
            ]
        sources += [source] * len(own)
        levels += own
    origins = np.median(values, axis=0)[sources]
    return MatrixLayout(np.array(sources), np.array(levels), origins, np.ones(len(sources)))
