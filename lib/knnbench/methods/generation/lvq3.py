"""LVQ3: each row in turn pulls or pushes its two nearest prototypes.

T. Kohonen, "The self-organizing map", Proceedings of the IEEE 78 (1990).

The prototypes start at random rows, and the rate falls linearly to 0. The default size is KEEL's.
The number of steps grows with the data, because KEEL's fixed 1,000 steps would leave the prototypes
of a large set nearly where they began.
"""

from typing import Annotated

import numpy as np
from numpy.random import Generator

from knnbench.methods import costs
from knnbench.methods.generation.common import positioning
from knnbench.methods.parameters import Probability, Size
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.distance import Points, euclidean, measure_pair

REFERENCES = ["kohonen1990som"]

PASSES, MIN_STEPS = 10, 1000


def steps_for(rows: int, steps: int) -> int:
    return steps or max(PASSES * rows, MIN_STEPS)


def job_cost(size: costs.ProblemSize, params: costs.Params) -> costs.Cost:
    count = positioning.expected_count(size, params["size"])
    memory = size.columns * (32 * size.train + 120 * count)
    steps = steps_for(size.train, params["steps"])
    return costs.Cost(memory, 2e-9 * steps * count * (size.columns + 2) + 1)


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    size: Size = 0,
    steps: Annotated[int, {"minimum": 0}] = 0,
    learning_rate: Probability = 0.1,
    window: Probability = 0.2,
    epsilon: Probability = 0.1,
) -> Prototypes:
    """Generate prototypes by LVQ3.

    Parameters
    ----------
    size
        The number of prototypes or, as a float, their share of the training rows. At 0, each
        class gets 2 % of its rows.
    steps
        The number of rows to present. At 0, there are ten steps for each training row, and at least
        1,000.
    learning_rate
        The learning rate of the first step. It falls linearly to 0.
    window
        The relative width of the window around the border between two prototypes. If only one of
        them has a row's class, the row moves them only from within the window.
    epsilon
        The factor on the learning rate when both prototypes have the row's class.
    """
    classes = positioning.prototype_classes(train, size)
    prototypes, order = positioning.random_rows(train, rng, classes), rng.permutation(len(train.y))
    if len(classes) > 1:
        rows = euclidean(train.X[order])._replace(manhattan=train.manhattan)
        labels, box = train.y[order].astype(np.int64), positioning.column_ranges(train)
        steps = steps_for(len(labels), steps)
        learn(prototypes, classes, rows, labels, box, steps, learning_rate, epsilon, window)
    return Prototypes(prototypes, classes)


@kernel_in_place
def learn(
    prototypes: np.ndarray,
    classes: np.ndarray,
    rows: Points,
    labels: np.ndarray,
    box: np.ndarray,
    steps: int,
    learning_rate: float,
    epsilon: float,
    window: float,
) -> None:
    for step in range(steps):
        x, label = rows.values[step % len(labels)], labels[step % len(labels)]
        first, second, to_first, to_second = 0, 0, np.inf, np.inf
        for number in range(len(prototypes)):
            squared = measure_pair(x, prototypes[number], rows)
            if squared < to_first:
                first, second, to_first, to_second = number, first, squared, to_first
            elif squared < to_second:
                second, to_second = number, squared

        rate = learning_rate * (1 - step / steps)
        in_window = np.sqrt(to_first) * (1 + window) > np.sqrt(to_second) * (1 - window)
        if classes[first] == label and classes[second] == label:
            rate *= epsilon
        elif not (in_window and (classes[first] == label or classes[second] == label)):
            continue
        for number in (first, second):
            m, pull = prototypes[number], rate if classes[number] == label else -rate
            for column in range(len(x)):
                moved = m[column] + pull * (x[column] - m[column])
                m[column] = min(max(moved, box[0, column]), box[1, column])
