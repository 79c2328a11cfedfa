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
from knnbench.neighbours.search.rounding import MIDDLE, OUTSIDE, choose_grid, round_rows
from knnbench.neighbours.vectors.bits import lowest_bit, signed
from knnbench.neighbours.vectors.dot_products import GROUP, STEP, score_group
from knnbench.neighbours.vectors.lanes import (
    LANES,
    bits_at_most,
    load,
    minimum,
    store,
    where_less,
)

MIN_COLUMNS = 24  # from this width, the product usually beats searches that use bounding boxes
_QUERIES, _BATCH_VALUES = 512, 2**17  # the most queries in a batch, and the most of their values
_CHUNK = 1024  # rows that are scored before the limits are lowered
_DEPTH = 32  # the most scores that one ladder holds
_MAX_MEASURED = 1 / 16  # of the rows; a query whose shortlists are longer is given up


class _Product(NamedTuple):
    """What all queries share."""

    points: Points
    rows: np.ndarray  # the `values` of the rounded rows
    offsets: np.ndarray
    margin: float  # on the grid, no neighbour is more than this beyond the k-th nearest row
    unit: float  # that of the grid if the scores are exact, and otherwise 0
    chunk: int


class _Batch(NamedTuple):
    """Some queries, and the state of their search. A query has a lane in one of the tiles."""

    queries: np.ndarray
    left_out: np.ndarray
    offsets: np.ndarray
    tiles: np.ndarray  # the rounded queries, negated, as `score_group` takes them
    limits: np.ndarray  # [query] no row with a higher score is needed
    # The lowest minima of the groups' scores, ascending, as [tile, ladder, rung, lane]. The ladders
    # take the groups in turn, and hold k scores between them, or one more if a row is left out.
    ladders: np.ndarray
    counts: np.ndarray  # [query] the length of its shortlist
    allowance: np.ndarray  # [query] how many more rows may be measured; negative if given up


class _Scratch(NamedTuple):
    """One thread's memory."""

    scores: np.ndarray  # [slot, row or their minimum, lane] for groups that are within a limit
    starts: np.ndarray  # [slot] the first row of the group
    shortlists: np.ndarray  # [query, rows or scores, place]
    distances: np.ndarray  # [lane]
    highest: np.ndarray  # [lane]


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


