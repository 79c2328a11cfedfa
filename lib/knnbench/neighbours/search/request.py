"""What `k_nearest` asks of a back end, and what the back end returns."""

from typing import NamedTuple

import numpy as np

from knnbench.neighbours.distance import Points
from knnbench.neighbours.workers import ONE_THREAD, Workers

NO_ROW = -1


class Request(NamedTuple):
    """Find each query's k nearest rows of `points`. Of equally near rows, the lower comes first.

    There is at least one query, and k is between 1 and the number of rows.
    """

    points: Points
    k: int
    queries: np.ndarray  # [query, column]
    left_out: np.ndarray  # [query] a row that may not be its neighbour, or NO_ROW
    workers: Workers = ONE_THREAD

    def take(self, queries: np.ndarray | slice) -> "Request":
        """Return the request for some of the queries."""
        coordinates = np.ascontiguousarray(self.queries[queries])
        return self._replace(queries=coordinates, left_out=self.left_out[queries].copy())


class Neighbours(NamedTuple):
    """The neighbours of some queries. Both arrays are [query, rank], with the nearest first.

    Where a query has too few neighbours, the row is NO_ROW and the distance is infinite.
    """

    rows: np.ndarray
    squared_distances: np.ndarray


def empty_neighbours(queries: int, k: int) -> Neighbours:
    """Allocate a result for a back end to fill."""
    return Neighbours(np.empty((queries, k), np.int32), np.empty((queries, k)))


def cleared(found: Neighbours, part: slice) -> Neighbours:
    """Give some queries no neighbours, and return a view of their part of the result."""
    rows, distances = found.rows[part], found.squared_distances[part]
    rows.fill(NO_ROW)
    distances.fill(np.inf)
    return Neighbours(rows, distances)
