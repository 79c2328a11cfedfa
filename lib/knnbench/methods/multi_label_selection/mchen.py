"""MChen: halve the widest group until there are enough groups, and keep their medians.

J. J. Valero-Mas, A. J. Gallego, P. Alonso-Jiménez and X. Serra, "Multilabel prototype generation
for data reduction in k-nearest neighbour classification", Pattern Recognition 135 (2023).

Groups with several label sets are halved before the others. A group of identical inputs is never
halved, so there are no more prototypes than distinct rows. A prototype has the labels that more
than half of its group's rows have.
"""

import heapq
import math
from typing import Annotated

import numpy as np
from numpy.random import Generator

from knnbench.methods.generation.common.partition import partition_cost
from knnbench.methods.multi_label_selection.common.groups import medians_of
from knnbench.methods.multi_label_selection.common.halving import Group, all_rows, halve
from knnbench.methods.parameters import Size, count_of
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet

REFERENCES = ["valeromas2023multilabel"]
job_cost = partition_cost(passes=6)


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    share: Annotated[float, {"exclusiveMinimum": 0, "maximum": 1}] = 0.1,
    size: Size = 0,
) -> Prototypes:
    """Generate prototypes by MChen.

    Parameters
    ----------
    share
        The number of prototypes as a share of the training rows, rounded down as in the paper. It
        is ignored if `size` is set.
    size
        The number of prototypes or, as a float, their share of the rows, rounded to the nearest
        number. At 0, `share` decides.
    """
    # The small term keeps a product such as 0.29 * 100 from falling just short of a whole number.
    wanted = count_of(size, len(train.y)) or math.floor(share * len(train.y) + 1e-9)
    queue: list[tuple[tuple, np.ndarray, tuple[Group, Group]]] = []
    finished: list[np.ndarray] = []

    def add(group: Group) -> None:
        squared_width, halves = halve(train.points, group)
        if squared_width > 0:
            has_one_set = (train.y[group.rows] == train.y[group.rows[0]]).all()
            priority = has_one_set, -squared_width, group.rows[0]
            heapq.heappush(queue, (priority, group.rows, halves))
        else:
            finished.append(group.rows)

    add(all_rows(train.points))
    while queue and len(queue) + len(finished) < wanted:
        _, _, halves = heapq.heappop(queue)
        for half in halves:
            add(half)
    return medians_of(train, finished + [rows for _, rows, _ in queue])
