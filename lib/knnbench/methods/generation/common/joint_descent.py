"""Learning prototypes and a projection together, by Adam on the soft nearest-prototype rule."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from knnbench.methods.generation.common.soft_nearest import (
    chain_rule,
    likelihood_slopes,
    scores_of,
)
from knnbench.neighbours.compiled import kernel_for_threads

BATCH = 128
# The lengths of the first steps, where the projected rows start with a total variance of 1.
PROTOTYPE_RATE, MATRIX_RATE, STRETCH_RATE, ZOOM_RATE = 0.15, 0.04, 0.03, 0.02
WARM_UP_STEPS = 20
# The noise on a column, as a share of its spread, is JITTER times the root of the number of columns
# that matter, up to MOST_JITTER. A batch takes it from a random stretch of NOISE_ROWS rows.
JITTER, MOST_JITTER, NOISE_ROWS = 0.04, 0.6, 2048
# A row and its targets move part of the way toward a random other row, as in mixup. That is safe
# only where many columns matter, so the longest move rises from 0 to 1/2 between these numbers.
MIXED_COLUMNS = 50, 120
MOMENTUM, SECOND_MOMENTUM = 0.9, 0.99
# Plain Adam moves all values equally fast, even those whose gradient is only noise. To slow those
# down, this share of each second moment is replaced by the mean over its array.
SHARED_MOMENT = 0.9
# The soft maximum over a class's prototypes hardens from the first value to the last, so that the
# descent ends with nearly the rule by which rows will be classified.
HARDNESS = 1.0, 3.0
_log = logging.getLogger(__name__)


class Parameters(NamedTuple):
    """What is learned, as float32 arrays. The last two are logarithms.

    The stretches and the zoom add nothing that the others cannot express. They let the descent
    change an input's weight, or the sharpness of all probabilities, by a large factor in few steps.
    """

    prototypes: np.ndarray  # [prototype, axis], sorted by class
    matrix: np.ndarray  # [column, axis]
    stretches: np.ndarray  # [column, 1]
    zoom: np.ndarray  # [1]

    @property
    def factors(self) -> np.ndarray:
        return np.exp(self.stretches + self.zoom)

    def model(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the prototypes and the projection that these parameters stand for."""
        return self.prototypes * np.exp(self.zoom), self.matrix * self.factors


def gradients(
    parameters: Parameters,
    starts: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
    hardness: float,
    manhattan: bool,
) -> Parameters:
    """Return the gradient of the cross-entropy of some rows, whose targets are [row, class]."""
    prototypes, projection = parameters.model()
    projected = projection.T @ rows.T
    scores = scores_of(projected, prototypes, manhattan)
    slopes = likelihood_slopes(scores, starts, np.ascontiguousarray(targets.T), hardness)
    in_rows, in_prototypes = chain_rule(slopes, projected, prototypes, manhattan)
    in_projection = rows.T @ in_rows.T
    in_stretches = np.einsum("ij,ij->i", in_projection, projection)[:, np.newaxis]
    return Parameters(
        in_prototypes * np.exp(parameters.zoom),
        in_projection * parameters.factors,
        in_stretches,
        in_stretches.sum(axis=0) + np.vdot(in_prototypes, prototypes),
    )


def descend_jointly(
    start: Parameters,
    counts: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    steps: int,
    manhattan: bool,
    rng: Generator,
) -> Parameters:
    """Descend from `start`, in which each class has `counts` prototypes, and at least one."""
    parameters = Parameters(*(np.array(each, np.float32, order="C") for each in start))
    moments = [np.zeros((2, each.size + 1), np.float32) for each in parameters]
    starts, per_axis = np.append(0, counts.cumsum()), start.matrix.shape[1] ** -0.5
    rates = PROTOTYPE_RATE * per_axis, MATRIX_RATE * per_axis, STRETCH_RATE, ZOOM_RATE
    batches = _batches(rows, targets, weights, steps, rng)
    for step, hardness in enumerate(np.geomspace(*HARDNESS, steps), start=1):
        if step % 1000 == 0:
            _log.info("learning the prototypes and the metric: step %d of %d", step, steps)
        slopes = gradients(parameters, starts, *next(batches), hardness, manhattan)
        pace = min(1, step / WARM_UP_STEPS) * (1 - step / (steps + 1))
        for values, slope, moment, rate in zip(parameters, slopes, moments, rates, strict=True):
            slope = slope.ravel()
            _adam_step(values.ravel(), slope, float(slope @ slope), moment, rate * pace, step)
    return parameters


def _batches(
    rows: np.ndarray, targets: np.ndarray, weights: np.ndarray, steps: int, rng: Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the rows and targets of each step. They are disturbed, so that none is memorised."""
    sample = rows[rng.permutation(len(rows))[:NOISE_ROWS]]
    variances = sample.var(axis=0)
    columns = float(variances.sum() ** 2 / (variances @ variances or 1))
    # Noise as wide as a skewed column's deviation would hide the differences among most of its
    # values. The quartiles of a normal distribution are 1.35 deviations apart.
    quartile_range = np.ptp(np.quantile(sample, [0.25, 0.75], axis=0), axis=0)
    noise = rng.standard_normal((NOISE_ROWS + BATCH, rows.shape[1]), np.float32)
    noise *= min(JITTER * columns**0.5, MOST_JITTER) * np.minimum(
        variances**0.5, quartile_range / 1.35
    )
    longest_move = float(np.interp(columns, MIXED_COLUMNS, (0, 0.5)))

    chosen = rng.choice(len(rows), (steps, BATCH), p=weights / weights.sum())
    for batch, offset in zip(chosen, rng.integers(NOISE_ROWS, size=steps), strict=True):
        pair = rows[batch] + noise[offset : offset + BATCH], targets[batch]
        if longest_move:
            moves = longest_move * rng.random((BATCH, 1), np.float32)
            for values in pair:
                values += moves * (values[::-1] - values)
        yield pair


@kernel_for_threads
def _adam_step(
    values: np.ndarray,
    slope: np.ndarray,
    sum_of_squares: float,
    moments: np.ndarray,
    rate: float,
    step: int,
) -> None:
    """Update the values and their two moments. `moments[1, -1]` holds the mean second moment."""
    first, second = moments[0], moments[1]
    second[-1] += (1 - SECOND_MOMENTUM) * (sum_of_squares / len(values) - second[-1])
    shared, own = np.float32(SHARED_MOMENT * second[-1] + 1e-10), np.float32(1 - SHARED_MOMENT)
    length = np.float32(rate * np.sqrt(1 - SECOND_MOMENTUM**step) / (1 - MOMENTUM**step))
    for at in range(len(values)):
        first[at] += np.float32(1 - MOMENTUM) * (slope[at] - first[at])
        second[at] += np.float32(1 - SECOND_MOMENTUM) * (slope[at] * slope[at] - second[at])
        values[at] -= length * first[at] / np.sqrt(shared + own * second[at])
