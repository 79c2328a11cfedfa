"""Faster distances for data whose sums are never rounded, such as whole numbers.

Fused multiply-adds then give the same bits as `measure_tile`, in a third fewer instructions.
"""

from typing import Any

import numpy as np

from knnbench.neighbours.compiled import kernel_inlined
from knnbench.neighbours.distance import Points, measure_tile
from knnbench.neighbours.vectors.lanes import LANES, broadcast, load, multiply_add


def sums_are_exact(points: Points) -> bool:
    """Return whether no difference, square or sum in a group of several columns is rounded."""
    if points.manhattan or np.isfinite(points.caps).any():
        return False
    for group in np.split(points.values, np.flatnonzero(points.weights)[:-1] + 1, axis=1):
        longest = np.sqrt((np.ptp(group, axis=0) ** 2).sum())
        if group.shape[1] > 1:
            if not 1e-100 < longest < 1e100:
                return False
            # In this unit, a power of two, a group's sum is at most 2**52.
            unit = 2.0 ** (np.frexp(longest)[1] - 26)
            if (np.rint(group / unit) * unit != group).any():
                return False
    return True


@kernel_inlined
def measure_tile_fast(query: np.ndarray, tile: np.ndarray, metric: Points, exact: bool) -> Any:
    """Return what `measure_tile` does. `exact` must be `sums_are_exact` of all the rows."""
    if not exact:
        return measure_tile(query, tile, metric)
    # Each group has a loop of its own, which keeps its sums in registers.
    total, column, last = broadcast(0.0), 0, len(query) - 1
    while column <= last:
        difference = broadcast(query[column]) - load(tile, column * LANES)
        group = difference * difference
        while metric.weights[column] == 0.0 and column < last:
            column += 1
            difference = broadcast(query[column]) - load(tile, column * LANES)
            group = multiply_add(difference, difference, group)
        total, column = total + broadcast(metric.weights[column]) * group, column + 1
    return total


def expand(points: Points) -> tuple[Points, np.ndarray]:
    """Prepare rows whose sums are exact for `measure_expanded`.

    A group of several columns becomes its squared length and its coordinates times -2, since
    `|a - b|**2 = |a|**2 + |b|**2 - 2 a.b`. Measured from the lowest corner, no partial sum of that
    exceeds 2**53 units, so none is rounded. A single column is only negated.

    Also return the factors by which the columns of an expanded row become those of a tile.
    """
    ends, parts, factors = np.flatnonzero(points.weights), [], []
    for group in np.split(points.values, ends[:-1] + 1, axis=1):
        if group.shape[1] == 1:
            parts.append(-group)
            factors.append([-1.0])
        else:
            shifted = group - group.min(axis=0)
            parts.append(np.column_stack([np.einsum("ij,ij->i", shifted, shifted), -2 * shifted]))
            factors.append([1.0] + [-0.5] * group.shape[1])
    values = np.ascontiguousarray(np.hstack(parts))
    weights = np.zeros(values.shape[1])
    weights[np.cumsum([len(each) for each in factors]) - 1] = points.weights[ends]
    return Points(values, np.full(len(weights), np.inf), weights), np.concatenate(factors)


@kernel_inlined
def measure_expanded(
    one: np.ndarray, other: np.ndarray, tile: np.ndarray, ends: np.ndarray, weights: np.ndarray
) -> tuple[Any, Any]:
    """Return what `measure_tile` does for two rows, with one instruction a column instead of two.

    The two rows share each load from the tile, which would otherwise limit the speed. `ends` are
    the columns that have a weight, as uint64.
    """
    first_total = second_total = broadcast(0.0)
    column = np.uint64(0)
    for end in ends:
        lanes = load(tile, column * LANES)
        first, second = lanes + broadcast(one[column]), lanes + broadcast(other[column])
        if column == end:
            first, second = first * first, second * second
        while column < end:
            column += np.uint64(1)
            lanes = load(tile, column * LANES)
            first = multiply_add(lanes, broadcast(one[column]), first)
            second = multiply_add(lanes, broadcast(other[column]), second)
        weight, column = broadcast(weights[column]), column + np.uint64(1)
        first_total, second_total = first_total + weight * first, second_total + weight * second
    return first_total, second_total
