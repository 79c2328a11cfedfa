"""The fitted mapping from a table's inputs to the coordinates in which distances are measured."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knnbench.data.table import NEW_LEVEL
from knnbench.neighbours.compiled import kernel_in_place

MAX_DECIMALS = 9
# Whole numbers are exact up to 2**53. The rest is room for test values beyond the training range.
EXACT_SUM = 2**47
_POWERS_OF_TEN = np.array([10.0**decimals for decimals in range(MAX_DECIMALS + 1)])


class Coordinate(NamedTuple):
    """One coordinate, which is `(value * 10**decimals - origin) * factor / divisor`."""

    source: int  # the input that gives the value
    fill: float  # the value that stands for a missing one
    decimals: int = 0
    origin: float = 0.0
    factor: float = 1.0
    divisor: float = 1.0
    level: int = -1  # if this is a level, the value is 1 for that level and 0 for the others


def as_records(coordinates: list[Coordinate]) -> np.ndarray:
    """Return a structured array with the fields of `Coordinate`."""
    return np.array(coordinates, list(Coordinate.__annotations__.items()))


@dataclass(frozen=True)
class Encoder:
    """Imputes, encodes and scales rows. `scaling`, `cosine` and `unscaled` each fit one.

    A `NEW_LEVEL` is equally far from all known levels. Where levels have values of their own, as
    under the ordinal and HVDM distances, no such point exists, and it counts as a gap.
    """

    levels: np.ndarray  # [input] the number of levels, or 0 for a numeric input
    constants: np.ndarray  # [input] the training value of an input that no coordinate depends on
    coordinates: np.ndarray  # [coordinate] records of `Coordinate`
    caps: np.ndarray  # these two define the metric; see `Points`
    weights: np.ndarray
    # [coordinate, level] the value of each level of a nominal input, under the HVDM distance
    level_values: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    # Under the cosine distance, the median length of the training rows before they got length 1.
    typical_length: float | None = None
    # [stretch, start and stop] coordinates that were identical in training, and so have no order
    interchangeable: np.ndarray = field(default_factory=lambda: np.empty((0, 2), int))

    def transform(self, inputs: np.ndarray) -> np.ndarray:
        """Return the coordinates of some rows."""
        values = self.scaled(inputs)
        for start, stop in self.interchangeable:
            values[:, start:stop].sort(axis=1)
        if self.typical_length is not None:
            values = unit_rows(values)
            if len(self.caps) > len(self.coordinates):  # a direction of their own for rows of zeros
                values = np.column_stack([values, ~values.any(axis=1)])
        return np.ascontiguousarray(values)

    def scaled(self, inputs: np.ndarray) -> np.ndarray:
        """Apply each `Coordinate`, without the steps that concern a whole row."""
        inputs = np.require(inputs, np.float64, ["C", "W"])
        if inputs.shape[1] != len(self.levels):
            raise ValueError(f"rows must have {len(self.levels)} inputs, not {inputs.shape[1]}")
        scaled = np.empty((len(inputs), len(self.coordinates)))
        _scale(inputs, *self._steps, scaled)
        # The memory layout sets the order in which NumPy sums a row, and so its length's last bit.
        by_column = self.typical_length is not None and (self.coordinates["level"] < 0).all()
        return np.asfortranarray(scaled) if by_column else scaled

    def inverse_transform(self, coordinates: np.ndarray) -> np.ndarray:
        """Return the inputs of any points. A nominal input gets its nearest level."""
        source, _, decimals, origin, factor, divisor, level = self._fields
        inputs = np.tile(self.constants, (len(coordinates), 1))
        is_used = factor != 0
        values = coordinates[:, : len(source)] * (self.typical_length or 1.0)
        values = values * divisor / np.where(is_used, factor, 1.0) + origin
        numeric = is_used & (self.levels[source] == 0)
        inputs[:, source[numeric]] = values[:, numeric] / _POWERS_OF_TEN[decimals[numeric]]
        for nominal in np.unique(source[is_used & ~numeric]):
            own, count = np.flatnonzero(source == nominal), self.levels[nominal]
            if level[own[0]] >= 0:
                inputs[:, nominal] = coordinates[:, own].argmax(axis=1)
                continue
            marks = self.level_values[own, :count] if self.level_values.size else [np.arange(count)]
            misses = sum((values[:, [c]] - mark) ** 2 for c, mark in zip(own, marks, strict=True))
            inputs[:, nominal] = np.argmin(misses, axis=1)
        return inputs

    @property
    def has_level_values(self) -> np.ndarray:
        """Mark the coordinates in which the levels of a nominal input have values of their own."""
        source, level = self.coordinates["source"], self.coordinates["level"]
        return (self.levels[source] > 0) & (level < 0) & np.isinf(self.caps[: len(source)])

    @property
    def _fields(self) -> list[np.ndarray]:
        return [self.coordinates[name].copy() for name in Coordinate._fields]

    @cached_property
    def _steps(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The arguments of `_scale` between `inputs` and `scaled`."""
        source, fill, decimals, origin, factor, divisor, level = self._fields
        # A nominal coordinate with a cap is compared as a level number, and needs no conversion.
        recoded = np.flatnonzero((self.levels[source] > 0) & np.isinf(self.caps[: len(source)]))
        numbers = np.array([fill, _POWERS_OF_TEN[decimals], origin, factor, divisor])
        return source.astype(np.uint32), numbers, recoded, level, self.level_values.copy()


