"""Brute force that NumPy sorts, for so few rows that compiling a sort would never be repaid."""

import numpy as np

from knnbench.neighbours.distance import as_tiles, distance_buffer, measure_block
from knnbench.neighbours.search.request import NO_ROW, Neighbours, Request

_MAX_ROWS = 200  # and as many queries


def search(request: Request) -> Neighbours | None:
    points, k, queries, left_out, _ = request
    count = len(points.values)
    if max(count, len(queries)) > _MAX_ROWS:
        return None
    tiles = as_tiles(points.values, np.arange(count))
    measure_block(queries, tiles, points, buffer := distance_buffer(len(queries), tiles))
    distances, leaving = buffer[:, :count], np.flatnonzero(left_out != NO_ROW)
    distances[leaving, left_out[leaving]] = np.nan  # which sorts last, even after infinity
    rows = distances.argsort(axis=1, kind="stable")[:, :k]
    distances = np.take_along_axis(distances, rows, axis=1)
    is_missing = np.isnan(distances)
    return Neighbours(
        np.where(is_missing, NO_ROW, rows).astype(np.int32), np.where(is_missing, np.inf, distances)
    )
