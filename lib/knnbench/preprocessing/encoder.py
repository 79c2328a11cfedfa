"""The fitted mapping from a table's inputs to the coordinates in which distances are measured."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from knnbench.data.table import NEW_LEVEL

MAX_DECIMALS = 9
# Whole numbers are exact up to 2**53. The rest is room for test values beyond the training range.
EXACT_SUM = 2**47
_POWERS_OF_TEN = np.array([10.0**decimals for decimals in range(MAX_DECIMALS + 1)])
_BLOCK_VALUES = 2**15  # rows are encoded in blocks that stay in the cache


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
        source, fill, decimals, origin, factor, divisor, level = self._fields
        looked_up = np.flatnonzero(self.levels[source]) if self.level_values.size else ()
        has_level_values = (self.levels[source] > 0) & (level < 0)
        has_level_values &= np.isinf(self.caps[: len(source)])
        # The memory layout sets the order in which NumPy sums a row, and so its length's last bit.
        by_column = self.typical_length is not None and (level < 0).all()
        scaled = np.empty((len(inputs), len(source)), order="F" if by_column else "C")
        step = _BLOCK_VALUES // len(source) + 1
        for start in range(0, len(inputs), step):
            values = inputs[start : start + step].take(source, axis=1)
            values = np.where(np.isnan(values), fill, values)
            if has_level_values.any():
                values = np.where(has_level_values & (values == NEW_LEVEL), fill, values)
            for column in looked_up:
                values[:, column] = self.level_values[column, values[:, column].astype(int)]
            if (level >= 0).any():
                values = np.where(level >= 0, values == level, values)
            with np.errstate(over="ignore"):  # the preprocessor refuses what overflows
                if decimals.any():
                    whole, is_exact = shift_point(values, decimals)
                    values = np.where(is_exact, whole, values * _POWERS_OF_TEN[decimals])
                scaled[start : start + step] = (values - origin) * factor / divisor
        return scaled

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
    def _fields(self) -> list[np.ndarray]:
        return [np.ascontiguousarray(self.coordinates[name]) for name in Coordinate._fields]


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
