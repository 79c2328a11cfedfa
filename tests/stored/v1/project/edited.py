from knnbench.parameters import Count
from knnbench.selection.common.editing import wilson_editing

from knnbench.toolkit import k_nearest


def select(train, rng, k: Count = 3):
    if k > len(train.y):
        raise ValueError("k is too large")
    kept = wilson_editing(train, k)
    kept[k_nearest(train.points, 1).rows[:5, 0]] = True
    return kept
