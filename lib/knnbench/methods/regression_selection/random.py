"""A random sample: the baseline that any method with the same reduction should beat.

It has no paper of its own.
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Probability, Size, count_of
from knnbench.methods.regression.common.interface import TrainingSet
from knnbench.methods.regression_selection.common import costs

job_cost = costs.all_pairs(0)


def select_for_regression(
    train: TrainingSet, rng: Generator, *, reduction: Probability = 0.9, size: Size = 0
) -> np.ndarray:
    """Select rows at random.

    Parameters
    ----------
    size
        The number of rows to keep or, as a float, their share. At 0, `reduction` decides.
    """
    rows = len(train.y)
    return rng.permutation(rows) < (count_of(size, rows) or max(1, rows - round(reduction * rows)))
