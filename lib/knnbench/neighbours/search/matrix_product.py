"""The back end that rules out most rows with a matrix product of 16-bit integers.

Rows and queries are rounded to a grid. A row b has the score `MIDDLE + |b|^2 / 2 - a.b` for a query
a, which is half their squared distance on the grid, plus a constant of the query. The rows whose
scores are within the rounding error of the k-th lowest form the query's shortlist, and only those
are measured exactly. Where rounding changes nothing, the scores give the distances themselves.
"""

from typing import NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place, kernel_inlined
from knnbench.neighbours.distance import Points, aligned_empty, padded
from knnbench.neighbours.search import scan
from knnbench.neighbours.search.insertion import offer
from knnbench.neighbours.search.request import NO_ROW, Neighbours, Request
from knnbench.neighbours.search.rounding import (
    MIDDLE,
    OUTSIDE,
    choose_grid,
    round_rows,
    within_reach,
    without_copies,
)
from knnbench.neighbours.vectors.bits import lowest_bit, prefetch, signed
from knnbench.neighbours.vectors.dot_products import GROUP, STEP, score_group
from knnbench.neighbours.vectors.lanes import (
    LANES,
    bits_at_most,
    broadcast_row,
    load,
    minimum,
    store,
    where_less,
)
from knnbench.neighbours.workers import Workers

MIN_COLUMNS = 24  # from this width, the product usually beats searches that use bounding boxes
_QUERIES = 8 * LANES  # in a batch, which takes a chunk of rows while that is in the cache
_CHUNK = 1024  # rows that are scored before the limits are lowered
_DEPTH = 32  # the most scores that one ladder holds
_MAX_WAITING = 4000  # rows that a shortlist can hold, beyond a few times k
_MAX_MEASURED = 1 / 12  # of the rows; for a query that needs more, a scan is faster


class Product(NamedTuple):
    """A request on its grid, and what has been found so far."""

    points: Points
    queries: np.ndarray
    left_out: np.ndarray
    rows: np.ndarray  # the `values` and `offsets` of the rounded rows
    row_offsets: np.ndarray
    asked: np.ndarray  # the same for the queries
    query_offsets: np.ndarray
    margin: float  # on the grid, no neighbour is more than this beyond the k-th nearest row
    unit: float  # that of the grid if the scores are exact, and otherwise 0
    needed: int  # k, or one more if rows are left out
    allowance: int  # a query is given up if it needs to measure more rows than this
    measured: np.ndarray  # [query] how many it has needed
    found: Neighbours


class _Batch(NamedTuple):
    """One thread's memory for a batch of queries, each of which has a lane in one of the tiles."""

    tiles: np.ndarray  # the rounded queries, negated, as `score_group` takes them
    offsets: np.ndarray  # [query]
    limits: np.ndarray  # [query] no row with a higher score is needed
    # The lowest minima of the groups' scores, ascending, as [tile, ladder, rung, lane]. The ladders
    # take the groups in turn, and hold at least `needed` scores between them.
    ladders: np.ndarray
    counts: np.ndarray  # [query] the length of its shortlist
    shortlists: np.ndarray  # [query, rows or scores, place]
    scores: np.ndarray  # [slot, row or their minimum, lane] of a chunk's groups that pass a limit
    starts: np.ndarray  # [slot] the first row of the group
    highest: np.ndarray  # [lane]
    distances: np.ndarray  # [lane]


def suits(points: Points, k: int) -> bool:
    """Return whether the rows are wide, and `k_nearest` can search them with the product."""
    rows, columns = points.values.shape
    return columns >= MIN_COLUMNS and applies(Request(points, k, points.values, np.arange(rows)))


def applies(request: Request) -> bool:
    """Return whether the distance is Euclidean, and k is small enough for a shortlist to help.

    A cap does no harm if no difference exceeds it, as in a nominal column of two levels.
    """
    points, k, queries, *_ = request
    if points.manhattan or 32 * k > len(points.values):
        return False
    if np.isinf(points.caps).all():
        return True
    both = [queries] if queries is points.values else [queries, points.values]
    spans = np.ptp([end(axis=0) for each in both for end in (each.min, each.max)], axis=0)
    return bool((spans**2 <= points.caps).all())


def prepare(request: Request) -> Product | None:
    """Round the rows and queries, and scan the rows that lie off the grid, if there is a grid."""
    points, k, queries, left_out, workers = request
    if (grid := choose_grid(request)) is None:
        return None
    rows, count = round_rows(points.values, grid, workers), len(points.values)
    asked = rows if queries is points.values else round_rows(queries, grid, workers)
    needed, is_exact = k + int((left_out != NO_ROW).any()), rows.is_exact and asked.is_exact
    found = scan.search(request, within_reach(rows, points.values, grid, needed))
    if not is_exact:  # every copy of a near row would have to be measured
        rows = without_copies(rows, points.values, needed)
    allowance = int(_MAX_MEASURED * count) + 8 * needed
    return Product(
        points=points,
        queries=queries,
        left_out=left_out,
        rows=rows.values,
        row_offsets=rows.offsets,
        asked=asked.values,
        query_offsets=asked.offsets,
        margin=0.0 if is_exact else 2 * (rows.error + asked.error),
        unit=grid.unit if is_exact else 0.0,
        needed=needed,
        allowance=allowance,
        measured=np.where(asked.offsets[: len(queries)] == OUTSIDE, allowance + 1, 0),
        found=found,
    )


