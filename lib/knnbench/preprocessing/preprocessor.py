"""The preprocessor that studies, `knnbench reduce` and the estimators share.

A row has three forms:

- its *inputs*, in the data's own units, with gaps as NaN and nominal values as level numbers;
- its *coordinates*, in which the compiled kernels measure distances and ties are exact;
- its row of *X*, an ordinary matrix with the same distances, which other code is given.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from knnbench.core.errors import InputError, Setting
from knnbench.data.rounding import without_rounding_errors
from knnbench.neighbours.distance import Points, require_measurable
from knnbench.preprocessing.cosine import fit_cosine
from knnbench.preprocessing.encoder import Encoder
from knnbench.preprocessing.matrix import MatrixLayout
from knnbench.preprocessing.scaling import fit_scaling
from knnbench.preprocessing.unscaled import fit_unscaled


class Metric(NamedTuple):
    """The settings of a study that define its distance."""

    distance: str = "euclidean"
    nominal: str = "overlap"
    scale: str = "range"
    # This is false only in order to open results of release 0.1, which scaled such columns.
    ignores_rounding: bool = True


def resolve_metric(stated: dict[str, Any]) -> Metric:
    """Fill in the defaults of `distance`, `nominal` and `scale`."""
    distance = stated.get("distance", "euclidean")
    scale = stated.get("scale", "none" if distance == "cosine" else "range")
    if distance == "hvdm" and scale != "range":
        hvdm, given = Setting("distance", "hvdm"), Setting("scale", scale)
        raise InputError(hvdm, " scales in its own way, so it takes no ", given)
    nominal = "hvdm" if distance == "hvdm" else stated.get("nominal", "overlap")
    return Metric(distance, nominal, scale)


@dataclass(frozen=True)
class Preprocessor:
    """Converts rows between their three forms. It holds only arrays and plain values."""

    encoder: Encoder
    layout: MatrixLayout
    manhattan: bool
    from_minimum: bool  # whether the columns of X start at 0; if not, the scaling gave an origin

    def transform(self, inputs: np.ndarray) -> np.ndarray:
        """Return the coordinates of rows that are in the data's own units."""
        coordinates = self.encoder.transform(inputs)
        require_measurable(coordinates)
        return coordinates

    def points(self, coordinates: np.ndarray) -> Points:
        """Return coordinates together with the metric between them."""
        return Points(coordinates, self.encoder.caps, self.encoder.weights, self.manhattan)

    def matrix(self, coordinates: np.ndarray) -> np.ndarray:
        """Return coordinates as rows of X."""
        return self.layout.to_matrix(coordinates)

    def transform_to_matrix(self, inputs: np.ndarray) -> np.ndarray:
        """Return rows that are in the data's own units as rows of X."""
        return self.matrix(self.transform(inputs))

    def inverse_transform(self, X: np.ndarray) -> np.ndarray:
        """Return rows of X in the data's own units. A nominal input gets its nearest level."""
        return self.encoder.inverse_transform(self.layout.to_coordinates(X))


def fit_preprocessor(
    inputs: np.ndarray, levels: np.ndarray, y: np.ndarray, metric: Metric
) -> tuple[Preprocessor, Points]:
    """Fit a study's preprocessing on training rows, and return it with those rows as points."""
    distance, nominal, scale, ignores_rounding = metric
    inputs = without_rounding_errors(inputs) if ignores_rounding else inputs
    if distance == "cosine":
        encoder = fit_cosine(inputs, levels, nominal, scale)
        return _fitted(encoder, inputs, manhattan=False, from_minimum=False)
    manhattan = distance == "manhattan"
    encoder = fit_scaling(inputs, levels, nominal, y, manhattan, scale)
    return _fitted(encoder, inputs, manhattan, from_minimum=scale == "range")


def fit_unscaled_preprocessor(X: np.ndarray, may_rearrange: bool) -> tuple[Preprocessor, Points]:
    """Do the same for an estimator, which leaves the distances between the rows as they are."""
    X = without_rounding_errors(X) if may_rearrange else X
    return _fitted(fit_unscaled(X, may_rearrange), X, manhattan=False, from_minimum=True)


def _fitted(
    encoder: Encoder, inputs: np.ndarray, manhattan: bool, from_minimum: bool
) -> tuple[Preprocessor, Points]:
    points = Points(
        encoder.transform(inputs), encoder.caps.copy(), encoder.weights.copy(), manhattan
    )
    require_measurable(points.values)
    layout = MatrixLayout.of(points, from_minimum)
    return Preprocessor(encoder, layout, manhattan, from_minimum), points
