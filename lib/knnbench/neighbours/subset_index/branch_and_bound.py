"""Finding the nearest prototypes of a tile of rows, with a bounding box that skips most of them.

The queries are grouped into tiles of nearby rows. The distance from a tile's box to a prototype is
a lower bound for all its queries. Prototypes are measured in rings of increasing bounds, until
every query has one that is nearer than the next ring. This works best in few dimensions.

`search_tile` does this for up to 64 subsets of prototypes at once.
"""

from typing import Any, NamedTuple

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place, kernel_inlined
from knnbench.neighbours.distance import Points, aligned_empty, as_tiles
from knnbench.neighbours.search.bounding_boxes import (
    Boxes,
    bound_tile,
    measure_within,
)
from knnbench.neighbours.vectors.bits import WORD, lowest_bit, signed
from knnbench.neighbours.vectors.lanes import (
    LANES,
    bits_at_most,
    broadcast,
    broadcast_row,
    largest,
    load,
    minimum,
    smallest,
    store,
    where_equal,
    where_less,
)


class PrototypeSets(NamedTuple):
    """The union of up to 64 subsets of the rows."""

    prototypes: np.ndarray  # [slot]
    held_by: np.ndarray  # [slot] a bit for each subset that holds the prototype
    tiles: np.ndarray


class Workspace(NamedTuple):
    """One thread's memory for `search_tile`. The result is in `best` and `winners`."""

    gathered: Boxes  # room for one tile, for queries that come from several
    best: np.ndarray  # [subset, lane] the shortest distance so far, or infinity
    winners: np.ndarray  # [subset, lane]
    reach: np.ndarray  # [subset] the largest of `best`; no farther prototype can matter
    bounds: np.ndarray  # [slot]


def make_prototype_sets(points: Points, members: np.ndarray) -> PrototypeSets:
    """Collect the prototypes. Bit s of `members[row]` says that subset s holds the row."""
    prototypes = (members != 0).nonzero()[0]
    return PrototypeSets(prototypes, members[prototypes], as_tiles(points.values, prototypes))


def make_workspace(boxes: Boxes, sets: PrototypeSets) -> Workspace:
    tiles, columns, _ = sets.tiles.shape
    lines = aligned_empty((WORD + columns + tiles, LANES), np.float64)
    rows = aligned_empty((WORD + 1, LANES), np.uint32)
    lows, highs = np.empty((2, 1, columns))
    gathered = Boxes(*boxes[:2], rows[WORD], lines[np.newaxis, WORD : WORD + columns], lows, highs)
    return Workspace(
        gathered, lines[:WORD], rows[:WORD], np.empty(WORD), lines[WORD + columns :].ravel()
    )


def share_measured(boxes: Boxes, sets: PrototypeSets, samples: int) -> float:
    """Estimate, from a sample of tiles, what share of a single subset a tile has to measure."""
    workspace, tiles = make_workspace(boxes, sets), len(boxes.tiles)
    sampled = range(0, tiles, tiles // samples + 1)
    measured = [search_tile(boxes, tile, sets, 1, workspace) for tile in sampled]
    return float(np.mean(measured)) / len(sets.prototypes)


@kernel_in_place
def search_tile(
    boxes: Boxes, tile: int, sets: PrototypeSets, subsets: int, workspace: Workspace
) -> int:
    """Find the nearest prototypes of a tile's rows, in each subset whose bit is set in `subsets`.

    Return the number of prototypes that were measured.
    """
    bounds, size = workspace.bounds, len(sets.prototypes)
    for group in range(len(sets.tiles)):
        some = sets.tiles[group]
        distances = bound_tile(boxes.lows[tile], boxes.highs[tile], some, some, boxes.points)
        store(bounds, group * LANES, distances)
    for spare in range(size, len(bounds)):
        bounds[spare] = -1.0
    left = subsets
    while left:
        workspace.reach[lowest_bit(left)] = np.inf
        store(workspace.best, lowest_bit(left) * LANES, broadcast(np.inf))
        store(workspace.winners, lowest_bit(left) * LANES, broadcast_row(0))
        left &= left - 1

    inner = outer = -1.0
    measured = 0
    while True:
        beyond = broadcast(np.inf)
        for start in range(0, size, LANES):
            lanes = load(bounds, start)
            further = where_less(broadcast(outer), lanes, lanes, beyond)
            beyond = minimum(further, beyond)
            ring = bits_at_most(lanes, broadcast(outer)) & ~bits_at_most(lanes, broadcast(inner))
            while ring:
                measured += _offer(boxes, tile, sets, start + lowest_bit(ring), subsets, workspace)
                ring &= ring - 1

        next_bound, reach, left = smallest(beyond), 0.0, subsets
        while left:
            reach = max(reach, workspace.reach[lowest_bit(left)])
            if workspace.reach[lowest_bit(left)] < next_bound:
                subsets ^= 1 << lowest_bit(left)
            left &= left - 1
        if not subsets or next_bound == np.inf:
            return measured
        # Take a small ring first, since it is likely to reduce the reach.
        wanted = 4 * outer if reach == np.inf else reach / 4 if outer < reach / 8 else reach
        inner, outer = outer, max(next_bound, wanted)


@kernel_inlined
def _offer(
    boxes: Boxes, tile: int, sets: PrototypeSets, slot: int, subsets: int, workspace: Workspace
) -> Any:
    """Measure a prototype if its bound allows it to win, and return whether it was measured."""
    members, left = 0, sets.held_by[slot] & subsets
    while left:
        subset = lowest_bit(left)
        members |= signed(workspace.bounds[slot] <= workspace.reach[subset]) << subset
        left &= left - 1
    if not members:
        return False
    number = broadcast_row(sets.prototypes[slot])
    distances = measure_within(boxes, sets.prototypes[slot], tile)
    while members:
        subset, members = lowest_bit(members), members & (members - 1)
        shortest = load(workspace.best, subset * LANES)
        if bits_at_most(distances, shortest):
            winner = load(workspace.winners, subset * LANES)
            winner = where_equal(distances, shortest, minimum(number, winner), winner)
            winner = where_less(distances, shortest, number, winner)
            store(workspace.winners, subset * LANES, winner)
            store(workspace.best, subset * LANES, minimum(distances, shortest))
            workspace.reach[subset] = largest(minimum(distances, shortest))
    return True
