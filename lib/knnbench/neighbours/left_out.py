"""Each row's nearest prototype but itself. On a large set, boxes rule out most of them."""

import numpy as np

from knnbench.neighbours.boxes import make_boxes, spatial_order
from knnbench.neighbours.distance import Points
from knnbench.neighbours.lanes import LANES
from knnbench.neighbours.pool import make_pool, make_probe, search
from knnbench.neighbours.sweep import NOBODY, nearest_prototypes

# Below this many prototypes, measuring them all takes no longer than making the boxes.
_MANY = 2000
_SAMPLED_TILES, _WORTHWHILE_SHARE = 20, 0.5


def nearest_left_out(points: Points, selected: np.ndarray) -> np.ndarray:
    """`nearest_prototypes(points, selected)`, by the faster way."""
    size = np.count_nonzero(selected)
    if size < _MANY:
        return nearest_prototypes(points, selected)
    boxes, pool = make_boxes(points, spatial_order(points)), make_pool(points, selected.astype(int))
    probe, tiles = make_probe(boxes, pool), len(boxes.tiles)
    sample = range(0, tiles, tiles // _SAMPLED_TILES + 1)
    if np.mean([search(boxes, tile, pool, 1, probe) for tile in sample]) > _WORTHWHILE_SHARE * size:
        return nearest_prototypes(points, selected)

    winners = np.empty((tiles, LANES), np.int32)
    for tile in range(tiles):
        search(boxes, tile, pool, 1, probe)
        winners[tile] = np.where(probe.best[0] < np.inf, probe.winners[0].view(np.int32), NOBODY)
    nearest = np.empty(len(selected), np.int32)
    nearest[boxes.order] = winners.ravel()
    return nearest
