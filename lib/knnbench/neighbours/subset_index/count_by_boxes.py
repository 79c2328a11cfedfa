"""Scoring subsets by measuring distances, for an index that has no rank matrix."""

import numpy as np

from knnbench.neighbours.compiled import kernel_in_place, kernel_inlined
from knnbench.neighbours.search.bounding_boxes import Boxes
from knnbench.neighbours.subset_index.branch_and_bound import (
    PrototypeSets,
    Workspace,
    make_prototype_sets,
    make_workspace,
    search_tile,
)
from knnbench.neighbours.vectors.bits import lowest_bit, signed
from knnbench.neighbours.vectors.lanes import (
    LANES,
    bits_at_most,
    broadcast,
    largest,
    load,
    smallest,
)
from knnbench.neighbours.workers import Workers


def count_by_boxes(
    boxes: Boxes,
    labels: np.ndarray,
    members: np.ndarray,
    positions: np.ndarray,
    pending: np.ndarray,
    correct: np.ndarray,
    workers: Workers,
) -> None:
    """Count the rows at `positions` into `correct`, each for the subsets in its `pending` bits."""
    sets = make_prototype_sets(boxes.points, members)

    def search_part(start: int, stop: int) -> np.ndarray:
        part, counts = slice(start, stop), np.zeros_like(correct)
        _count(
            boxes, labels, sets, make_workspace(boxes, sets), positions[part], pending[part], counts
        )
        return counts

    correct += sum(workers.share_out_uneven(search_part, len(positions), 8 * LANES))


@kernel_in_place
def _count(
    boxes: Boxes,
    labels: np.ndarray,
    sets: PrototypeSets,
    workspace: Workspace,
    positions: np.ndarray,
    pending: np.ndarray,
    correct: np.ndarray,
) -> None:
    """Do one thread's part of `count_by_boxes`. The positions must be in ascending order."""
    for start in range(0, len(positions), LANES):
        some, subsets = positions[start : start + LANES], 0
        for lane in range(len(some)):
            subsets |= pending[start + lane]
        source, tile = boxes, signed(some[0]) // LANES
        if signed(some[-1]) + 1 != tile * LANES + len(some):
            _gather(boxes, some, workspace.gathered)
            source, tile = workspace.gathered, 0
        search_tile(source, tile, sets, subsets, workspace)
        own = source.order[tile * LANES :]
        while subsets:
            subset, subsets, right = lowest_bit(subsets), subsets & (subsets - 1), 0
            found = ~bits_at_most(broadcast(np.inf), load(workspace.best, subset * LANES))
            for lane in range(len(some)):
                same = labels[workspace.winners[subset, lane]] == labels[own[lane]]
                right += pending[start + lane] >> subset & found >> lane & same
            correct[subset] += right


@kernel_inlined
def _gather(boxes: Boxes, positions: np.ndarray, out: Boxes) -> None:
    """Copy the rows at up to LANES positions into one tile, and compute its bounding box."""
    for lane in range(LANES):
        position = signed(positions[min(lane, len(positions) - 1)])
        out.order[lane], source = boxes.order[position], boxes.tiles[position // LANES]
        for column in range(len(source)):
            out.tiles[0, column, lane] = source[column, position % LANES]
    for column in range(out.lows.shape[1]):
        coordinates = load(out.tiles, column * LANES)
        out.lows[0, column], out.highs[0, column] = smallest(coordinates), largest(coordinates)
