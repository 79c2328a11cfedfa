"""Kriging over many rows at once, and learning a metric from its marginal likelihood.

C. E. Rasmussen and C. K. I. Williams, "Gaussian Processes for Machine Learning" (2006), chapter 5.

The 0/1 column of each class or label is modelled as a smooth function plus noise. The function's
covariance between two rows falls with their weighted distance. The marginal likelihood of that
model charges for every input that the function depends on, so it overfits less than a leave-one-out
error does.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular

from knnbench.methods.metric_learning.input_weights import Adam
from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.distance import Points, as_tiles, distance_buffer, measure_block
from knnbench.neighbours.vectors.lanes import LANES, absolute, broadcast, load, minimum, store

BATCH, RATE = 256, 0.3  # the rows of one step of the descent, and its first steps' length
INITIAL_TOTAL, INITIAL_NOISE = 0.5, 0.5  # the sum of the weights, and the variance of the noise
# The prior's standard deviation for the logarithm of a weight, about its initial share.
PRIOR_DEVIATION = 0.7
CONSTANT = 1.0  # the covariance that all rows share, which stands for the classes' frequencies
JITTER = 1e-6  # keeps the covariances of copies of a row invertible
_BLOCK = 1024  # the rows whose covariances with the centres are held at a time


class Labelled(NamedTuple):
    """Some rows with their weights, and their classes or label sets.

    Classes are numbered without gaps. For label sets, `y` has a 0/1 column for each label.
    """

    points: Points
    y: np.ndarray
    n_classes: int
    row_weights: np.ndarray

    def take(self, rows: np.ndarray) -> "Labelled":
        return Labelled(
            self.points.take(rows), self.y[rows], self.n_classes, self.row_weights[rows]
        )

    def indicators(self) -> np.ndarray:
        """Return a 0/1 column for each class or label."""
        if self.y.ndim == 2:
            return self.y.astype(float)
        return (self.y[:, np.newaxis] == np.arange(self.n_classes)).astype(float)

    def independent_columns(self) -> float:
        """Return how many independent columns the indicators are worth."""
        if self.y.ndim == 1:
            return self.n_classes - 1  # the classes' columns sum to 1
        # This is the participation ratio, to which a rare or a repeated label adds little.
        centred = self.y - self.y.mean(axis=0)
        products = centred @ centred.T
        return float(products.trace() ** 2 / np.vdot(products, products))


def learn_metric(
    data: Labelled, start: np.ndarray, steps: int, rng: Generator, total: float = INITIAL_TOTAL
) -> tuple[np.ndarray, float]:
    """Return a weight for each column, and the noise, after some steps of Adam on random batches.

    It moves the logarithms of a factor for each weight, of a factor for them all, and of the noise.
    The initial weights are in proportion to `start`, and sum to `total`.
    """
    factors, overall = np.zeros(len(start)), np.log([total / start.sum(), INITIAL_NOISE])
    for_factors, for_overall = Adam(), Adam(shared_moment=0)
    for step in range(steps):
        batch = data.take(rng.choice(len(data.y), min(BATCH, len(data.y)), replace=False))
        by_weight, by_noise = likelihood_gradient(
            batch, start * np.exp(factors + overall[0]), np.exp(overall[1])
        )
        rate = RATE * min(1, 2 * (steps - step) / steps)
        prior = factors / PRIOR_DEVIATION**2 * len(batch.y) / len(data.y)
        factors -= rate * for_factors.direction(by_weight + prior)
        overall -= rate * for_overall.direction(np.array([by_weight.sum(), by_noise]))
    return start * np.exp(factors + overall[0]), float(np.exp(overall[1]))


def likelihood_gradient(
    data: Labelled, weights: np.ndarray, noise: float
) -> tuple[np.ndarray, float]:
    """Differentiate minus the log marginal likelihood by the logarithms of the weights and noise.

    The variance of the function takes its most likely value.
    """
    points, targets = data.points._replace(weights=weights), data.indicators()
    targets -= targets.mean(axis=0)
    if not targets.any():  # these rows all have the same class or label set
        return np.zeros(len(weights)), 0.0
    between, decline = covariances(points, points.values)
    inverse = _inverse(between, noise / data.row_weights)
    solved = inverse @ targets
    by_covariance = inverse - solved * (len(targets) / np.vdot(solved, targets)) @ solved.T
    by_covariance *= data.independent_columns() / 2
    by_weight = -distance_gradient(points, by_covariance * decline)
    return weights * by_weight, noise * float(by_covariance.diagonal() @ (1 / data.row_weights))


def fit_all_rows(data: Labelled, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's coefficients, and its leave-one-out predictions, both as [row, class]."""
    between, targets = covariances(data.points, data.points.values)[0], data.indicators()
    inverse = _inverse(between, noise / data.row_weights)
    coefficients = inverse @ targets
    return coefficients, targets - coefficients / inverse.diagonal()[:, np.newaxis]


