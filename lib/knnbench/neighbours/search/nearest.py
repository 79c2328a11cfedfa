"""`k_nearest`, the one entry to the search for nearest neighbours."""

from contextlib import nullcontext

import numpy as np

from knnbench.neighbours.distance import Points
from knnbench.neighbours.search import choice
from knnbench.neighbours.search.request import NO_ROW, Neighbours, Request
from knnbench.neighbours.workers import ONE_THREAD, Workers, thread_count

__all__ = ["NO_ROW", "Neighbours", "k_nearest"]


def k_nearest(
    points: Points,
    k: int,
    queries: np.ndarray | None = None,
    *,
    rows: np.ndarray | None = None,
    among: np.ndarray | None = None,
    return_distance: bool = True,
    n_jobs: int | None = 1,
) -> Neighbours:
    """Find the k nearest rows of `points` for each query. Equal distances go to the lower row.

    The search is exact, so the back end that is chosen affects only the time.

    Parameters
    ----------
    points
        The rows to search, with their metric.
    k
        The number of neighbours. Without `among`, it is reduced to the number that there are.
    queries
        The coordinates to find neighbours for, as [query, column]. By default the queries are the
        rows of `points`, and no row is its own neighbour (leave-one-out).
    rows
        Instead of `queries`: the numbers of the rows to find neighbours for, each left out of its
        own search.
    among
        A boolean for each row, which says whether it may be a neighbour. The result still numbers
        the rows as `points` does. It has k columns, and NO_ROW stands for a missing neighbour.
    return_distance
        If false, `squared_distances` has no columns.
    n_jobs
        The number of threads. None means 1, -1 means all the cores that the process may use, and -2
        means all but one.
    """
    points = points._replace(values=np.ascontiguousarray(points.values, np.float64))
    count = len(points.values)
    if queries is None:
        queries = points.values if rows is None else points.values[rows]
        left_out = np.arange(count) if rows is None else rows.astype(np.int64)
        available = max(count - 1, 0)
    elif rows is None:
        queries = np.ascontiguousarray(queries, np.float64)
        left_out, available = np.full(len(queries), NO_ROW), count
    else:
        raise ValueError("give either queries or rows, not both")
    if not queries.shape[1:] == points.values.shape[1:] == points.weights.shape:
        raise ValueError(f"the rows and the queries must have {len(points.weights)} columns")

    threads = thread_count(n_jobs)
    with nullcontext(ONE_THREAD) if threads == 1 else Workers(threads) as workers:
        request = Request(points, k, queries, left_out, workers)
        if among is None:
            found = choice.search(request._replace(k=min(k, available)))
        else:
            found = choice.search_among(among, request)
    return found if return_distance else Neighbours(found.rows, np.empty((len(queries), 0)))
