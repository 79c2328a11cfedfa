"""Swap-LVQ: select rows with `swap`, then move them by gradient descent on the smoothed errors.

The method is our own. The gradient is that of A. Sato and K. Yamada, "Generalized learning vector
quantization", NIPS 8 (1996).
"""

from numpy.random import Generator

from knnbench.methods.generation.common.descent import descend
from knnbench.methods.parameters import Size, Threads
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.methods.selection.common.swapping import Price, swap_search, weighted_rows
from knnbench.methods.weights import ClassWeight

REFERENCES = ["sato1996glvq", "schubert2021fasterpam"]
job_cost = costs.swapping


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    size: Size = 0,
    price: Price = 0,
    class_weight: ClassWeight = "uniform",
    n_jobs: Threads = 1,
) -> Prototypes:
    with weighted_rows(train, class_weight, n_jobs) as data:
        rows = swap_search(data, rng, size, price, moved=True)
        return descend(data, Prototypes(train.X[rows], train.y[rows]), rng)
