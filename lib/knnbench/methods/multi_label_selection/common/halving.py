"""Halving groups of rows at their two farthest rows, as `mchen` and `mrsp3` do.

On sparse data a halving often splits off only a few rows, so measuring all pairs of every group
would take cubic time. Instead, each row remembers its longest distance within an earlier group.
That distance can only shrink, so only the rows that might still be farthest are measured again.
"""

from typing import NamedTuple

import numpy as np

from knnbench.methods.regression_selection.common.distances import distances_by_block
from knnbench.neighbours.distance import Points
from knnbench.neighbours.pairs import squared_distances


class Group(NamedTuple):
    rows: np.ndarray  # in ascending order
    bounds: np.ndarray  # [row] no squared distance from it to a row of the group is larger


class Halving(NamedTuple):
    squared_width: float  # between the two farthest rows
    halves: tuple[Group, Group]  # the second is empty if the width is 0


def all_rows(points: Points) -> Group:
    return Group(np.arange(len(points.values)), np.full(len(points.values), np.inf))


def halve(points: Points, group: Group) -> Halving:
    """Send each row to the nearer of the two farthest rows. All ties go to the earlier row."""
    members, bounds = points.take(group.rows), group.bounds.copy()
    is_exact = np.zeros(len(bounds), bool)
    for some, distances in distances_by_block(members, np.argsort(-bounds, kind="stable")):
        bounds[some], is_exact[some] = distances[: len(some), : len(bounds)].max(axis=1), True
        if is_exact[bounds.argmax()]:
            break
    # The other end of the longest distance is among the rows whose bounds reach that distance.
    ends = np.flatnonzero(bounds == bounds.max())
    second = ends[squared_distances(members.values[ends[:1]], members.take(ends)).argmax()]
    to_first, to_second = squared_distances(members.values[[ends[0], second]], members)
    near, far = to_first <= to_second, to_first > to_second
    halves = Group(group.rows[near], bounds[near]), Group(group.rows[far], bounds[far])
    return Halving(float(bounds.max()), halves)
