"""Encoding for the Euclidean, Manhattan and HVDM distances, in which ties stay exact.

By default, distances are measured with each column divided by its training range. Dividing the
values would turn ties into near-ties, since 1 - 2/3 is not 1/3 in floats. So decimal columns
become whole numbers, columns are put over a common denominator in groups as large as floats can
sum exactly, and only a group's sum is divided.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from knnbench.core.errors import InputError
from knnbench.preprocessing.encoder import (
    EXACT_SUM,
    MAX_DECIMALS,
    Coordinate,
    Encoder,
    as_records,
    most_frequent_level,
    safe_deviation,
    shift_point,
)


@dataclass
class _Column:
    source: int
    fill: float
    span: float  # the difference that counts as 1, once the decimal point has been moved
    whole: bool = False  # whether the span and the training values are then whole numbers
    overlap: bool = False  # whether any two levels are equally far apart
    decimals: int = 0
    origin: float = 0.0
    level_values: np.ndarray = field(default_factory=lambda: np.empty(0))


@dataclass
class _Group:
    denominator: float
    columns: list[_Column] = field(default_factory=list)


def fit_scaling(
    inputs: np.ndarray,
    levels: np.ndarray,
    nominal: str,
    labels: np.ndarray | None = None,
    manhattan: bool = False,
    scale: str = "range",
) -> Encoder:
    """`nominal` is "overlap", "ordinal" or "hvdm". HVDM needs `labels`, and ignores `scale`."""
    columns, constants, widest = [], np.full(len(levels), np.nan), 0.0
    for source, level_count in enumerate(levels):
        values = np.ascontiguousarray(inputs[:, source])
        values = values[known := ~np.isnan(values)]
        if len(values) == 0 or (low := values.min()) == (high := values.max()):
            constants[source] = values[0] if len(values) else np.nan
            continue  # a column that is constant in training contributes nothing
        widest = max(widest, float(high) - float(low))
        if level_count == 0:
            columns.append(_numeric(source, values, "hvdm" if nominal == "hvdm" else scale))
            continue
        mode = most_frequent_level(values)
        if nominal == "hvdm":
            assert labels is not None
            shares = _class_shares(values.astype(int), labels[known], level_count)
            columns += [_Column(source, mode, 1.0, level_values=share) for share in shares]
        else:
            span = float(level_count - 1) if nominal == "ordinal" else 1.0
            columns.append(_Column(source, mode, span, True, overlap=nominal == "overlap"))
    if scale == "none" and 0 < widest < 1e-150:
        raise InputError("the rows differ by so little that distances underflow; scale them")
    if not columns:  # one coordinate of zeros makes all rows equally near
        zeros = as_records([Coordinate(0, 0.0, factor=0.0)])
        return Encoder(levels, constants, zeros, np.array([math.inf]), np.ones(1))

    coordinates: list[Coordinate] = []
    caps, weights = [], []
    level_values = np.zeros((len(columns), max(len(each.level_values) for each in columns)))
    for group in _grouped(columns):
        # A power of two changes no digit, and keeps squares of extreme units in range.
        unit, exponent = math.frexp(group.denominator)
        whole_span = unit if manhattan else unit * unit
        for each in group.columns:
            factor = math.ldexp(group.denominator / each.span, -exponent)
            level_values[len(coordinates), : len(each.level_values)] = each.level_values
            coordinates.append(
                Coordinate(each.source, each.fill, each.decimals, each.origin, factor)
            )
            caps.append(whole_span if each.overlap else math.inf)
            weights.append(0.0)
        weights[-1] = 1 / whole_span
    records = as_records(coordinates)
    return Encoder(levels, constants, records, np.array(caps), np.array(weights), level_values)


def _numeric(source: int, values: np.ndarray, scale: str) -> _Column:
    column = _Column(source, math.fsum(values.tolist()) / len(values), span=0.0)
    is_decimal = False
    # Most numbers of decimals fail on the first values.
    may_fit = shift_point(values[:32], np.arange(MAX_DECIMALS + 1)[:, np.newaxis])[1].all(axis=1)
    for decimals in np.flatnonzero(may_fit).tolist():
        whole, exact = shift_point(values, decimals)
        if is_decimal := bool(exact.all()):
            values, column.decimals, column.origin = whole, decimals, whole.min()
            break
    if scale == "range":
        column.span, column.whole = float(np.ptp(values)), is_decimal
    elif scale == "hvdm":  # in four standard deviations (Wilson and Martinez, 1997)
        column.span = 4 * safe_deviation(values)
    elif scale == "standard":
        largest = np.abs(values).max()  # squares of extreme units would leave the range of floats
        column.span, column.origin = float((values / largest).std() * largest), values.mean()
        if is_decimal:  # round the origin, so that subtracting it from a whole number is exact
            column.origin = np.ldexp(np.rint(np.ldexp(column.origin, 24)), -24)
    else:
        column.span, column.origin = 10.0**column.decimals, 0.0
        # Sums of unscaled values are exact only while the values stay small.
        column.whole = is_decimal and np.ptp(values) <= 2**10 * column.span
    return column


def _class_shares(codes: np.ndarray, labels: np.ndarray, level_count: int) -> np.ndarray:
    """Return P(class | level) as [class, level]; 0 for a level that no training row has."""
    classes, labels = np.unique(labels, return_inverse=True)
    counts = np.zeros((len(classes), level_count))
    np.add.at(counts, (labels, codes), 1)
    return counts / np.maximum(counts.sum(axis=0), 1)


def _grouped(columns: list[_Column]) -> list[_Group]:
    """Columns of one span stay together; whole spans join the first group that can take them."""
    by_span: dict[tuple[float, bool], list[_Column]] = {}
    for column in columns:
        by_span.setdefault((column.span, column.whole), []).append(column)
    exact: list[_Group] = []
    others: list[_Group] = []
    for (span, whole), alike in sorted(by_span.items()):
        if not whole or span * span * len(alike) >= EXACT_SUM:
            others.append(_Group(span, alike))
            continue
        for group in exact:
            common = math.lcm(int(group.denominator), int(span))
            if common * common * (len(group.columns) + len(alike)) < EXACT_SUM:
                group.denominator = common
                group.columns += alike
                break
        else:
            exact.append(_Group(span, alike))
    return exact + others
