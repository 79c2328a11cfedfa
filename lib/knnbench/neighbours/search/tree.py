"""The back end for data with few dimensions, however many columns it has: a k-d tree.

A leaf is a tile of rows. A node has LANES children, and holds their bounding boxes as tiles, so
that the distances to all of them are bounded at once. Children are visited nearest first.
"""

from typing import NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.distance import Points, aligned_empty, measure_tile
from knnbench.neighbours.search.bounding_boxes import bound_tile
from knnbench.neighbours.search.insertion import (
    ALL_LANES,
    improvements,
    lay_out,
    nearest_lane,
    offer,
)
from knnbench.neighbours.search.request import NO_ROW, Neighbours, Request, empty_neighbours
from knnbench.neighbours.search.tree_order import ROW_BITS, order_rows
from knnbench.neighbours.vectors.bits import prefetch
from knnbench.neighbours.vectors.lanes import (
    LANES,
    bits_equal,
    broadcast_row,
    largest,
    load,
    smallest,
    store,
)
from knnbench.neighbours.workers import Workers

_CACHE_BYTES = 2**21  # queries are put in spatial order if the tree is larger than this
_AHEAD = 4  # the memory of a query is fetched this many queries before its turn


class Tree(NamedTuple):
    """The leaves and the nodes are numbered together, one level after another from the leaves up.

    A leaf is stored like a node whose boxes are single rows. Spare lanes repeat the first lane.
    """

    lows: np.ndarray  # [leaf or node, column, lane]
    highs: np.ndarray  # [node, column, lane] without the leaves
    rows: np.ndarray  # [leaf or node, lane] the lowest row in each box, or NO_ROW for a spare lane
    starts: np.ndarray  # [level] the number of its first leaf or node, and at the end their count


def build(points: Points, workers: Workers) -> Tree:
    count, columns = points.values.shape
    sizes = [-(-count // LANES)]
    while len(sizes) == 1 or sizes[-1] > 1:
        sizes.append(-(-sizes[-1] // LANES))
    starts = np.cumsum([0, *sizes])
    lows = aligned_empty((sum(sizes), columns, LANES), np.float64)
    highs = aligned_empty((sum(sizes[1:]), columns, LANES), np.float64)
    tree = Tree(lows, highs, aligned_empty((sum(sizes), LANES), np.uint32), starts)
    tree.rows[starts[1:] - 1] = 2**32 + NO_ROW  # only the last of each level has spare lanes

    def fill_leaves(keys: np.ndarray, first: int) -> None:
        tree.rows.ravel()[first : first + len(keys)] = keys
        _fill(points.values, tree, 0, first // LANES, -(-(first + len(keys)) // LANES))

    order_rows(points, LANES, workers, fill_leaves)
    for level in range(1, len(sizes)):
        _fill(points.values, tree, level, 0, sizes[level])
    return tree


@kernel_in_place
def _fill(values: np.ndarray, tree: Tree, level: int, first: int, last: int) -> None:
    """Complete some leaves or nodes of a level, and give their boxes to their parents."""
    leaves = tree.starts[1]
    for place in range(first, last):
        node, parent = tree.starts[level] + place, tree.starts[level + 1] + place // LANES
        rows, lows = tree.rows[node], tree.lows[node]
        highs = tree.highs[node - leaves] if level else lows
        count, lowest = 0, rows[0]
        for row in rows:
            count, lowest = count + (np.int32(row) != NO_ROW), min(lowest, row)
        if not level:
            lay_out(values, rows, lows)
        for lane in range(count, LANES):
            for column in range(len(lows)):
                lows[column, lane], highs[column, lane] = lows[column, 0], highs[column, 0]
        if parent < len(tree.rows):
            lane = place % LANES
            tree.rows[parent, lane] = lowest
            for column in range(len(lows)):
                tree.lows[parent, column, lane] = smallest(load(lows, column * LANES))
                tree.highs[parent - leaves, column, lane] = largest(load(highs, column * LANES))


def search(request: Request, tree: Tree) -> tuple[Neighbours, int]:
    """Return the neighbours, and the number of tiles that were read to find them."""
    points, k, queries, left_out, workers = request
    found, visits = empty_neighbours(len(queries), k), []

    def search_part(keys: np.ndarray, _: int = 0) -> None:
        bounds = aligned_empty((len(tree.starts), LANES), np.float64)
        waiting, order = np.empty(len(tree.starts), int), keys.astype(int) & ROW_BITS
        visits.append(_search(points, tree, queries, left_out, order, bounds, waiting, found))

    # A query that follows a nearby one finds most of its leaves in the cache.
    if queries is points.values:
        order = tree.rows.ravel()
    elif tree.lows.nbytes > _CACHE_BYTES and len(queries) > 2 * LANES:
        order_rows(points._replace(values=queries), 2 * LANES, workers, search_part)
        return found, sum(visits)
    else:
        order = np.arange(len(queries))
    workers.share_out_uneven(lambda first, last: search_part(order[first:last]), len(queries), 1)
    return found, sum(visits)


@kernel_in_place
def _search(
    points: Points,
    tree: Tree,
    queries: np.ndarray,
    left_out: np.ndarray,
    order: np.ndarray,
    bounds: np.ndarray,
    waiting: np.ndarray,
    found: Neighbours,
) -> int:
    """Search for the queries in `order`, and return the number of tiles that were read.

    For the current node of each level, `bounds` holds the distances to its children's boxes, and
    `waiting` has a bit for each child that is yet to be visited.
    """
    starts, k, top, visits = tree.starts, found.rows.shape[1], len(tree.starts) - 2, 0
    for turn, query in enumerate(order):
        later = order[min(turn + _AHEAD, len(order) - 1)]
        prefetch(queries, later * queries.shape[1])
        prefetch(left_out, later)
        for rank in range(k):
            prefetch(found.rows, later * k + rank)
            prefetch(found.squared_distances, later * k + rank)
            found.rows[query, rank], found.squared_distances[query, rank] = NO_ROW, np.inf

        point, level, place = queries[query], top, 0
        while level <= top:
            node = starts[level] + place
            if level:
                lows, highs = tree.lows[node], tree.highs[node - starts[1]]
                store(bounds, level * LANES, bound_tile(point, point, lows, highs, points))
                waiting[level] = ~bits_equal(load(tree.rows, node * LANES), broadcast_row(NO_ROW))
                visits += 2
            else:
                distances = measure_tile(point, tree.lows[node], points)
                offer(distances, tree.rows[node], ALL_LANES, left_out[query], found, query)
                level, place, visits = 1, place // LANES, visits + 1

            # Climb to the first node that has a child worth visiting, and go to its nearest one.
            while level <= top:
                distances = load(bounds, level * LANES)
                rows = load(tree.rows, (starts[level] + place) * LANES)
                children = waiting[level] & improvements(distances, rows, found, query)
                if children:
                    lane, _ = nearest_lane(distances, children)
                    waiting[level] = children & ~(1 << lane)
                    level, place = level - 1, place * LANES + lane
                    break
                level, place = level + 1, place // LANES
    return visits
