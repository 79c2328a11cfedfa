"""Facility location, the usual coreset: in each class, greedily keep the most representative rows.

K. Wei, R. Iyer and J. Bilmes, "Submodularity in data subset selection and active learning", Proc.
32nd International Conference on Machine Learning (2015).

Each step adds the row that most lowers the sum of the squared distances from the rows of its class
to their nearest kept row.
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Size
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.classes import rows_by_class
from knnbench.methods.selection.common.facilities import greedy_facilities
from knnbench.methods.selection.common.interface import Selection, TrainingSet
from knnbench.methods.selection.common.quotas import class_quotas

REFERENCES = ["wei2015submodularity"]
job_cost = costs.all_pairs(25)

DEFAULT_SHARE = 0.1  # as for `random` and `rmhc`; the paper has no default


def select(train: TrainingSet, rng: Generator, *, size: Size = 0) -> Selection:
    """Select rows by greedy facility location.

    Parameters
    ----------
    size
        The number of rows to keep or, as a float, their share. At 0, each class keeps 10 % of
        its rows.
    """
    quotas = class_quotas(train.y, size, DEFAULT_SHARE)
    selected = np.zeros(len(train.y), dtype=bool)
    for members in rows_by_class(train.y):
        count = quotas[train.y[members[0]]]
        selected[members[greedy_facilities(train.points.take(members), count)]] = True
    return Selection(selected)
