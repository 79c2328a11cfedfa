"""Generated prototypes that could be real rows.

Every value of such a prototype is one that the same input has in some training row. So a nominal
input has a level that exists, a count is a whole number, and no value lies outside its range.

The search starts from the nearest such values. It then takes one input of one prototype at a time,
tries the values that some nearby rows have, and keeps a value if it lowers the smoothed count of
errors that `swap` minimises. Gradients cannot do this, since a change of level is no small step.

Such prototypes are often equally near a row, so they are then put in a good order for ties.
"""

import logging
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from knnbench.models.model import Model
from knnbench.neighbours.compiled import kernel, kernel_inlined
from knnbench.neighbours.distance import Points, column_weights, euclidean
from knnbench.neighbours.search.nearest import NO_ROW, k_nearest
from knnbench.preprocessing.preprocessor import Preprocessor

TAUS = (0.2, 0.15, 0.1, 0.1, 0.05, 0.05)  # the width of the smoothing in each sweep
LISTED = 16  # a row is affected only by so many of its nearest prototypes
TRIES = 8  # the rows whose value is tried, for each input of each prototype in a sweep
MAX_ROWS = 30_000  # the search uses a sample of larger sets
# The search ends once the loss is within this factor of that of the unconstrained prototypes.
CLOSE_ENOUGH = 1.02
_ROWS_OF_RARE_CLASS = 200
_SQUARES, _MANHATTAN, _COSINE = range(3)
_log = logging.getLogger(__name__)