def search(request: Request) -> tuple[Neighbours, np.ndarray]:
    """Return the neighbours, and whether each query was given up and must be searched again.

    That happens to a query that is far from the others, or that the grid is too coarse for.
    """
    points, k, queries, left_out, workers = request
    if (grid := choose_grid(request)) is None:
        return scan.search(request, np.empty(0, np.uint32)), np.ones(len(queries), bool)
    rows = round_rows(points.values, grid, workers)
    asked = rows if queries is points.values else round_rows(queries, grid, workers)
    outliers = np.flatnonzero(rows.offsets[: len(points.values)] == OUTSIDE)
    found, given_up = scan.search(request, outliers.astype(np.uint32)), np.empty(len(queries), bool)

    is_exact = rows.is_exact and asked.is_exact and not points.weights[:-1].any()
    margin, unit = (0.0, grid.unit) if is_exact else (2 * (rows.error + asked.error), 0.0)
    product = _Product(points, rows.values, rows.offsets, margin, unit, max(_CHUNK, 32 * k))
    size = min(_QUERIES, padded(_BATCH_VALUES // (queries.shape[1] + 8 * k) + 1))
    needed = k + int((left_out != NO_ROW).any())

    def search_part(first: int, last: int) -> None:
        slots, room = product.chunk // GROUP, 3 * needed + 2 * LANES + GROUP
        scratch = _Scratch(
            scores=aligned_empty((slots, GROUP + 1, LANES), np.uint32),
            starts=np.empty(slots, int),
            shortlists=np.empty((min(size, last - first), 2, room), np.uint32),
            distances=np.zeros(LANES),
            highest=np.empty(LANES, np.uint32),
        )
        for start in range(first, last, size):
            part = slice(start, min(start + size, last))
            batch = _batch(request, part, asked.values[part], asked.offsets[part], needed)
            out = Neighbours(found.rows[part], found.squared_distances[part])
            _search_batch(product, batch, scratch, out)
            given_up[part] = batch.allowance < 0

    workers.share_out_uneven(search_part, len(queries), LANES)
    return found, given_up


def _batch(
    request: Request, part: slice, rounded: np.ndarray, offsets: np.ndarray, needed: int
) -> _Batch:
    count, columns = rounded.shape
    size, ladder_count = padded(count), -(-needed // _DEPTH)
    negated, limits = np.zeros((size, columns), np.int16), np.zeros(size, np.uint32)
    negated[:count], limits[:count] = -rounded, np.where(offsets == OUTSIDE, 0, OUTSIDE - 1)
    tiles = aligned_empty((size // LANES, columns // STEP, LANES), np.dtype(f"i{2 * STEP}").type)
    tiles[:] = negated.view(tiles.dtype).reshape(len(tiles), LANES, -1).transpose(0, 2, 1)
    ladders = aligned_empty(
        (len(tiles), ladder_count, -(-needed // ladder_count), LANES), np.uint32
    )
    ladders.fill(OUTSIDE)
    allowance = int(_MAX_MEASURED * len(request.points.values)) + 4 * needed
    return _Batch(
        queries=request.queries[part],
        left_out=request.left_out[part],
        offsets=offsets,
        tiles=tiles.view(np.int16),
        limits=limits,
        ladders=ladders,
        counts=np.zeros(count, int),
        allowance=np.where(offsets == OUTSIDE, -1, allowance),
    )


@kernel_in_place
def _search_batch(product: _Product, batch: _Batch, scratch: _Scratch, found: Neighbours) -> None:
    rows, scores = product.rows, scratch.scores
    room = scratch.shortlists.shape[2] - GROUP - LANES  # a group is added, and a tile read, at once
    for start in range(0, len(rows), product.chunk):
        for tile in range(len(batch.tiles)):
            # A score that equals the limit is of no use, since a tie goes to an earlier chunk.
            limits, slots, asked = load(batch.limits, tile * LANES), 0, batch.tiles[tile]
            for row in range(start, min(start + product.chunk, len(rows)), GROUP):
                if score_group(asked, rows, product.offsets, row, limits, scores[slots]):
                    scratch.starts[slots] = row
                    slots += 1
            if not slots:
                continue

            _lower_limits(product, batch, scratch, tile, slots)
            earlier, limits = limits, load(batch.limits, tile * LANES)
            for slot in range(slots):
                least = load(scores[slot], GROUP * LANES)
                lanes = bits_at_most(least, limits) & ~bits_at_most(earlier, least)
                while lanes:
                    lane, lanes = np.uint64(lowest_bit(lanes)), lanes & (lanes - 1)
                    query = np.uint64(tile * LANES) + lane
                    count, limit = np.uint64(batch.counts[query]), batch.limits[query]
                    for line in range(GROUP):
                        score = scores[slot, line, lane]
                        scratch.shortlists[query, 0, count] = scratch.starts[slot] + line
                        scratch.shortlists[query, 1, count] = score
                        count += np.uint64(score <= limit)
                    batch.counts[query] = count
                    if batch.counts[query] > room:
                        _shorten(product, batch, scratch, found, signed(query), room // 2)
    for each in range(len(batch.counts)):
        _shorten(product, batch, scratch, found, each, 0)


@kernel_inlined
def _lower_limits(
    product: _Product, batch: _Batch, scratch: _Scratch, tile: int, slots: int
) -> None:
    """Put the groups' lowest scores on a tile's ladders, and derive its limits from those."""
    ladders = batch.ladders[tile]
    count, rungs, _ = ladders.shape
    for slot in range(slots):
        moved = load(scratch.scores[slot], GROUP * LANES)
        turn = scratch.starts[slot] // GROUP % count if count > 1 else 0
        for place in range(turn * rungs * LANES, (turn + 1) * rungs * LANES, LANES):
            held = load(ladders, place)
            store(ladders, place, minimum(moved, held))
            moved = where_less(moved, held, held, moved)

    first = tile * LANES
    offsets, limits = batch.offsets[first : first + LANES], batch.limits[first : first + LANES]
    highest = load(ladders[0], (rungs - 1) * LANES)
    for ladder in range(1, count):
        held = load(ladders[ladder], (rungs - 1) * LANES)
        highest = where_less(highest, held, held, highest)
    store(scratch.highest, 0, highest)
    for lane in range(len(offsets)):
        limit = float(scratch.highest[lane])
        if product.margin:  # the 2 and the 3 allow for the rounding of offsets and of the limit
            squared = 2 * (limit + offsets[lane] - 2 * MIDDLE) + 2
            limit += product.margin * (np.sqrt(squared) + product.margin / 2) + 3
        limits[lane] = min(limit, float(limits[lane]))


@kernel_in_place
def _shorten(
    product: _Product, batch: _Batch, scratch: _Scratch, found: Neighbours, query: int, most: int
) -> None:
    """Drop the rows above the query's limit. If more than `most` remain, measure and offer them."""
    rows, scores, count = scratch.shortlists[query, 0], scratch.shortlists[query, 1], np.uint64(0)
    limit, own = batch.limits[query], batch.left_out[query]
    for place in range(batch.counts[query]):
        row, score = rows[place], scores[place]
        rows[count], scores[count] = row, score
        count += np.uint64((score <= limit) & (row != own))
    batch.counts[query] = kept = signed(count)
    if kept <= most:
        return
    batch.counts[query] = 0
    batch.allowance[query] -= 0 if product.unit else kept
    if batch.allowance[query] < 0:
        batch.limits[query] = 0
        return

    for start in range(0, kept, LANES):
        size = min(LANES, kept - start)
        if product.unit:
            for lane in range(size):
                half = float(scores[start + lane]) + batch.offsets[query] - 2 * MIDDLE
                scratch.distances[lane] = product.unit * (2 * half)
        else:
            _measure(
                product.points, batch.queries[query], rows[start : start + size], scratch.distances
            )
        offer(load(scratch.distances, 0), rows[start:], (1 << size) - 1, own, found, query)


@kernel_inlined
def _measure(points: Points, query: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Do what `measure_pair` does, for up to LANES rows and a metric to which the product applies.

    Each addition waits for the one before, so four rows take hardly longer than one.
    """
    values, last = points.values, len(rows) - 1
    for first in range(0, len(rows), 4):
        a, b = values[rows[first]], values[rows[min(first + 1, last)]]
        c, d = values[rows[min(first + 2, last)]], values[rows[min(first + 3, last)]]
        total_a = total_b = total_c = total_d = sum_a = sum_b = sum_c = sum_d = 0.0
        for column in range(len(query)):
            value, weight = query[column], points.weights[column]
            sum_a, sum_b = sum_a + (a[column] - value) ** 2, sum_b + (b[column] - value) ** 2
            sum_c, sum_d = sum_c + (c[column] - value) ** 2, sum_d + (d[column] - value) ** 2
            if weight != 0.0:
                total_a, total_b = total_a + weight * sum_a, total_b + weight * sum_b
                total_c, total_d = total_c + weight * sum_c, total_d + weight * sum_d
                sum_a = sum_b = sum_c = sum_d = 0.0
        out[first], out[first + 1] = total_a, total_b
        out[first + 2], out[first + 3] = total_c, total_d
