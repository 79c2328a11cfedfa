"""Finding the next nearest prototype for the rows of a tile, in an index that has no ranks.

If only a few rows need one, each follows its neighbour list. Otherwise they search together: each
prototype has a lower bound for the whole tile, and prototypes are tried in rings of increasing
bounds, until every row has one within the last ring.
"""

from typing import NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_inlined
from knnbench.neighbours.distance import aligned_empty, as_tiles, padded
from knnbench.neighbours.search.bounding_boxes import Boxes, bound_tile, measure_within
from knnbench.neighbours.subset_index.index import Index
from knnbench.neighbours.subset_index.rank_matrix import NO_RANK
from knnbench.neighbours.vectors.bits import count_bits, lowest_bit, prefetch, signed
from knnbench.neighbours.vectors.lanes import (
    LANES,
    bits_at_most,
    bits_equal,
    broadcast,
    broadcast_row,
    largest,
    leading_bits,
    load,
    minimum,
    store,
    where_bit,
    where_equal,
    where_less,
)

_CACHED_BOUNDS = 2**24  # the most bounds that are kept
_FIRST_RING = 256  # its width, which is a doubling of the squared distance
_END = -1


class SearchState(NamedTuple):
    """What `find_next` keeps between calls.

    Rows are identified by their positions in the index. The number of rows means "no prototype".
    """

    lists: np.ndarray
    boxes: Boxes
    search_cost: float
    labels: np.ndarray  # [prototype]
    classes: np.ndarray  # [position]
    selected: np.ndarray  # [prototype] the subset itself
    passed: np.ndarray  # [position] the number of list entries that have been used up
    reach: np.ndarray  # [tile] the outer ring of the last search, where the next one begins
    # Each prototype has a linked list of the tiles that have found it. The last entry of `head`
    # starts the list of free links.
    head: np.ndarray
    links: np.ndarray  # [link] the next one
    tiles: np.ndarray  # [link]
    # The next six are for the prototypes that the subset had when `StateBuilder.compact` last ran.
    prototypes: np.ndarray  # [slot]
    coordinates: np.ndarray  # as tiles
    slot: np.ndarray  # [prototype]
    gone: np.ndarray  # [slot] NO_RANK if the slot is empty, and otherwise 0
    bounds: np.ndarray  # [line, slot] a lower bound on the `leading_bits` of a tile's distances
    owner: np.ndarray  # [line of `bounds`] the tile that it belongs to; it is filled on first use
    # Scratch space.
    ring: np.ndarray
    best: np.ndarray