def possible_prototypes(
    model: Model, inputs: np.ndarray, y: np.ndarray, weights: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the inputs and classes of prototypes that stand for the model's, and could be real.

    `inputs`, `y` and `weights` are those of the training rows.
    """
    preprocessor = model.preprocessor
    prototypes = nearest_known_values(model.prototype_inputs(), inputs)
    if y.ndim > 1:  # the search counts errors of class, so label sets do without it
        return prototypes, model.y
    sample, weights = _sample(y, weights, rng)
    inputs, y = inputs[sample], y[sample]
    coordinates = preprocessor.transform(inputs)

    def neighbours(points: Points, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        found = k_nearest(points, LISTED, queries)
        distances = np.sqrt(found.squared_distances)
        is_own = model.y[found.rows] == y[:, None]
        return found.rows, distances, total_loss(distances, is_own, weights, TAUS[-1])

    free = euclidean(model.X)._replace(manhattan=preprocessor.manhattan)
    goal = CLOSE_ENOUGH * neighbours(free, preprocessor.matrix(coordinates))[2]
    least_loss, rows = np.inf, None
    for number, tau in enumerate([*TAUS, None], start=1):
        points = preprocessor.points(preprocessor.transform(prototypes))
        listed, distances, loss = neighbours(points, coordinates)
        if loss < least_loss:
            best, least_loss = prototypes.copy(), loss
            nearest = np.where(distances == distances[:, :1], listed, NO_ROW)
        if tau is None or loss <= goal:
            break
        _log.info("searching among real values: sweep %d of at most %d", number, len(TAUS))
        rows = rows or search_rows(preprocessor, inputs, y, weights)
        sweep(rows, preprocessor, prototypes, model.y, listed, distances, tau, rng)
    order = order_for_ties(nearest, model.y, y, weights)
    return best[order], model.y[order]


def order_for_ties(
    nearest: np.ndarray, classes: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Order the prototypes, always taking next the one that is most often right in the ties left.

    `nearest` lists each row's equally near prototypes, and is padded with NO_ROW.
    """
    is_tied = nearest != NO_ROW
    is_right = is_tied & (classes[nearest] == y[:, None])
    matters = is_right.any(axis=1) & (is_right != is_tied).any(axis=1)
    rows, ranks = np.nonzero(is_tied & matters[:, None])
    order = []
    while len(rows):
        prototypes = nearest[rows, ranks]
        ties = np.bincount(prototypes, weights[rows])
        right = np.bincount(prototypes, weights[rows] * is_right[rows, ranks])
        order.append(np.where(ties > 0, (right + 0.5) / (ties + 1), 0).argmax())
        is_left = ~np.isin(rows, rows[prototypes == order[-1]])
        rows, ranks = rows[is_left], ranks[is_left]
    return np.append(order, np.setdiff1d(np.arange(len(classes)), order)).astype(int)


def nearest_known_values(prototypes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Replace each value by the nearest one that its column of `inputs` has."""
    replaced = np.full(prototypes.shape, np.nan)
    for number, column in enumerate(inputs.T):
        if len(known := np.unique(column[~np.isnan(column)])):
            borders = known[:-1] / 2 + known[1:] / 2
            replaced[:, number] = known[np.searchsorted(borders, prototypes[:, number])]
    return replaced


def _sample(y: np.ndarray, weights: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Draw about MAX_ROWS rows, and more of rare classes. Return them with adjusted weights."""
    chances = np.minimum(1, np.maximum(MAX_ROWS / len(y), _ROWS_OF_RARE_CLASS / np.bincount(y)[y]))
    sample = np.flatnonzero(rng.random(len(y)) < chances)
    return sample, (weights / chances)[sample]


def total_loss(distances: np.ndarray, is_own: np.ndarray, weights: np.ndarray, tau: float) -> float:
    """Return the smoothed count of errors, from each row's distances to some prototypes."""
    own = np.where(is_own, distances, np.inf).min(axis=1)
    other = np.where(is_own, np.inf, distances).min(axis=1)
    with np.errstate(invalid="ignore"):
        margins = np.where(
            np.isinf(own + other), np.sign(own - other), (own - other) / (own + other)
        )
    return float(weights @ np.clip(0.5 + np.nan_to_num(margins) / (2 * tau), 0, 1))


class SearchRows(NamedTuple):
    """The training rows, laid out so that one input's share of a distance can be replaced."""

    inputs: np.ndarray  # [row, input]
    # [row, coordinate] The coordinates are sorted by their inputs and include their weights.
    values: np.ndarray
    lengths: np.ndarray  # [row] the length of those values under the cosine distance, or else 1
    caps: np.ndarray  # [coordinate] the most that it adds to a distance
    starts: np.ndarray  # [input] its first coordinate; the last entry is their number
    y: np.ndarray
    weights: np.ndarray
    distance: int  # _SQUARES, _MANHATTAN or _COSINE


def search_rows(
    preprocessor: Preprocessor, inputs: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> SearchRows:
    encoder = preprocessor.encoder
    sources = encoder.coordinates["source"]
    order = np.argsort(sources, kind="stable")
    values, lengths, distance = _weighted_values(preprocessor, inputs), np.ones(len(y)), _SQUARES
    if encoder.typical_length is not None:
        lengths, distance = np.maximum(np.linalg.norm(values, axis=1), 1e-300), _COSINE
    elif preprocessor.manhattan:
        distance = _MANHATTAN
    caps = (encoder.caps * column_weights(encoder.weights))[order]
    starts = np.searchsorted(sources[order], np.arange(inputs.shape[1] + 1))
    inputs, y = np.ascontiguousarray(inputs), y.astype(np.int64)
    return SearchRows(inputs, values, lengths, caps, starts, y, weights, distance)


def _weighted_values(preprocessor: Preprocessor, inputs: np.ndarray) -> np.ndarray:
    order = np.argsort(preprocessor.encoder.coordinates["source"], kind="stable")
    weights = column_weights(preprocessor.encoder.weights)[order]
    factors = weights ** (1 if preprocessor.manhattan else 0.5)
    return np.ascontiguousarray(preprocessor.encoder.scaled(inputs)[:, order] * factors)


def sweep(
    rows: SearchRows,
    preprocessor: Preprocessor,
    prototypes: np.ndarray,
    classes: np.ndarray,
    listed: np.ndarray,
    distances: np.ndarray,
    tau: float,
    rng: Generator,
) -> None:
    """Improve each input of each of the `prototypes` once, and keep `distances` up to date.

    `listed` and `distances` hold each row's nearest prototypes, as [row, rank].
    """
    values, is_own = _weighted_values(preprocessor, prototypes), classes[listed] == rows.y[:, None]
    places = np.argsort(listed, axis=None, kind="stable")
    ends = np.bincount(listed.ravel(), minlength=len(prototypes)).cumsum()
    for number, its_places in enumerate(np.split(places, ends[:-1])):
        if not len(its_places):
            continue
        near, rank = np.divmod(its_places, listed.shape[1])
        distances[near, rank] = np.inf
        own = np.where(is_own[near], distances[near], np.inf).min(axis=1)
        other = np.where(is_own[near], np.inf, distances[near]).min(axis=1)
        donors = near[rng.integers(len(near), size=(prototypes.shape[1], TRIES))]
        distances[near, rank] = _improve(
            rows, prototypes[number], values[number], classes[number], near, own, other, donors, tau
        )


@kernel_inlined
def _term(value: float, prototype: float, cap: float, distance: int) -> float:
    """Return what one coordinate adds to the sum from which a distance follows."""
    if distance == _COSINE:
        return value * prototype
    difference = abs(value - prototype)
    return min(difference if distance == _MANHATTAN else difference * difference, cap)


@kernel_inlined
def _distance(total: float, squared_length: float, distance: int) -> float:
    if distance == _COSINE:
        total = 2 - 2 * total / np.sqrt(max(squared_length, 1e-300))
    return max(total, 0.0) if distance == _MANHATTAN else np.sqrt(max(total, 0.0))


@kernel
def _improve(
    rows: SearchRows,
    inputs: np.ndarray,
    values: np.ndarray,
    label: int,
    near: np.ndarray,
    own: np.ndarray,
    other: np.ndarray,
    donors: np.ndarray,
    tau: float,
) -> np.ndarray:
    """Improve a prototype's `inputs` and `values`, and return its distances to the rows `near`.

    `own` and `other` are those rows' distances to the nearest remaining prototype of their class
    and of any other. `donors` holds the rows whose values are tried, as [input, try].
    """
    count, kind = len(near), rows.distance
    columns, totals, changed = np.empty((len(values), count)), np.zeros(count), np.empty(count)
    weights, is_own, squared_length = np.empty(count), np.empty(count, np.bool_), 0.0
    for place, row in enumerate(near):
        weights[place], is_own[place] = rows.weights[row], rows.y[row] == label
        for column in range(len(values)):
            value = columns[column, place] = rows.values[row, column] / rows.lengths[row]
            totals[place] += _term(value, values[column], rows.caps[column], kind)
    for value in values:
        squared_length += value * value

    least_loss = np.inf
    for source in range(len(inputs)):
        first, last, given = rows.starts[source], rows.starts[source + 1], inputs[source]
        # The attempt before the first changes nothing, and so measures the loss as it is.
        for attempt in range(0 if source else -1, donors.shape[1] * (first < last)):
            donor, new_length = donors[source, attempt], squared_length
            is_known = attempt >= 0 and not abs(rows.inputs[donor, source] - given) > 0  # or a gap
            for earlier in range(attempt):
                is_known |= (
                    rows.inputs[donors[source, earlier], source] == rows.inputs[donor, source]
                )
            if is_known:
                continue
            for place in range(count):
                changed[place] = totals[place]
            for column in range(first, last if attempt >= 0 else first):
                old, new, cap = values[column], rows.values[donor, column], rows.caps[column]
                new_length += new * new - old * old
                for place, value in enumerate(columns[column]):
                    changed[place] += _term(value, new, cap, kind) - _term(value, old, cap, kind)
            loss = 0.0
            for place in range(count):
                distance = _distance(changed[place], new_length, kind)
                a = min(own[place], distance if is_own[place] else 1e300)
                b = min(other[place], 1e300 if is_own[place] else distance)
                margin = (a - b) / (a + b + 1e-300)
                loss += weights[place] * min(max(0.5 + margin / (2 * tau), 0.0), 1.0)
            if loss < least_loss - 1e-9:
                least_loss, squared_length, totals, changed = loss, new_length, changed, totals
                if attempt >= 0:
                    inputs[source] = rows.inputs[donor, source]
                    for column in range(first, last):
                        values[column] = rows.values[donor, column]
    for place in range(count):
        totals[place] = _distance(totals[place], squared_length, kind)
    return totals