def search(product: Product, numbers: np.ndarray, workers: Workers) -> np.ndarray:
    """Complete `product.found` for the queries with these numbers. Return which were given up.

    That happens to a query that lies off the grid, or that the grid is too coarse for.
    """
    needed, columns = product.needed, product.rows.shape[1]
    ladders, slots = -(-needed // _DEPTH), max(_CHUNK // GROUP, 4 * needed)
    # Rows that tie may yet be beaten by later ones. The wider they are, the longer they may wait.
    room = 3 * needed + LANES + min(16 * columns, _MAX_WAITING)

    def search_part(first: int, last: int) -> None:
        size = padded(min(_QUERIES, last - first))
        batch = _Batch(
            tiles=aligned_empty((size // LANES, columns // STEP, LANES, STEP), np.int16),
            offsets=np.empty(size, np.uint32),
            limits=np.empty(size, np.uint32),
            ladders=aligned_empty(
                (size // LANES, ladders, -(-needed // ladders), LANES), np.uint32
            ),
            counts=np.empty(size, int),
            shortlists=np.empty((size, 2, room + GROUP + LANES), np.uint32),
            scores=aligned_empty((slots, GROUP + 1, LANES), np.uint32),
            starts=np.empty(slots, int),
            highest=np.empty(LANES, np.uint32),
            distances=np.zeros(LANES),
        )
        _search(product, numbers[first:last], batch)

    if len(numbers):
        workers.share_out_uneven(search_part, len(numbers), LANES)
    return product.measured[numbers] > product.allowance


@kernel_in_place
def _search(product: Product, all_numbers: np.ndarray, batch: _Batch) -> None:
    rows, scores, chunk = product.rows, batch.scores, GROUP * len(batch.scores)
    room = batch.shortlists.shape[2] - GROUP - LANES  # a group is added, and a tile read, at once
    for first in range(0, len(all_numbers), len(batch.limits)):
        numbers = all_numbers[first : first + len(batch.limits)]
        _begin(product, numbers, batch)
        for start in range(0, len(rows), chunk):
            for tile in range((len(numbers) + LANES - 1) // LANES):
                # A score that equals the limit is of no use, since a tie goes to an earlier chunk.
                earlier, slots, asked = load(batch.limits, tile * LANES), 0, batch.tiles[tile]
                for row in range(start, min(start + chunk, len(rows)), GROUP):
                    if score_group(asked, rows, product.row_offsets, row, earlier, scores[slots]):
                        batch.starts[slots] = row
                        slots += 1
                if slots:
                    _lower_limits(batch, tile, slots, product.margin)

                limits = load(batch.limits, tile * LANES)
                for slot in range(slots):
                    least = load(scores[slot], GROUP * LANES)
                    lanes = bits_at_most(least, limits) & ~bits_at_most(earlier, least)
                    while lanes:
                        query, lanes = tile * LANES + lowest_bit(lanes), lanes & (lanes - 1)
                        if _add_group(batch, slot, np.uint64(query)) > room:
                            _shorten(product, numbers, batch, query, query + 1, room // 2)
        _shorten(product, numbers, batch, 0, len(numbers), 0)


@kernel_inlined
def _begin(product: Product, numbers: np.ndarray, batch: _Batch) -> None:
    """Lay out the queries with these numbers. A spare lane gets a limit that no score passes."""
    for query in range(len(batch.limits)):
        number = numbers[min(query, len(numbers) - 1)]
        is_wanted = query < len(numbers) and product.query_offsets[number] != OUTSIDE
        batch.offsets[query], batch.counts[query] = product.query_offsets[number], 0
        batch.limits[query] = OUTSIDE - 1 if is_wanted else 0
        tile, lane, values = batch.tiles[query // LANES], query % LANES, product.asked[number]
        for step in range(len(tile)):
            for part in range(STEP):
                tile[step, lane, part] = -values[step * STEP + part]
    for place in range(0, batch.ladders.size, LANES):
        store(batch.ladders, place, broadcast_row(OUTSIDE))


@kernel_inlined
def _lower_limits(batch: _Batch, tile: int, slots: int, margin: float) -> None:
    """Put the groups' lowest scores on a tile's ladders, and derive its limits from those."""
    ladders = batch.ladders[tile]
    count, rungs, _ = ladders.shape
    for slot in range(slots):
        moved = load(batch.scores[slot], GROUP * LANES)
        turn = batch.starts[slot] // GROUP % count if count > 1 else 0
        for place in range(turn * rungs * LANES, (turn + 1) * rungs * LANES, LANES):
            held = load(ladders, place)
            store(ladders, place, minimum(moved, held))
            moved = where_less(moved, held, held, moved)

    highest = broadcast_row(0)
    for ladder in range(count):
        held = load(ladders[ladder], (rungs - 1) * LANES)
        highest = where_less(highest, held, held, highest)
    store(batch.highest, 0, highest)
    offsets, limits = batch.offsets[tile * LANES :], batch.limits[tile * LANES :]
    for lane in range(LANES):
        limit = float(batch.highest[lane])
        if margin:  # the 2 and the 3 allow for the rounding of the offsets and of the limit
            squared = 2 * (limit + offsets[lane] - 2 * MIDDLE) + 2
            limit += margin * (np.sqrt(squared) + margin / 2) + 3
        limits[lane] = min(limit, float(limits[lane]))


@kernel_inlined
def _add_group(batch: _Batch, slot: int, query: np.uint64) -> int:
    """Add a group's rows that are within the query's limit to its shortlist. Return its length."""
    count, limit, first = np.uint64(batch.counts[query]), batch.limits[query], batch.starts[slot]
    scores, lane, shortlist = batch.scores[slot], query % np.uint64(LANES), batch.shortlists[query]
    for line in range(GROUP):
        score = scores[line, lane]
        shortlist[0, count], shortlist[1, count] = first + line, score
        count += np.uint64(score <= limit)
    batch.counts[query] = count
    return signed(count)


@kernel_in_place
def _shorten(
    product: Product, numbers: np.ndarray, batch: _Batch, first: int, last: int, most: int
) -> None:
    """Drop the rows above their query's limit. Where more than `most` remain, offer them all."""
    points, distances, columns = product.points, batch.distances, product.queries.shape[1]
    for query in range(first, last):
        rows, scores, count = batch.shortlists[query, 0], batch.shortlists[query, 1], np.uint64(0)
        limit, own = batch.limits[query], product.left_out[numbers[query]]
        for place in range(batch.counts[query]):
            row, score = rows[place], scores[place]
            rows[count], scores[count] = row, score
            count += np.uint64((score <= limit) & (row != own))
        batch.counts[query] = count
        prefetch(points.values, rows[0] * columns)
        prefetch(points.values, rows[0] * columns + columns - 1)

    for query in range(first, last):
        rows, scores = batch.shortlists[query, 0], batch.shortlists[query, 1]
        number, kept = numbers[query], batch.counts[query]
        if kept <= most:
            continue
        batch.counts[query] = 0
        product.measured[number] += 0 if product.unit else kept
        if product.measured[number] > product.allowance:
            batch.limits[query] = kept = 0
        for start in range(0, kept, LANES):
            size = min(LANES, kept - start)
            if product.unit:
                for lane in range(size):
                    half = float(scores[start + lane]) + batch.offsets[query] - 2 * MIDDLE
                    distances[lane] = product.unit * (2 * half)
            else:
                measure_rows(points, product.queries[number], rows[start : start + size], distances)
            offer(load(distances, 0), rows[start:], (1 << size) - 1, NO_ROW, product.found, number)


@kernel_in_place
def measure_rows(points: Points, query: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Do what `measure_pair` does, for some rows and a metric to which the product applies.

    Each addition waits for the one before, so four rows take hardly longer than one. `out` needs
    room for a multiple of four.
    """
    values, last = points.values, len(rows) - 1
    for first in range(0, len(rows), 4):
        a, b = values[rows[first]], values[rows[min(first + 1, last)]]
        c, d = values[rows[min(first + 2, last)]], values[rows[min(first + 3, last)]]
        total_a = total_b = total_c = total_d = sum_a = sum_b = sum_c = sum_d = 0.0
        for column in range(len(query)):
            later = rows[np.uint64(min(first + 4 + (column & 3), last))]  # the next four in turn
            prefetch(values, later * len(query) + column)
            value, weight = query[column], points.weights[column]
            to_a, to_b = a[column] - value, b[column] - value
            to_c, to_d = c[column] - value, d[column] - value
            sum_a, sum_b = sum_a + to_a * to_a, sum_b + to_b * to_b
            sum_c, sum_d = sum_c + to_c * to_c, sum_d + to_d * to_d
            if weight != 0.0:
                total_a, total_b = total_a + weight * sum_a, total_b + weight * sum_b
                total_c, total_d = total_c + weight * sum_c, total_d + weight * sum_d
                sum_a = sum_b = sum_c = sum_d = 0.0
        out[first], out[first + 1] = total_a, total_b
        out[first + 2], out[first + 3] = total_c, total_d
