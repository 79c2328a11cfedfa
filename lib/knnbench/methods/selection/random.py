"""A random sample: the baseline that any method with the same reduction should beat.

It has no paper of its own.
"""

import numpy as np
from numpy.random import Generator

from knnbench.core.errors import InputError
from knnbench.methods.parameters import Probability, Size, count_of
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.interface import Selection, TrainingSet

job_cost = costs.all_pairs(0)


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    reduction: Probability = 0.9,
    size: Size = 0,
    stratified: bool = False,
) -> Selection:
    """Select rows at random.

    Parameters
    ----------
    size
        The number of rows to keep or, as a float, their share. At 0, `reduction` decides.
    stratified
        Whether to keep the proportions of the classes.
    """
    rows = len(train.y)
    count = count_of(size, rows) or max(1, rows - round(reduction * rows))
    if not stratified:
        return Selection(rng.permutation(rows) < count)
    if train.y.ndim > 1:
        raise InputError("`stratified` keeps the proportions of classes, and these rows have none")
    selected = np.zeros(rows, bool)
    for label, quota in enumerate(_quotas(np.bincount(train.y), count, rng)):
        selected[rng.permutation(np.flatnonzero(train.y == label))[:quota]] = True
    return Selection(selected)


def _quotas(sizes: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """Divide `count` among the classes in proportion to their sizes.

    The shares are rounded down. The rows that are left over go first to classes that would have
    none, and then to those with the largest remainders.
    """
    quotas, remainders = np.divmod(sizes * count, sizes.sum())
    has_none = (quotas == 0) & (sizes > 0)
    priority = np.lexsort((rng.random(len(sizes)), -remainders, ~has_none))
    quotas[priority[: count - quotas.sum()]] += 1
    return quotas