class StateBuilder:
    """Builds the state for the subset in `selected`, always in the same memory."""

    def __init__(self, index: Index, boxes: Boxes, selected: np.ndarray) -> None:
        rows, width, none = len(index.labels), len(index.order), np.empty(0)
        self._lines = padded(width // LANES)
        room = min(self._lines * width, max(_CACHED_BOUNDS, width))
        self._bounds, self._gone = (aligned_empty((size,), np.uint16) for size in (room, width))
        self._position = index.order[:rows].argsort().astype(np.uint32)
        labels = np.append(index.labels, -1).astype(np.uint32)
        slot, ring, passed = np.empty((3, rows), np.uint32)
        links, tiles = np.empty((2, 2 * width + 1), np.int32)
        self._state = SearchState(
            index.lists, boxes, index.search_cost, labels, labels[index.order], selected, passed,
            np.zeros(width // LANES, np.uint16), np.empty(rows + 2, np.int32), links, tiles,
            none, none, slot, none, none, none, ring, aligned_empty((LANES,), np.float64),
        )  # fmt: skip

    def start(self) -> SearchState:
        """Return the state for a new subset."""
        state = self._state
        state.passed[:], state.head[:-1], state.head[-1] = 0, _END, 0
        state.links[:] = np.arange(1, len(state.links) + 1, dtype=np.int32)
        return self.compact()

    def compact(self) -> SearchState:
        """Return the state for the same subset, without slots for the prototypes that have left."""
        state, prototypes = self._state, self._state.selected.nonzero()[0]
        # In spatial order, a tile's candidates are adjacent and branches are easier to predict.
        prototypes = prototypes[self._position[prototypes].argsort()]
        size = len(prototypes)
        width = max(1, -(-size // LANES)) * LANES
        state.slot[prototypes], gone = np.arange(size), self._gone[:width]
        gone[:size], gone[size:] = 0, NO_RANK
        lines = min(len(self._bounds) // width, self._lines)
        return state._replace(
            prototypes=prototypes,
            coordinates=as_tiles(state.boxes.points.values, prototypes),
            gone=gone,
            bounds=self._bounds[: lines * width].reshape(lines, width),
            owner=np.full(lines, -1),
        )


@kernel_inlined
def forget(state: SearchState, prototype: int, out: np.ndarray) -> int:
    """Forget a prototype. Write the tiles that have found it to `out`, and return their number."""
    state.gone[state.slot[prototype]], link, found = NO_RANK, state.head[prototype], 0
    while link != _END:
        out[found], found, following = state.tiles[link], found + 1, state.links[link]
        state.links[link], state.head[-1], link = state.head[-1], link, following
    return found


@kernel_inlined
def find_next(
    state: SearchState, size: int, tile: int, lanes: int, taken: np.ndarray, out: np.ndarray
) -> int:
    """Set `out` to the nearest prototype other than `taken`, for the tile's rows in `lanes`.

    Return a bit for each of those rows that has the class of that prototype.
    """
    start, left = tile * LANES, lanes
    before = load(out, start)
    # Estimate the nanoseconds that following the lists would take. A poor estimate only costs time.
    if count_bits(lanes) * (15 + 3 * len(state.selected) / (size + 1)) < size * state.search_cost:
        left = _walk(state, tile, lanes, taken, out)
    if left:
        _search_rings(state, tile, left, taken, out)

    first, second, classes = load(taken, start), load(out, start), load(state.classes, start)
    right = 0
    while lanes:
        prototype = out[np.uint64(start + lowest_bit(lanes))]
        name = broadcast_row(prototype)
        its = lanes & bits_equal(second, name)
        right |= its & bits_equal(classes, broadcast_row(state.labels[prototype]))
        lanes ^= its
        is_linked = bits_equal(first, name) | bits_equal(before, name)
        if prototype < len(state.selected) and not is_linked:
            link = state.head[-1]
            state.head[-1] = state.links[link]
            state.tiles[link], state.links[link] = tile, state.head[prototype]
            state.head[prototype] = link
    return right


@kernel_inlined
def _search_rings(
    state: SearchState, tile: int, lanes: int, taken: np.ndarray, out: np.ndarray
) -> None:
    no_prototype, start = broadcast_row(len(state.selected)), tile * LANES
    store(out, start, where_bit(lanes, no_prototype, load(out, start)))
    # Rows that are not searching get an unbeatable best value, so that they do not change.
    store(state.best, 0, where_bit(lanes, broadcast(np.inf), broadcast(-1.0)))
    bounds, inner, step = state.bounds[_measure_bounds(state, tile)], 0, _FIRST_RING
    # An extra ring is cheaper than extra distances.
    outer = max(0, signed(state.reach[tile]) - 2 * _FIRST_RING)
    while True:
        count = 0
        for slot in range(0, len(bounds), LANES):
            some = load(bounds, slot) | load(state.gone, slot)
            # A bound inside the inner ring wraps around to a high value, and so is skipped.
            ring = bits_at_most(
                some - broadcast(np.uint16(inner)), broadcast(np.uint16(outer - inner))
            )
            while ring:
                prototype = state.prototypes[np.uint64(slot + lowest_bit(ring))]
                state.ring[np.uint64(count)], count, ring = prototype, count + 1, ring & (ring - 1)
        reach = _try_ring(state, count, tile, taken, out)
        if min(reach, NO_RANK - 1) <= outer:
            break
        inner, outer, step = outer + 1, min(reach, outer + step, NO_RANK - 1), 2 * step
    state.reach[tile] = min(reach, outer)


@kernel_inlined
def _try_ring(state: SearchState, count: int, tile: int, taken: np.ndarray, out: np.ndarray) -> int:
    """Update `best` and `out` with a ring's prototypes, and return the worst row's best distance.

    That distance is returned as its `leading_bits`. Equal distances go to the lower row.
    """
    start, never = tile * LANES, broadcast(np.inf)
    shortest, barred, winner = load(state.best, 0), load(taken, start), load(out, start)
    for prototype in state.ring[:count]:
        name = broadcast_row(prototype)
        own = where_equal(name, barred, never, measure_within(state.boxes, prototype, tile))
        if bits_at_most(own, shortest):
            if_tied = where_less(own, never, minimum(name, winner), winner)
            winner = where_equal(own, shortest, if_tied, winner)
            winner, shortest = where_less(own, shortest, name, winner), minimum(own, shortest)
    store(state.best, 0, shortest)
    store(out, start, winner)
    return signed(largest(leading_bits(shortest)))


@kernel_inlined
def _walk(state: SearchState, tile: int, lanes: int, taken: np.ndarray, out: np.ndarray) -> int:
    """Follow the lists of the rows in `lanes`, and return the lanes whose lists ran out."""
    lists, left, length = state.lists, lanes, state.lists.shape[1]
    while left:
        position, left = tile * LANES + lowest_bit(left), left & (left - 1)
        prefetch(lists, position * length + state.passed[position])
        prefetch(lists, position * length + state.passed[position] + 16)
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
        position = np.uint64(tile * LANES + lane)
        entries, place = lists[position], signed(state.passed[position])
        while place < length:
            prototype, place = np.uint32(entries[np.uint64(place)] >> 1), place + 1
            if state.selected[prototype] and prototype != taken[position]:
                out[position] = prototype
                break
        else:
            left |= 1 << lane
        state.passed[position] = place
    return left


@kernel_inlined
def _measure_bounds(state: SearchState, tile: int) -> int:
    """Compute the tile's bounds unless they are cached, and return their line in `bounds`."""
    boxes, line = state.boxes, tile % len(state.bounds)
    if state.owner[line] != tile:
        state.owner[line] = tile
        for group in range(len(state.coordinates)):
            some = state.coordinates[group]
            distances = bound_tile(boxes.lows[tile], boxes.highs[tile], some, some, boxes.points)
            store(state.bounds[line], group * LANES, leading_bits(distances))
    return line