@kernel_in_place
def _scale(
    inputs: np.ndarray,
    source: np.ndarray,
    numbers: np.ndarray,
    recoded: np.ndarray,
    level: np.ndarray,
    level_values: np.ndarray,
    scaled: np.ndarray,
) -> None:
    fill, power, origin = numbers[0], numbers[1], numbers[2]
    factor, divisor = numbers[3], numbers[4]
    for row in range(len(inputs)):
        given, values = inputs[row], scaled[row]
        for column in range(len(values)):
            values[column] = given[source[column]]
        for column in recoded:
            code = fill[column] if np.isnan(values[column]) else values[column]
            if level[column] >= 0:
                values[column] = code == level[column]
            else:
                code = fill[column] if code == NEW_LEVEL else code
                values[column] = level_values[column, int(code)] if level_values.size else code
        for column in range(len(values)):
            value = fill[column] if np.isnan(values[column]) else values[column]
            shifted = value * power[column]
            whole = np.rint(shifted)
            is_exact = (whole / power[column] == value) & (abs(whole) < EXACT_SUM)
            value = whole if is_exact else shifted
            values[column] = (value - origin[column]) * factor[column] / divisor[column]


def shift_point(values: np.ndarray, decimals: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """Move the decimal point and round. Also return where the rounding lost nothing."""
    power = _POWERS_OF_TEN[decimals]
    whole = np.rint(values * power)
    return whole, (whole / power == values) & (np.abs(whole) < EXACT_SUM)


def unit_rows(values: np.ndarray) -> np.ndarray:
    """Bring each row to length 1. A row of zeros stays as it is."""
    largest = np.abs(values).max(axis=1, keepdims=True)  # first, or a square could overflow
    values = values / np.where(largest > 0, largest, 1)
    return values / np.where(largest > 0, np.linalg.norm(values, axis=1, keepdims=True), 1)


def most_frequent_level(codes: np.ndarray) -> float:
    return float(np.bincount(codes.astype(int)).argmax())


def safe_deviation(values: np.ndarray) -> float:
    """Return the standard deviation, even of values whose squares would overflow or vanish."""
    exponent = np.frexp(np.abs(values).max())[1]  # dividing by a power of two changes no digit
    return float(np.ldexp(np.ldexp(values, -exponent).std(), exponent))
