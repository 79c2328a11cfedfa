"""Local fits: each query's prediction from its neighbours, by ordinary kriging.

The neighbours' weights sum to 1, and minimise the expected error if the targets of two rows differ
by a variance that grows with their distance, and each neighbour has some noise of its own. If the
variance is the squared Euclidean distance, that is a weighted ridge regression on the neighbours,
found without a system as wide as the inputs. If it is the distance itself, the fit bends, and
passes close to the nearest rows.
"""

import numpy as np

from knnbench.neighbours.compiled import kernel_for_threads, kernel_in_place
from knnbench.neighbours.distance import Points, aligned_zeros, measure_tile, padded
from knnbench.neighbours.vectors.lanes import LANES, broadcast, load, store

# The noise levels of the linear fits, and of the fits that bend toward the nearest rows.
NOISES = np.array([[0.1, 1.0], [0.03, 1.0]])
# A neighbour's noise is proportional to this plus its distance, which is scaled to average 1. So
# the farther a query lies from all rows, the flatter its fit is.
NOISE_AT_ZERO = 0.05
_BLOCK = 256  # the queries whose weights are held at a time


def local_fits(
    points: Points,
    targets: np.ndarray,
    queries: np.ndarray,
    neighbours: np.ndarray,
    noises: np.ndarray,
    row_weights: np.ndarray | None = None,
) -> np.ndarray:
    """Return predictions as [query, target, shape, noise]. Shape 0 is linear, and 1 is curved."""
    out = np.empty((len(queries), targets.shape[1], *noises.shape))
    row_weights = np.ones(len(targets)) if row_weights is None else row_weights
    for start in range(0, len(queries), _BLOCK):
        block = slice(start, start + _BLOCK)
        weights = kriging_weights(points, row_weights, queries[block], neighbours[block], noises)
        _weighted_sums(weights, targets, neighbours[block], out[block])
    return out


@kernel_in_place
def _weighted_sums(
    weights: np.ndarray, targets: np.ndarray, neighbours: np.ndarray, out: np.ndarray
) -> None:
    for query, target, shape, level in np.ndindex(out.shape):
        total, own, near = 0.0, weights[query, shape, level], neighbours[query]
        for rank in range(len(near)):
            total += own[rank] * targets[near[rank], target]
        out[query, target, shape, level] = total


@kernel_for_threads
def kriging_weights(
    points: Points,
    row_weights: np.ndarray,
    queries: np.ndarray,
    neighbours: np.ndarray,
    noises: np.ndarray,
) -> np.ndarray:
    """Return the neighbours' weights as [query, shape, noise, rank].

    A row's noise is divided by its entry in `row_weights`.
    """
    k, columns = neighbours.shape[1], points.values.shape[1]
    width = padded(k)
    out = np.empty((len(queries), 2, noises.shape[1], k))
    tiles = aligned_zeros(width * columns).reshape(width // LANES, columns, LANES)
    apart = aligned_zeros((k + 1) * width).reshape(k + 1, width)  # the last line is the query's
    system = aligned_zeros(k * width).reshape(k, width)
    noise = np.empty(k)
    for query in range(len(queries)):
        near = neighbours[query]
        for rank in range(k):
            source, tile, lane = points.values[near[rank]], tiles[rank // LANES], rank % LANES
            for column in range(columns):
                tile[column, lane] = source[column]
        for rank in range(k + 1):
            source = queries[query] if rank == k else points.values[near[rank]]
            for part in range(_first_tile(rank, k), len(tiles)):
                store(apart[rank], part * LANES, measure_tile(source, tiles[part], points))
        if points.manhattan:  # its distances come squared
            _take_roots(apart)
        _divide_by_mean_of_last(apart)
        for rank in range(k):
            noise[rank] = (apart[k, rank] + NOISE_AT_ZERO) / row_weights[near[rank]]

        for shape in range(2):
            if shape == 1:
                _take_roots(apart)
            for level in range(noises.shape[1]):
                _solve(apart, noise, noises[shape, level], system, out[query, shape, level])
    return out


@kernel_in_place
def _first_tile(line: int, k: int) -> int:
    """Return a line's first tile in use: between neighbours, only the upper triangle is kept."""
    return line // LANES if line < k else 0


@kernel_in_place
def _take_roots(apart: np.ndarray) -> None:
    for line in range(len(apart)):
        kept = apart[line][_first_tile(line, len(apart) - 1) * LANES :]
        for place in range(len(kept)):
            kept[place] = np.sqrt(kept[place])


@kernel_in_place
def _divide_by_mean_of_last(apart: np.ndarray) -> None:
    k, total = len(apart) - 1, 0.0
    for rank in range(k):
        total += apart[k, rank]
    factor = broadcast(k / total if total > 1e-290 else 0.0)
    for line in range(k + 1):
        for start in range(_first_tile(line, k) * LANES, apart.shape[1], LANES):
            store(apart[line], start, load(apart[line], start) * factor)


@kernel_in_place
def _solve(
    apart: np.ndarray, noise: np.ndarray, level: float, system: np.ndarray, weights: np.ndarray
) -> None:
    """Solve C w = 1 by Cholesky, and scale w to sum to 1.

    C is the covariance of the neighbours' differences from the query, with their noise.
    """
    k, width = system.shape
    for line in range(k):
        first = line // LANES * LANES
        for start in range(first, width, LANES):
            both = load(apart[k], start) + broadcast(apart[k, line])
            rest = (both - load(apart[line], start)) * broadcast(0.5)
            for above in range(line):
                rest = rest - broadcast(system[above, line]) * load(system, above * width + start)
            store(system[line], start, rest)
        pivot = np.sqrt(system[line, line] + level * noise[line])
        for start in range(first, width, LANES):
            store(system[line], start, load(system[line], start) * broadcast(1 / pivot))
        system[line, line], weights[line] = 1 / pivot, 1.0
    for line in range(k):
        weights[line] *= system[line, line]
        later, factors, known = weights[line + 1 :], system[line][line + 1 :], weights[line]
        for place in range(len(later)):
            later[place] -= factors[place] * known
    total = 0.0
    for line in range(k - 1, -1, -1):
        weights[line] *= system[line, line]
        total += weights[line]
        for above in range(line):
            weights[above] -= system[above, line] * weights[line]
    for line in range(k):
        weights[line] /= total
