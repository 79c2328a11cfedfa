"""Choosing the back end that should be fastest for a request.

Costs are rough counts of CPU cycles, measured with AVX-512. They affect only the time.
"""

import math

import numpy as np

from knnbench.neighbours.distance import padded
from knnbench.neighbours.search import matrix_product, scan, sorted_scan, tree
from knnbench.neighbours.search.clusters import find_clusters
from knnbench.neighbours.search.request import NO_ROW, Neighbours, Request, empty_neighbours
from knnbench.neighbours.search.rounding import OUTSIDE
from knnbench.neighbours.vectors.lanes import LANES
from knnbench.neighbours.workers import ONE_THREAD

# The tree and the product take seconds to compile. For fewer rows than this, they are considered
# only if measuring every pair would take long, or if there are many columns and it is not short.
_MANY_ROWS, _SHORT, _LONG = 3000, 5e6, 6e7
_FEW_QUERIES = 4  # fewer never repay an index
_TRIAL_QUERIES, _TRIAL_STRIDE = 12, 13  # a tree is first tried on every 13th row
_TRIAL_COST = 1e6  # the least that it costs to find out whether a tree helps


def search(request: Request) -> Neighbours:
    """Answer a request, which may have no queries or a k of 0."""
    if not request.k or not len(request.queries):
        return empty_neighbours(len(request.queries), request.k)
    return _by_cheapest(request, may_round=True)


def search_among(among: np.ndarray, request: Request) -> Neighbours:
    """Search a copy of the allowed rows, and translate between its row numbers and the caller's."""
    members = np.flatnonzero(among)
    # Each table has one more entry, so that NO_ROW, as an index, translates to NO_ROW.
    to_original, to_copy = np.append(members, NO_ROW), np.full(len(among) + 1, NO_ROW)
    to_copy[members] = np.arange(len(members))
    points = request.points if among.all() else request.points.take(members)
    k = min(request.k, len(members))
    found = search(request._replace(points=points, k=k, left_out=to_copy[request.left_out]))

    result = empty_neighbours(len(request.queries), request.k)
    result.rows[:, :k], result.rows[:, k:] = to_original[found.rows], NO_ROW
    result.squared_distances[:, :k] = found.squared_distances
    result.squared_distances[:, k:] = np.inf
    return result


def _by_cheapest(request: Request, may_round: bool) -> Neighbours:
    """Choose a back end and use it. `may_round` allows the matrix product."""
    (rows, columns), queries, k = request.points.values.shape, len(request.queries), request.k
    measuring = rows * (3 * columns + queries * (columns + 2) / 4)
    inserting = queries * k * (1 + math.log(1 + rows / 256)) * (60 + k)
    sorting = queries * (rows + 50 * k + 3000)
    is_sorted = inserting > sorting + _SHORT  # the sort is slow to compile too
    brute_force = sorted_scan.search if is_sorted else scan.search
    cost = measuring + (sorting if is_sorted else inserting)
    is_short = measuring < (_LONG if columns < matrix_product.MIN_COLUMNS else 2 * _SHORT)
    if queries < _FEW_QUERIES or (rows < _MANY_ROWS and is_short):
        return brute_force(request)

    product_cost = 8e5 + rows * (2 * columns + 20) + padded(queries) * rows * (columns + 5) / 32
    product_cost += queries * (8 * columns + 1000 + k * (2 * columns + 400 + k))
    uses_product = may_round and product_cost < cost and matrix_product.applies(request)
    if (built := _tree_within(request, product_cost if uses_product else cost)) is not None:
        return tree.search(request, built)[0]
    return _by_product(request) if uses_product else brute_force(request)


def _by_product(request: Request) -> Neighbours:
    """Use the matrix product, and the other back ends for the queries that it gives up."""
    if (product := matrix_product.prepare(request)) is None:
        return _by_cheapest(request, may_round=False)
    found, count, workers = product.found, len(request.queries), request.workers
    is_open, is_untried = np.ones((2, count), bool)

    # Some queries go first, and show whether the grid is too coarse for the clusters in the data.
    is_short = count <= 4 * LANES or count * product.rows.size / 32 < _SHORT
    trial = np.arange(0, count, 1 if is_short else count // (LANES * workers.threads) + 1)
    is_open[trial], is_untried[trial] = matrix_product.search(product, trial, workers), False
    measured = product.measured[trial[product.query_offsets[trial] != OUTSIDE]]
    if measured.sum() > len(measured) * (len(product.rows) / 200 + 3 * product.needed):
        numbers = np.flatnonzero(is_open)
        for cluster, among in find_clusters(request.take(numbers)):
            some = numbers[cluster]
            in_cluster = search_among(among, request.take(some))
            found.rows[some], found.squared_distances[some] = in_cluster
            is_open[some] = False

    numbers = np.flatnonzero(is_open & is_untried)
    # If it gave up most of the first queries, it would give up the rest too.
    if len(numbers) and (product.measured[trial] > product.allowance).mean() < 0.7:
        is_open[numbers] = matrix_product.search(product, numbers, workers)
    if is_open.any():
        rest = _by_cheapest(request.take(is_open), may_round=False)
        found.rows[is_open], found.squared_distances[is_open] = rest
    return found


def _tree_within(request: Request, budget: float) -> tree.Tree | None:
    """Build a tree, and return it if samples show that it answers the request within the budget."""
    points, k, queries, _, workers = request
    rows, columns = points.values.shape
    slowdown = 1 + min(1.5, points.values.nbytes / 2**25)  # for a tree that outgrows the cache
    building = 4e5 + slowdown * rows * (16 * math.log2(rows / LANES + 1) + 10 * columns)
    budget -= len(queries) * k * (100 + k)  # for inserting the neighbours
    visit = slowdown * (18 * columns + 120)  # reading one tile
    at_best = building + len(queries) * visit * min(2 * columns + 1, 8)
    if _TRIAL_COST + at_best > budget or max(rows, len(queries)) < _MANY_ROWS:
        return None
    stride = len(queries) // _TRIAL_QUERIES + 1
    sample = request.take(slice(stride // 2, None, stride))._replace(workers=ONE_THREAD)

    # Try a small tree first, unless little is lost if the whole one turns out to be useless.
    at_risk = building + _TRIAL_QUERIES * visit * rows / LANES
    if at_risk > _TRIAL_COST + budget / 30:
        some, own = points.take(np.arange(0, rows, _TRIAL_STRIDE)), sample.left_out
        left_out = np.where(own % _TRIAL_STRIDE, NO_ROW, own // _TRIAL_STRIDE)
        trial = sample._replace(points=some, k=-(-k // _TRIAL_STRIDE), left_out=left_out)
        visits = tree.search(trial, tree.build(some, workers))[1] / len(own)
        # The more of the small tree a query reads, the faster that number grows with the rows.
        share = min(1, (visits - 2) * LANES / len(some.values))
        visits *= 1.6 * 8 ** (share**2) * (k / trial.k) ** 0.3
        if building + len(queries) * visit * visits > budget:
            return None

    built = tree.build(points, workers)
    visits = tree.search(sample, built)[1] / len(sample.queries)
    return built if len(queries) * visit * visits < budget else None
