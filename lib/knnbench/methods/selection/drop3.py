"""DROP3: edit, then remove each row without which as many of its associates are classified right.

D. R. Wilson and T. R. Martinez, "Reduction techniques for instance-based learning algorithms",
Machine Learning 38(3) (2000).

Removed rows, those edited out included, go on counting as associates.
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Count
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.editing import wilson_editing
from knnbench.methods.selection.common.problem import Selection, TrainingSet
from knnbench.neighbours.associates import end_turn, find_associates, gain_without
from knnbench.neighbours.local_sets import nearest_enemies

REFERENCES = ["wilson2000reduction"]
job_cost = costs.passes(25)


def select(train: TrainingSet, rng: Generator, *, k: Count = 3) -> Selection:
    selected = wilson_editing(train, k)
    rows = np.flatnonzero(selected)
    to_enemy = nearest_enemies(train.points.take(rows), train.labels[rows]).squared_distances
    order = rows[np.argsort(-to_enemy, kind="stable")]
    associates, left = find_associates(train.points, train.labels, order, k), len(order)
    for turn, row in enumerate(order):
        remove = left > 1 and gain_without(associates, turn) >= 0
        end_turn(associates, turn, remove)
        selected[row], left = not remove, left - remove
    return Selection(selected)
