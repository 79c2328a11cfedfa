"""The Bayesian signed-rank test of thousands of pairs, in linear time for each draw.

Among ascending points, the partners with which one falls short of an edge of the region come
first. Their weight is thus a running sum, where `effect.signed_rank` multiplies by a matrix.
"""

import numba
import numpy as np

_LANES = 80  # draws taken at once, to stay in the cache; it must divide their number


def count_likeliest(steps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each pair's `effect._steps`, the draws that favour above, within and below."""
    counts = np.zeros((len(steps), 3), np.int64)
    for block in weights.reshape(-1, _LANES, weights.shape[1]):
        _count_block(steps, block, counts)
    return counts


@numba.njit
def _count_block(steps: np.ndarray, block: np.ndarray, counts: np.ndarray) -> None:
    # Rows are indexed in full: a view of one would be reference-counted, which is slower than this.
    points = block.shape[1]
    # Made here, so that the compiler knows their widths and that they do not overlap.
    weights, sums = np.empty((points, _LANES)), np.zeros((points + 1, _LANES))
    sides = np.empty((2, _LANES))
    for point in range(points):
        for lane in range(_LANES):
            weights[point, lane] = block[lane, point]
    for pair in range(len(steps)):
        for place in range(points):
            point = steps[pair, 0, place]
            for lane in range(_LANES):
                sums[place + 1, lane] = sums[place, lane] + weights[point, lane]
        for side in range(2):
            for lane in range(_LANES):
                sides[side, lane] = 0.0
            end = points if side == 0 else 0
            for place in range(points):
                point = steps[pair, 0, place]
                # The partners between these two are on the edge, and so count half.
                first, last = steps[pair, 1 + 2 * side, place], steps[pair, 2 + 2 * side, place]
                if first != end or last != end:
                    for lane in range(_LANES):
                        beyond = sums[first, lane] + sums[last, lane] - 2 * sums[end, lane]
                        sides[side, lane] += weights[point, lane] * beyond
        better = worse = 0
        for lane in range(_LANES):
            above, below = -sides[0, lane] / 2, sides[1, lane] / 2
            within = 1 - above - below
            better += (above >= within) & (above >= below)
            worse += (below > within) & (below > above)
        counts[pair, 0] += better
        counts[pair, 1] += _LANES - better - worse
        counts[pair, 2] += worse
