"""Swap: select rows by local search on a smoothed count of errors plus a price for each row.

The method is our own. The margin is that of A. Sato and K. Yamada, "Generalized learning vector
quantization", NIPS 8 (1996). Scoring all swaps of a candidate in one sweep is from E. Schubert and
P. J. Rousseeuw, "Fast and eager k-medoids clustering", Information Systems 101 (2021).
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Size, Threads
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.interface import Selection, TrainingSet
from knnbench.methods.selection.common.swapping import Price, swap_search, weighted_rows
from knnbench.methods.weights import ClassWeight

REFERENCES = ["sato1996glvq", "schubert2021fasterpam"]
TAKES_SAMPLE_WEIGHT = True
job_cost = costs.swapping


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    size: Size = 0,
    price: Price = 0,
    class_weight: ClassWeight = "uniform",
    n_jobs: Threads = 1,
) -> Selection:
    with weighted_rows(train, class_weight, n_jobs) as data:
        rows = swap_search(data, rng, size, price, moved=False)
    return Selection(np.isin(np.arange(len(train.y)), rows))
