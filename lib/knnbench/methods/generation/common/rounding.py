"""Rounding prototypes and their projection, so that they can be stored in few bytes.

Multiplying both by one factor changes no row's nearest prototype. That factor is chosen so that the
prototypes fill the range of a small type of whole numbers.
"""

from typing import NamedTuple

import numpy as np


class Precision(NamedTuple):
    """The types that hold the prototypes and the projection."""

    prototypes: type
    projection: type


PRECISIONS = (
    Precision(np.int8, np.int8),
    Precision(np.int8, np.float16),
    Precision(np.int16, np.int8),
    Precision(np.int16, np.float16),
    Precision(np.int32, np.float32),
    Precision(np.float64, np.float64),
)


def rounded(
    prototypes: np.ndarray, projection: np.ndarray, origin: np.ndarray, precision: Precision
) -> tuple[np.ndarray, np.ndarray]:
    """Return prototypes and a projection, as float64, that the types of `precision` hold exactly.

    The given prototypes lie among `(row - origin) @ projection`, and the returned ones among
    `row @ projection`. They are shifted by the rounded projection, so a distant origin does not
    magnify its error.
    """
    factor = min(
        _room(prototypes + origin @ projection, precision.prototypes),
        _room(projection, precision.projection),
    )
    projection = _nearest_in(projection * factor, precision.projection)
    return _nearest_in(prototypes * factor + origin @ projection, precision.prototypes), projection


def _largest(kind: type) -> float:
    return float((np.iinfo if issubclass(kind, np.integer) else np.finfo)(kind).max)


def _room(values: np.ndarray, kind: type) -> float:
    """Return the greatest factor with which the type still holds the values."""
    if kind is np.float64:
        return 1.0
    return _largest(kind) / max(float(np.abs(values).max()), 1e-100)


def _nearest_in(values: np.ndarray, kind: type) -> np.ndarray:
    values = np.rint(values) if issubclass(kind, np.integer) else values
    return values.clip(-_largest(kind), _largest(kind)).astype(kind).astype(np.float64)
