"""Finding the next nearest prototype for the rows of a tile by their ranks, while a subset shrinks.

Each tile has a reach, which is a guess at the highest rank that its rows will need. Its candidates
are the prototypes that some row of the tile ranks within that reach, and a search reads only those.
If a row finds none within the reach, the reach grows and the tile gets more candidates.
"""

from typing import NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_inlined
from knnbench.neighbours.distance import Points, aligned_empty
from knnbench.neighbours.subset_index.index import Index
from knnbench.neighbours.subset_index.rank_matrix import NO_RANK, nearest_of
from knnbench.neighbours.vectors.bits import lowest_bit, prefetch, signed
from knnbench.neighbours.vectors.lanes import (
    LANES,
    bits_at_most,
    bits_equal,
    broadcast,
    largest,
    load,
    minimum,
    narrow,
    store,
    where_bit,
    where_equal,
    where_less,
    widen,
)

# A tile's first reach is what it needed when the previous subset had shrunk. If the new subset is
# more than this many times as large as that one, the reach is shortened in proportion.
_DENSER = 1.5
_WIDEST_MARGIN = 100  # the most that a reach grows beyond the need; far ranks have large gaps
# The places in `length` of the stride and of the subset's size. The stride follows the subset's
# first size, so that a small subset touches little memory.
_STRIDE, _SIZE = -2, -1


class Candidates(NamedTuple):
    """The prototypes that may be near each tile. The reaches affect the time, but no result."""

    ranks: np.ndarray
    lowest: np.ndarray
    members: np.ndarray  # [tile * stride + place] the candidates, in no order
    length: np.ndarray  # [tile] their number. Two more entries follow: see _STRIDE and _SIZE.
    reach: np.ndarray  # [tile]
    needed: np.ndarray  # [tile] the highest rank that the last search found
    points: Points
    order: np.ndarray
    names: np.ndarray


def make_candidates(index: Index) -> Candidates:
    tiles = len(index.order) // LANES
    members = aligned_empty((tiles * (tiles + 2) * LANES,), np.uint16)
    reach, needed = np.zeros((2, index.lowest.shape[1]), np.uint16)
    length = np.zeros(tiles + 2, int)
    return Candidates(
        index.ranks, index.lowest, members, length, reach, needed, index.points, index.order,
        index.names,
    )  # fmt: skip


@kernel_inlined
def list_candidates(state: Candidates, prototypes: np.ndarray, size: int) -> None:
    """Begin with a new subset, and guess each tile's reach from what the previous one needed."""
    ranks, lowest, members, length, reach, needed = state[:6]
    factor = min(1.0, _DENSER * length[_SIZE] / (size + 1))
    for each in range(ranks.shape[1] // LANES):
        length[each], reach[each] = 0, factor * needed[each]
    # An odd number of cache lines keeps the tiles' lists from starting in the same cache set.
    stride = (size // LANES + 1 | 1) * LANES
    length[_STRIDE], length[_SIZE] = stride, size
    for place in range(size):
        prototype = signed(prototypes[place])
        for first in range(0, len(reach), LANES):
            tiles = bits_at_most(load(lowest, prototype * len(reach) + first), load(reach, first))
            while tiles:
                tile, tiles = np.uint64(first + lowest_bit(tiles)), tiles & (tiles - 1)
                members[np.uint64(signed(tile) * stride + length[tile])] = prototype
                length[tile] += 1
                prefetch(ranks, prototype * ranks.shape[1] + signed(tile) * LANES)


@kernel_inlined
def drop_candidate(state: Candidates, prototype: int, out: np.ndarray) -> int:
    """Forget a prototype. Write the tiles that had it to `out`, and return their number."""
    _, lowest, members, length, reach = state[:5]
    name, found = broadcast(np.uint16(prototype)), 0
    length[_SIZE] -= 1
    for first in range(0, len(reach), LANES):
        tiles = bits_at_most(load(lowest, prototype * len(reach) + first), load(reach, first))
        while tiles:
            tile, tiles = np.uint64(first + lowest_bit(tiles)), tiles & (tiles - 1)
            length[tile] -= 1
            start = signed(tile) * length[_STRIDE]
            last = start + length[tile]
            for place in range(start, last, LANES):
                matches = bits_equal(load(members, place), name)
                if matches:
                    members[np.uint64(place + lowest_bit(matches))] = members[np.uint64(last)]
                    break
            out[np.uint64(found)], found = tile, found + 1
    return found


@kernel_inlined
def nearest_candidate(
    state: Candidates,
    prototypes: np.ndarray,
    tile: int,
    lanes: int,
    taken: np.ndarray,
    out: np.ndarray,
) -> int:
    """Set `out` to the nearest prototype other than `taken`, for the tile's rows in `lanes`.

    Return a bit for each of those rows that has the class of that prototype.
    """
    ranks, lowest, members, length, reach, needed, points, order, names = state
    start, never, own_tile = tile * LANES, broadcast(np.uint16(NO_RANK)), np.uint64(tile)
    barred, best, winner = narrow(load(taken, start)), never, broadcast(np.uint16(len(ranks)))
    tried = begin = tile * length[_STRIDE]
    end, runner_up = begin + length[own_tile], never
    while True:
        for place in range(tried, end):
            prototype = members[np.uint64(place)]
            name = broadcast(prototype)
            own = load(ranks, prototype * ranks.shape[1] + start)
            own = where_equal(name, barred, never, own)
            runner_up = minimum(runner_up, where_less(own, best, best, own))
            winner, best = where_less(own, best, name, winner), minimum(own, best)
        highest, inner = min(signed(largest(best)) | 1, NO_RANK - 1), signed(reach[own_tile])
        if highest <= inner:
            break
        margin, tried = min(highest // 8, _WIDEST_MARGIN), end
        outer = min(highest + margin, 2 * inner + 128, NO_RANK - 1)
        for place in range(length[_SIZE]):
            other = members[np.uint64(end)] = prototypes[place]
            # A rank within the old reach wraps around to a high value.
            beyond = np.uint64(signed(lowest[other, own_tile]) - inner - 1)
            end += beyond < np.uint64(outer - inner)
        length[own_tile], reach[own_tile] = end - begin, outer
    needed[own_tile] = highest
    store(out, start, where_bit(lanes, widen(winner), load(out, start)))
    odd = best | broadcast(np.uint16(1))  # an odd entry has another class
    wrong = bits_equal(odd, best)
    tied = lanes & bits_at_most(runner_up, odd) & ~bits_equal(best, never)
    while tied:  # two prototypes share the lowest rank
        lane, tied = lowest_bit(tied), tied & (tied - 1)
        position, near = start + lane, members[begin:end]
        bound = signed(ranks[out[position], position])
        out[position] = nearest_of(
            near, signed(taken[position]), position, bound, points, order, names, ranks, lowest
        )
        wrong |= signed(ranks[out[position], position] & 1) << lane
    return ~wrong
