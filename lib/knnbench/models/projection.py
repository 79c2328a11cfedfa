"""Projecting rows, with sums in a fixed order.

A library's matrix product rounds differently for one row than for many, and on each processor.
"""

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.distance import aligned_empty
from knnbench.neighbours.vectors.lanes import LANES, broadcast, load, store, where_equal
from knnbench.preprocessing.matrix import MatrixLayout


def project(coordinates: np.ndarray, layout: MatrixLayout, projection: np.ndarray) -> np.ndarray:
    """Return `layout.to_matrix(coordinates) @ projection`. A vector is a diagonal matrix."""
    is_diagonal = projection.ndim == 1
    projected = np.empty((len(coordinates), projection.shape[-1]))
    _project(
        np.require(coordinates, np.float64, ["C", "W"]),
        layout.sources.astype(np.uint32),
        np.array([layout.levels, layout.origins, layout.scales]),
        np.require(np.atleast_2d(projection), np.float64, ["C", "W"]),
        is_diagonal,
        aligned_empty((3, max(coordinates.shape[1], *projection.shape) * LANES), np.float64),
        projected,
    )
    return projected


@kernel_in_place
def _project(
    coordinates: np.ndarray,
    sources: np.ndarray,
    layout: np.ndarray,
    W: np.ndarray,
    is_diagonal: bool,
    tiles: np.ndarray,
    projected: np.ndarray,
) -> None:
    """Work on LANES rows at a time. Each of the three `tiles` is laid out as [column, lane]."""
    levels, origins, scales = layout[0], layout[1], layout[2]
    given, X, result = tiles[0], tiles[1], tiles[2]
    given[:] = 0.0
    zero, one = broadcast(0.0), broadcast(1.0)
    for first in range(0, len(coordinates), LANES):
        rows = min(LANES, len(coordinates) - first)
        for lane in range(rows):
            row, spread = coordinates[first + lane], given[lane:]
            for column in range(len(row)):
                spread[column * LANES] = row[column]
        for column in range(len(sources)):
            values = load(given, sources[column] * LANES)
            if np.isnan(levels[column]):
                values = values - broadcast(origins[column])
            else:
                values = where_equal(values, broadcast(levels[column]), one, zero)
            store(X, column * LANES, values * broadcast(scales[column]))
        for axis in range(W.shape[1]):
            if is_diagonal:
                total = load(X, axis * LANES) * broadcast(W[0, axis])
            else:
                total = zero
                for column in range(len(W)):
                    total = total + load(X, column * LANES) * broadcast(W[column, axis])
            store(result, axis * LANES, total)
        for lane in range(rows):
            row, spread = projected[first + lane], result[lane:]
            for axis in range(len(row)):
                row[axis] = spread[axis * LANES]
