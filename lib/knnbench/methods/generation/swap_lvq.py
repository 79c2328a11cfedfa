"""Swap-LVQ: select rows with `swap`, then move them by gradient descent on the smoothed errors.

The method is our own. The gradient is that of A. Sato and K. Yamada, "Generalized learning vector
quantization", NIPS 8 (1996).
"""

from numpy.random import Generator

from knnbench.methods.generation.common.descent import descent_from_rows
from knnbench.methods.parameters import Size, Threads
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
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
) -> Prototypes:
    with weighted_rows(train, class_weight, n_jobs) as data:
        move = descent_from_rows(data, rng)
        return move(swap_search(data, rng, size, price, moved=True, move=move))
