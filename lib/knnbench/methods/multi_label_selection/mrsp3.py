"""MRSP3: halve groups at their two farthest rows until each shares a label, and keep the medians.

J. J. Valero-Mas, A. J. Gallego, P. Alonso-Jiménez and X. Serra, "Multilabel prototype generation
for data reduction in k-nearest neighbour classification", Pattern Recognition 135 (2023).

The training set is halved once even if all its rows share a label. A prototype has the labels that
more than half of its group's rows have.
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.generation.common.partition import partition_cost
from knnbench.methods.multi_label_selection.common.groups import is_pure, medians_of
from knnbench.methods.multi_label_selection.common.halving import Group, all_rows, halve
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet

REFERENCES = ["valeromas2023multilabel"]
job_cost = partition_cost(passes=6)


def select(train: TrainingSet, rng: Generator) -> Prototypes:
    waiting, groups = _split(train, all_rows(train.points)), []
    while waiting:
        group = waiting.pop()
        if is_pure(train.y[group.rows]):
            groups.append(group.rows)
        else:
            waiting += _split(train, group)
    return medians_of(train, groups)


def _split(train: TrainingSet, group: Group) -> list[Group]:
    """Halve a group. If its inputs are identical, it sheds its last rows until it is pure."""
    squared_width, halves = halve(train.points, group)
    if squared_width > 0:
        return list(halves)
    shares_a_label = np.logical_and.accumulate(train.y[group.rows[:-1]]).any(axis=1)
    cuts = np.arange(max(1, shares_a_label.sum()), len(group.rows))
    return [Group(rows, np.zeros(len(rows))) for rows in np.split(group.rows, cuts)]
