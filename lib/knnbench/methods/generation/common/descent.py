"""Moving prototypes by gradient descent on a smoothed count of errors, as GLVQ does."""

import logging
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.random import Generator

from knnbench.methods.generation.common import gradient as kernels
from knnbench.methods.selection.common.interface import Prototypes
from knnbench.methods.selection.common.rough_distances import RoughDistances
from knnbench.methods.selection.common.swapping import WeightedRows, smoothing_factor

SOFTNESS = 0.05
RATE = 0.15  # the first step's length, as a share of a row's typical distance to its prototype
ROUNDS, STEPS = 12, 10  # each round renews the rows' lists of near prototypes
BATCH = 20_000  # the number of rows in a round
MAX_ROUNDS = 60
# A row has almost no gradient if its margin exceeds this many times the softness.
REACH = 8
# A round is undone, and the later steps are shortened, if it raises the error rate by SETBACK, or
# by SMALL_SETBACK beyond twice the lowest so far.
SETBACK, SMALL_SETBACK = 0.1, 0.005
_BLOCK = 256
_log = logging.getLogger(__name__)


def descent_from_rows(data: WeightedRows, rng: Generator) -> Callable[[np.ndarray], Prototypes]:
    """Return a function that moves some of the rows, and does not repeat its work."""

    @cache
    def moved(*rows: int) -> Prototypes:
        return descend(data, Prototypes(data.X[list(rows)], data.y[list(rows)]), rng)

    return lambda rows: moved(*rows.tolist())


def descend(data: WeightedRows, start: Prototypes, rng: Generator) -> Prototypes:
    moved = _adam(data, start, rng)
    if len(data.y) <= BATCH:  # so few rows cannot tell reliably whether the descent helped
        return moved
    # Where classes barely overlap, the many rows that are narrowly correct can outweigh the few
    # errors, and pull the prototypes away from a better start. Keep the start if it is better.
    sample = data.take(np.sort(rng.permutation(len(data.y))[:BATCH]))
    rough = RoughDistances(sample.X, sample.manhattan, sample.workers)

    def errors(prototypes: Prototypes) -> float:
        _, (a, b) = _shortlists(sample, rough, prototypes.X, prototypes.y)
        return float(sample.weights[a > b].sum())

    return min(moved, start, key=errors)


def _adam(data: WeightedRows, start: Prototypes, rng: Generator) -> Prototypes:
    """Run Adam with one second moment for all coordinates, so that no axis is favoured."""
    prototypes, classes, rows = start.X.astype(np.float64, order="C"), start.y, len(data.y)
    # Under the cosine distance all rows have length 1, and the prototypes must keep that length.
    blocks = (data.X[at : at + data.block_rows] for at in range(0, rows, data.block_rows))
    lengths = (np.sqrt(np.einsum("ij,ij->i", block, block)) for block in blocks)
    on_sphere = data.X.shape[1] > 1 and all(np.allclose(each, 1) for each in lengths)
    rounds = int(np.clip(4 * rows // BATCH, ROUNDS, MAX_ROUNDS))
    softness = SOFTNESS * smoothing_factor(rows)
    momentum, moment, step, rate = np.zeros_like(prototypes), 0.0, 0, 0.0
    best, least_error = prototypes, np.inf
    for number in range(rounds):
        _log.info("moving the prototypes: round %d of %d", number + 1, rounds)
        if number == 0 or rows > BATCH:
            batch = (
                np.sort(rng.choice(rows, BATCH, replace=False)) if rows > BATCH else np.arange(rows)
            )
            sample = data.take(batch)
            rough = RoughDistances(sample.X, sample.manhattan, sample.workers)
        listed, (a, b) = _shortlists(sample, rough, prototypes, classes)
        error = float(np.average(a > b, weights=sample.weights))
        if error > min(least_error + SETBACK, 2 * least_error + SMALL_SETBACK):
            # A long step has thrown a prototype out of the class or the cluster that it served.
            prototypes, rate, momentum = best.copy(), rate / 4, np.zeros_like(momentum)
            continue
        if error < least_error:
            best, least_error = prototypes.copy(), error
        with np.errstate(invalid="ignore"):
            close = np.flatnonzero(np.abs(a - b) < REACH * softness * (a + b))
        if not len(close):
            break
        rate = rate or RATE * float(np.median((a + b)[close]) / 2)
        for _ in range(STEPS):
            slope = gradient(sample, close, prototypes, listed, softness)
            step += 1
            momentum = 0.9 * momentum + 0.1 * slope
            moment = 0.999 * moment + 0.001 * float(np.square(slope).sum(axis=1).mean())
            if moment:
                length = rate / (1 - 0.9**step) / np.sqrt(moment / (1 - 0.999**step))
                prototypes -= length * (1 - step / (rounds * STEPS)) * momentum
            if on_sphere:
                prototypes /= np.maximum(np.linalg.norm(prototypes, axis=1, keepdims=True), 1e-300)
    return Prototypes(prototypes, classes)


def _shortlists(
    data: WeightedRows, rough: RoughDistances, prototypes: np.ndarray, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """List each row's nearest prototypes of its own class and of the others.

    Return the lists, and each row's distances to the nearest prototype of either kind.
    """
    near = np.full((2, kernels.LISTED, len(data.y)), np.inf, np.float32)
    listed = np.full(near.shape, kernels.NONE, np.int32)
    for start in range(0, len(prototypes), _BLOCK):
        distances = rough.measure(prototypes[start : start + _BLOCK])
        offer = partial(kernels.shortlist, distances, start, classes, data.y, near, listed)
        data.workers.share_out(offer, len(data.y), 2048)
    return listed, np.sqrt(near[:, 0].astype(np.float64) * rough.unit)


def gradient(
    data: WeightedRows,
    rows: np.ndarray,
    prototypes: np.ndarray,
    listed: np.ndarray,
    softness: float,
) -> np.ndarray:
    """Compute the gradient of the loss on `rows`.

    One thread sums each prototype's terms in row order, so the result does not depend on threads.
    """
    X, _, weights, manhattan, workers = data
    found = np.empty((len(rows), 2), np.int64), np.empty((len(rows), 2))
    slope = np.zeros_like(prototypes)
    find = partial(kernels.find_nearest, X, rows, prototypes, listed, manhattan, *found)
    workers.share_out(find, len(rows))
    add = partial(
        kernels.add_gradient, X, rows, weights, prototypes, *found, manhattan, softness, slope
    )
    workers.share_out(add, len(prototypes))
    return slope
