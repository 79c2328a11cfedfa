"""Searching tight clusters one at a time, so that the matrix product has a fine grid for each."""

from collections.abc import Iterator

import numpy as np

from knnbench.neighbours.distance import Points, padded
from knnbench.neighbours.search.matrix_product import measure_rows
from knnbench.neighbours.search.request import Request

_MIN_QUERIES = 4  # a cluster with fewer is not worth the pass over the rows that finds it
_FINER = 100  # a cluster may always be this many times smaller than the data


def find_clusters(request: Request) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the numbers of some nearby queries, and a mask of the rows that can be nearest.

    No query is yielded twice, and some may never be. The distance must be Euclidean.
    """
    points, k, queries, *_ = request
    asked, waiting = points._replace(values=queries), np.arange(len(queries))
    while len(waiting) >= _MIN_QUERIES:
        centre = queries[waiting[len(waiting) // 2]]
        distances = _distances(points, centre, np.arange(len(points.values)))
        apart = _distances(asked, centre, waiting)
        # So many rows lie within `radius` of the centre that a query may leave one out. By the
        # triangle inequality, no query of the cluster has a neighbour beyond `reach`.
        radius = np.partition(distances, k)[k]
        is_near = apart <= max(2 * radius, distances.max() / _FINER)
        reach = 1.001 * (radius + 2 * apart[is_near].max()) + 1e-150 * (1 + points.weights.max())
        if is_near.sum() < _MIN_QUERIES or not 2 * reach < distances.max():
            return
        yield waiting[is_near], distances <= reach
        waiting = waiting[~is_near]


def _distances(points: Points, centre: np.ndarray, rows: np.ndarray) -> np.ndarray:
    measure_rows(points, centre, rows.astype(np.uint32), squared := np.empty(padded(len(rows))))
    return np.sqrt(squared[: len(rows)])
