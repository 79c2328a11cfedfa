"""Generalized LVQ: move the k-means centres of each class by gradient descent.

A. Sato and K. Yamada, "Generalized learning vector quantization", NIPS 8 (1996).

The margin is computed from distances that are not squared, and the descent is that of `swap-lvq`.
"""

from numpy.random import Generator

from knnbench.methods.generation.common.centres import class_centres
from knnbench.methods.generation.common.descent import descend
from knnbench.methods.parameters import Size, Threads
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.methods.selection.common.swapping import Price, weighted_rows
from knnbench.methods.weights import ClassWeight

REFERENCES = ["sato1996glvq"]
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
        return descend(data, class_centres(data, rng, size, price), rng)
