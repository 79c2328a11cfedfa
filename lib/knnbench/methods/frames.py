"""An estimator's X and y as a method gets them: as given, but for what rounding would decide.

A sum of floats depends on its order, so the order of the columns would settle ties, and the squares
of very small or large numbers leave the range of floats. A study's scaling prevents both.
"""

from typing import Any

import numpy as np

from knnbench.core.errors import InputError
from knnbench.data.preprocess import EXACT_SUM, MAX_DECIMALS
from knnbench.neighbours.distance import Points, euclidean

# Powers of two. Below the first, scikit-learn's trees and scalers take a column for constant.
_SMALL, _LARGE = -20, 400
_VANISHING = 2.0**-450  # the square of a difference between smaller numbers may be 0


class InputFrame:
    """Turns rows into points under the Euclidean distance.

    With `may_rearrange`, for methods that care for neither, columns get an order that follows from
    their values, and an extreme unit is changed by a power of two, which changes no digit.
    """

    def __init__(self, X: np.ndarray, may_rearrange: bool) -> None:
        varies = X.min(axis=0) < X.max(axis=0)
        self._origin = np.where(varies, 0.0, X[0])
        values = X - self._origin + 0.0  # which makes -0.0 the same as 0.0
        self._exponent = int(_exponent_into_range(np.abs(values).max())) if may_rearrange else 0
        self._order, self._copies = (
            _order_by_values(values) if may_rearrange else (list(range(X.shape[1])), [])
        )
        self._decimals = _common_decimals(X)
        _require_distinct(values, self._exponent)

    def points(self, X: np.ndarray) -> Points:
        with np.errstate(over="ignore"):  # `euclidean` names it
            values = _shifted(X, self._decimals) - _shifted(self._origin, self._decimals)
            values = np.ldexp(values, self._exponent)[:, self._order]
        # Columns that are alike in training have no order, so a query's values there get one.
        for columns in self._copies:
            values[:, columns].sort(axis=1)
        points = euclidean(values)
        points.weights[-1] = 100.0**-self._decimals
        return points

    def restore(self, coordinates: np.ndarray) -> np.ndarray:
        """The rows of X that these are."""
        values = np.ldexp(coordinates[:, np.argsort(self._order)], -self._exponent)
        return values / 10.0**self._decimals + self._origin


class TargetFrame:
    """Targets in units whose squared errors are in range, if `may_rescale`."""

    def __init__(self, targets: np.ndarray, may_rescale: bool) -> None:
        self._exponents = _exponent_into_range(np.abs(targets).max(axis=0)) * may_rescale
        self.targets = np.ldexp(targets, self._exponents)

    def restore(self, predicted: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            restored = np.ldexp(predicted, -self._exponents)
        if not np.isfinite(restored).all():
            raise InputError("a prediction is beyond the range of floats; scale y down")
        return restored


def _exponent_into_range(size: Any) -> np.ndarray:
    exponent = np.frexp(size)[1]
    return np.where(exponent < _SMALL, -exponent, np.minimum(_LARGE - exponent, 0))


def _order_by_values(values: np.ndarray) -> tuple[list[int], list[slice]]:
    """The columns in order, and the stretches of that order in which they are all alike."""
    alike: dict[bytes, list[int]] = {}
    for position, column in enumerate(values.T):
        # Big-endian, so that the order is the same in any unit and on any machine.
        alike.setdefault(column.astype(">f8").tobytes(), []).append(position)
    order: list[int] = []
    copies = []
    for _, positions in sorted(alike.items()):
        if len(positions) > 1:
            copies.append(slice(len(order), len(order) + len(positions)))
        order += positions
    return order, copies


def _common_decimals(X: np.ndarray) -> int:
    """The places that make all of X whole numbers, between which ties are exact; else 0."""
    size = float(np.abs(X).max())
    for decimals in range(MAX_DECIMALS + 1):
        if size * 10.0**decimals >= EXACT_SUM:
            break
        # Most tries fail on the first rows.
        if all((np.round(rows, decimals) == rows).all() for rows in (X[:8], X)):
            return decimals
    return 0


def _shifted(values: np.ndarray, decimals: int) -> np.ndarray:
    if decimals == 0:
        return values
    moved = values * 10.0**decimals
    return np.where(np.round(values, decimals) == values, np.rint(moved), moved)


def _require_distinct(values: np.ndarray, exponent: int) -> None:
    vanishing = (np.abs(np.ldexp(values, exponent)) < _VANISHING) & (values != 0)
    if vanishing.any():
        visible = np.where(vanishing, 0.0, values)
        if len(np.unique(visible, axis=0)) < len(np.unique(values, axis=0)):
            raise InputError(
                "some rows of X differ by so little that their distance underflows to 0; "
                "scale or round X"
            )
