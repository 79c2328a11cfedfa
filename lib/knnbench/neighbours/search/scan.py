"""The back end that measures every pair, and inserts each nearer row among a query's neighbours.

It prepares nothing and is quick to compile, so it suits small requests and single queries.
"""

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.distance import Points, aligned_empty, measure_tile
from knnbench.neighbours.search.insertion import ALL_LANES, lay_out, offer
from knnbench.neighbours.search.request import (
    NO_ROW,
    Neighbours,
    Request,
    cleared,
    empty_neighbours,
)
from knnbench.neighbours.vectors.lanes import (
    LANES,
    bits_equal,
    broadcast,
    load,
    minimum,
    store,
    where_less,
)

_CHUNK_COLUMNS = 512  # rows are laid out in chunks, whose tiles have about this many columns in all
_QUERIES = 256  # queries that are measured against a chunk while it is in the cache


def search(request: Request, rows: np.ndarray | None = None) -> Neighbours:
    """Answer the request from the given rows, or by default from all of them."""
    points, k, queries, left_out, workers = request
    found, columns = empty_neighbours(len(queries), k), queries.shape[1]
    rows = np.arange(len(points.values)) if rows is None else rows
    if not len(rows):
        return cleared(found, slice(None))
    numbers = np.empty((-(-len(rows) // LANES), LANES), np.uint32)
    numbers[-1:], numbers.ravel()[: len(rows)] = 2**32 + NO_ROW, rows
    count = max(1, min(len(numbers), _CHUNK_COLUMNS // columns, len(queries), 32))

    def search_part(first: int, last: int) -> None:
        part, out = slice(first, last), cleared(found, slice(first, last))
        lines = aligned_empty((count * columns + count + 1, LANES), np.float64)
        lines.fill(0)  # arithmetic on whatever the memory held could be slow
        tiles, distances = lines[count + 1 :].reshape(count, columns, LANES), lines[: count + 1]
        nearest = np.empty(LANES, np.uint32)
        _scan(points, numbers, queries[part], left_out[part], tiles, distances, nearest, out)

    workers.share_out(search_part, len(queries))
    return found


@kernel_in_place
def _scan(
    points: Points,
    rows: np.ndarray,
    queries: np.ndarray,
    left_out: np.ndarray,
    tiles: np.ndarray,
    distances: np.ndarray,
    nearest: np.ndarray,
    found: Neighbours,
) -> None:
    """Offer the `rows`, as [tile, lane], to each query, a chunk of tiles at a time.

    The `nearest` row in each lane of a chunk is offered first, which leaves few other rows near
    enough to be inserted. `distances` has a line for those, and then one for each tile.
    """
    for first in range(0, len(queries), _QUERIES):
        for start in range(0, len(rows), len(tiles)):
            used = min(len(tiles), len(rows) - start)
            for tile in range(used):
                lay_out(points.values, rows[start + tile], tiles[tile])

            for query in range(first, min(first + _QUERIES, len(queries))):
                shortest, winners = broadcast(np.inf), load(rows, start * LANES)
                for tile in range(used):
                    measured = measure_tile(queries[query], tiles[tile], points)
                    store(distances, (tile + 1) * LANES, measured)
                    numbers = load(rows, (start + tile) * LANES)
                    winners = where_less(measured, shortest, numbers, winners)
                    shortest = minimum(measured, shortest)
                store(distances, 0, shortest)
                store(nearest, 0, winners)
                for line in range(used + 1):
                    some = rows[start + line - 1] if line else nearest
                    lanes = ~bits_equal(load(some, 0), winners) if line else ALL_LANES
                    offer(load(distances, line * LANES), some, lanes, left_out[query], found, query)
