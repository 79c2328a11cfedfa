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
    numbers = np.arange(len(points.values), dtype=np.uint32) if rows is None else rows
    found, columns = empty_neighbours(len(queries), k), queries.shape[1]
    count = max(1, min(-(-len(numbers) // LANES), _CHUNK_COLUMNS // columns, len(queries), 32))

    def search_part(first: int, last: int) -> None:
        lines = aligned_empty((count * columns + count + 1, LANES), np.float64)
        lines.fill(0)  # arithmetic on whatever the memory held could be slow
        tiles, distances = lines[count + 1 :].reshape(count, columns, LANES), lines[: count + 1]
        part, held = slice(first, last), np.empty((count + 1, LANES), np.uint32)
        out = cleared(found, part)
        _scan(points, numbers, queries[part], left_out[part], tiles, held, distances, out)

    workers.share_out(search_part, len(queries))
    return found


@kernel_in_place
def _scan(
    points: Points,
    rows: np.ndarray,
    queries: np.ndarray,
    left_out: np.ndarray,
    tiles: np.ndarray,
    held: np.ndarray,
    distances: np.ndarray,
    found: Neighbours,
) -> None:
    """Offer all `rows` to each query, a chunk at a time.

    `held` and `distances` have a line for each tile of the chunk, after a first line for the
    nearest row in each lane. Offering those first leaves few other rows near enough to be inserted.
    """
    for first in range(0, len(queries), _QUERIES):
        for start in range(0, len(rows), len(tiles) * LANES):
            used = min(len(tiles), (len(rows) - start + LANES - 1) // LANES)
            for tile in range(used):
                some = rows[start + tile * LANES :]
                for lane in range(LANES):
                    held[tile + 1, lane] = some[lane] if lane < len(some) else np.uint32(NO_ROW)
                lay_out(points.values, some, min(len(some), LANES), tiles[tile])

            for query in range(first, min(first + _QUERIES, len(queries))):
                shortest, nearest = broadcast(np.inf), load(held, LANES)
                for tile in range(used):
                    measured = measure_tile(queries[query], tiles[tile], points)
                    store(distances[tile + 1], 0, measured)
                    nearest = where_less(measured, shortest, load(held[tile + 1], 0), nearest)
                    shortest = minimum(measured, shortest)
                store(distances, 0, shortest)
                store(held, 0, nearest)
                for line in range(used + 1):
                    lanes = ~bits_equal(load(held[line], 0), nearest) if line else ALL_LANES
                    offer(
                        load(distances[line], 0), held[line], lanes, left_out[query], found, query
                    )
