"""Choosing the back end that should be fastest for a request.

Costs are rough counts of CPU cycles, measured with AVX-512. They affect only the time.
"""

import math

import numpy as np

from knnbench.neighbours.distance import padded
from knnbench.neighbours.search import matrix_product, scan, sorted_scan, tree
from knnbench.neighbours.search.request import NO_ROW, Neighbours, Request
from knnbench.neighbours.vectors.lanes import LANES
from knnbench.neighbours.workers import ONE_THREAD

# The tree and the product take seconds to compile. For fewer rows than this, they are considered
# only if measuring every pair would take long, or if there are many columns and it is not short.
_MANY_ROWS, _MANY_COLUMNS = 3000, 100
_SHORT, _LONG = 5e6, 6e7
_TRIAL_QUERIES, _TRIAL_STRIDE = 12, 13  # a tree is first tried on every 13th row


def search(request: Request, may_round: bool = True) -> Neighbours:
    """Answer a request. `may_round` allows the matrix product."""
    (rows, columns), queries, k = request.points.values.shape, len(request.queries), request.k
    measuring = rows * (columns + queries * (columns + 2) / 4)
    inserting = queries * k * (1 + math.log(1 + rows / 256)) * (60 + k)
    sorting = queries * (rows + 50 * k + 3000)
    is_sorted = inserting > sorting + _SHORT
    brute_force = sorted_scan.search if is_sorted else scan.search
    cost = measuring + (sorting if is_sorted else inserting)
    if rows < _MANY_ROWS and measuring < (_LONG if columns < _MANY_COLUMNS else 2 * _SHORT):
        return brute_force(request)

    product_cost = 8e5 + rows * (2 * columns + 20) + padded(queries) * rows * (columns + 5) / 32
    product_cost += queries * (8 * columns + 1500 + k * (2 * columns + 400 + k))
    uses_product = may_round and product_cost < cost and matrix_product.applies(request)
    if (built := _tree_within(request, product_cost if uses_product else cost)) is not None:
        return tree.search(request, built)[0]
    if not uses_product:
        return brute_force(request)

    found, given_up = matrix_product.search(request)
    if given_up.any():
        rest = search(request.take(given_up), may_round=False)
        found.rows[given_up], found.squared_distances[given_up] = rest
    return found


def _tree_within(request: Request, budget: float) -> tree.Tree | None:
    """Build a tree, and return it if samples show that it answers the request within the budget."""
    points, k, queries, _, workers = request
    rows, columns = points.values.shape
    slowdown = 1 + min(1.5, points.values.nbytes / 2**25)  # for a tree that outgrows the cache
    building = 4e5 + slowdown * rows * (16 * math.log2(rows / LANES + 1) + 8 * columns)
    budget -= len(queries) * k * (100 + k)
    if building > budget or max(rows, len(queries)) < _MANY_ROWS:
        return None
    visit = slowdown * (18 * columns + 120)  # reading one tile
    sample = request.take(slice(None, None, len(queries) // _TRIAL_QUERIES + 1))
    sample = sample._replace(workers=ONE_THREAD)

    at_risk = building + _TRIAL_QUERIES * visit * rows / LANES
    if at_risk > budget / 30:
        some, own = points.take(np.arange(0, rows, _TRIAL_STRIDE)), sample.left_out
        left_out = np.where(own % _TRIAL_STRIDE, NO_ROW, own // _TRIAL_STRIDE)
        trial = sample._replace(points=some, k=-(-k // _TRIAL_STRIDE), left_out=left_out)
        visits = tree.search(trial, tree.build(some, ONE_THREAD))[1] / len(own)
        # The more of the small tree a query reads, the faster that number grows with the rows.
        share = min(1, visits * LANES / len(some.values))
        if building + len(queries) * visit * visits * _TRIAL_STRIDE**share**0.5 > budget:
            return None

    built = tree.build(points, workers)
    visits = tree.search(sample, built)[1] / len(sample.queries)
    return built if len(queries) * visit * visits < budget else None
