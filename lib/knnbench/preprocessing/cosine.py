"""Encoding for the cosine distance.

Rows are brought to length 1, after which the Euclidean distance puts neighbours in the same order.
"""

from dataclasses import replace

import numpy as np

from knnbench.preprocessing.encoder import (
    Coordinate,
    Encoder,
    as_records,
    most_frequent_level,
    safe_deviation,
    unit_rows,
)


def fit_cosine(inputs: np.ndarray, levels: np.ndarray, nominal: str, scale: str) -> Encoder:
    """A constant column counts towards a row's direction, unless scaling turns it into zeros."""
    numbers, indicators, constants = [], [], np.zeros(len(levels))
    for source, column in enumerate(inputs.T):
        values, fill, span = column[~np.isnan(column)], 0.0, 0.0
        if len(values) and levels[source]:
            fill, span = most_frequent_level(values), levels[source] - 1
        elif len(values):
            fill, (constants[source], span) = values.mean(), _origin_and_span(values, scale)
        if levels[source] and nominal == "overlap":
            indicators += [Coordinate(source, fill, level=each) for each in range(levels[source])]
        else:
            factor, divisor = (1.0, span) if span else (0.0, 1.0)
            numbers.append(Coordinate(source, fill, 0, constants[source], factor, divisor))

    coordinates = as_records(numbers + indicators)
    uncapped = np.full(len(coordinates), np.inf)
    encoder = Encoder(levels, constants, coordinates, uncapped, np.empty(0), typical_length=1.0)
    scaled = encoder.scaled(inputs)
    # A row of zeros has no direction. An extra coordinate puts it at a right angle to all others.
    width = len(coordinates) + (not scaled.any(axis=1).all())
    return replace(
        encoder,
        caps=np.full(width, np.inf),
        weights=np.append(np.zeros(width - 1), 1.0),
        typical_length=float(np.median((scaled * unit_rows(scaled)).sum(axis=1))) or 1.0,
    )


def _origin_and_span(values: np.ndarray, scale: str) -> tuple[float, float]:
    if scale == "none":
        return 0.0, 1.0
    if scale == "range" or not np.ptp(values):
        return values.min(), np.ptp(values)
    return values.mean(), safe_deviation(values)