def fit_through_centres(
    data: Labelled, noise: float, centres: np.ndarray, tested: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients of `centres`, and the leave-one-out predictions of the rows `tested`.

    All rows are fitted, with equal weights, but only the centres have coefficients. So the time
    grows in proportion to the rows. Rasmussen and Williams call this the subset of regressors.
    """
    basis = data.points.take(centres)
    system = noise * covariances(basis, basis.values)[0]
    sums = np.zeros((len(centres), data.n_classes))
    for start in range(0, len(data.y), _BLOCK):
        block = data.take(np.arange(start, min(start + _BLOCK, len(data.y))))
        between = covariances(basis, block.points.values)[0]
        system += between.T @ between
        sums += between.T @ block.indicators()
    # The jitter has to outweigh the rounding errors of the sums, which grow with the rows.
    system[np.diag_indices_from(system)] += JITTER + 1e-14 * system.trace()
    factor = cholesky(system.T, overwrite_a=True)
    coefficients = cho_solve((factor, False), sums)

    between, targets = (
        covariances(basis, data.points.values[tested])[0],
        data.take(tested).indicators(),
    )
    residuals = targets - between @ coefficients
    whitened = solve_triangular(factor, between.T, trans="T", overwrite_b=True).T
    leverage = np.vecdot(whitened, whitened)
    return coefficients, targets - residuals / (1 - leverage[:, np.newaxis])


def predict_from_all_rows(
    points: Points, coefficients: np.ndarray, queries: np.ndarray
) -> np.ndarray:
    # Unlike a product of matrices, this rounds each query's sums the same way in any batch.
    return np.vecmat(covariances(points, queries)[0], coefficients)


def covariances(points: Points, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the covariances as [query, row], and how fast they fall with the weighted sum D.

    They are exp(-D) under the Manhattan distance. Under the Euclidean one, where D is the squared
    distance, they are Matérn's function of smoothness 3/2.
    """
    tiles = as_tiles(points.values, np.arange(len(points.values)))
    squared = distance_buffer(len(queries), tiles)
    measure_block(queries, tiles, points, squared)
    distances = np.sqrt(squared[:, : len(points.values)])
    del squared  # these arrays are large, so at most two are held at a time
    if not points.manhattan:
        distances *= np.sqrt(3)
    decay = np.negative(distances)
    np.exp(decay, out=decay)
    if points.manhattan:
        return np.add(decay, CONSTANT, out=distances), decay
    distances += 1
    distances *= decay
    return np.add(distances, CONSTANT, out=distances), np.multiply(decay, 1.5, out=decay)


def _inverse(between: np.ndarray, noises: np.ndarray) -> np.ndarray:
    """Invert the covariances with each row's noise added. This overwrites `between`."""
    between[np.diag_indices_from(between)] += noises + JITTER
    factor = lapack.dpotrf(between.T, overwrite_a=True)[0]
    triangle = lapack.dpotri(factor, overwrite_c=True)[0]
    inverse = triangle + triangle.T
    inverse[np.diag_indices_from(inverse)] /= 2
    return inverse


def distance_gradient(points: Points, by_distance: np.ndarray) -> np.ndarray:
    """Turn a symmetric gradient by the pairs' weighted sums D into one by the columns' weights."""
    rows, columns = points.values.shape
    tiles = as_tiles(points.values, np.arange(rows))
    below, sums = distance_buffer(rows, tiles), np.zeros((columns, LANES))
    below[:, :rows], below[:, rows:] = np.tril(by_distance), 0
    _add_differences(points, tiles, below, sums)
    return 2 * sums.sum(axis=1)


@kernel_in_place
def _add_differences(
    points: Points, tiles: np.ndarray, factors: np.ndarray, sums: np.ndarray
) -> None:
    """Add each pair's capped difference in a column, times the pair's factor, to `sums[column]`."""
    for tile in range(len(tiles)):
        for row in range(tile * LANES, len(points.values)):
            factor, own = load(factors[row], tile * LANES), points.values[row]
            for column in range(len(own)):
                place = column * LANES
                difference = load(tiles[tile], place) - broadcast(own[column])
                step = absolute(difference) if points.manhattan else difference * difference
                step = minimum(step, broadcast(points.caps[column]))
                store(sums, place, load(sums, place) + factor * step)
