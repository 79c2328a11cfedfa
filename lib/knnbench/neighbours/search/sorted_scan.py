"""The back end for a large k, which measures every pair and sorts each query's nearest rows."""

from typing import NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.distance import as_tiles, distance_buffer, measure_block
from knnbench.neighbours.search.request import NO_ROW, Neighbours, Request, empty_neighbours
from knnbench.neighbours.vectors.bits import lowest_bit
from knnbench.neighbours.vectors.kth_smallest import kth_smallest_bound
from knnbench.neighbours.vectors.lanes import LANES, bits_at_most, broadcast, load
from knnbench.neighbours.vectors.sorting import Sorter, make_sorter, sort

_BATCH = 8  # queries that are measured against a tile while it is in the cache


class _Candidates(NamedTuple):
    """The rows that may be one query's neighbours.

    They are in ascending order, so a stable sort by distance gives a tie to the lower row.
    """

    rows: np.ndarray
    distances: np.ndarray
    bits: np.ndarray  # the same memory as `distances`, viewed as the integers that `sort` takes
    sorter: Sorter


def search(request: Request) -> Neighbours:
    points, k, queries, left_out, workers = request
    count, found = len(points.values), empty_neighbours(len(queries), k)
    tiles = as_tiles(points.values, np.arange(count))

    def search_part(first: int, last: int) -> None:
        rows, distances = np.empty(count, np.uint32), np.empty(count)
        candidates = _Candidates(rows, distances, distances.view(np.uint64), make_sorter(count))
        buffer, scratch = distance_buffer(_BATCH, tiles), np.empty(max(64, 2 * k))
        for start in range(first, last, _BATCH):
            batch = slice(start, min(start + _BATCH, last))
            measure_block(queries[batch], tiles, points, buffer)
            _keep_smallest(buffer, start, left_out[batch], candidates, scratch, found)

    workers.share_out(search_part, len(queries))
    return found


@kernel_in_place
def _keep_smallest(
    measured: np.ndarray,
    first_query: int,
    left_out: np.ndarray,
    candidates: _Candidates,
    scratch: np.ndarray,
    found: Neighbours,
) -> None:
    """Fill `found` for a batch of queries, whose distances are `measured[query, row]`."""
    rows, k = len(candidates.rows), found.rows.shape[1]
    for line, own in enumerate(left_out):
        distances = measured[line]
        if own != NO_ROW:
            distances[own] = np.inf
        bound, count = broadcast(kth_smallest_bound(distances[:rows], k, scratch)), 0
        for start in range(0, rows, LANES):
            within = bits_at_most(load(distances, start), bound)
            while within:
                row, within = start + lowest_bit(within), within & (within - 1)
                if row < rows and row != own:
                    candidates.rows[count], candidates.distances[count] = row, distances[row]
                    count += 1

        sort(candidates.bits[:count], candidates.sorter)
        query = first_query + line
        for rank in range(min(k, count)):
            place = candidates.sorter.order[rank]
            found.rows[query, rank] = candidates.rows[place]
            found.squared_distances[query, rank] = candidates.distances[place]
        for rank in range(count, k):
            found.rows[query, rank], found.squared_distances[query, rank] = NO_ROW, np.inf
