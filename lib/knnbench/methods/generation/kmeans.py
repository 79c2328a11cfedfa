"""The k-means centres of each class, as a baseline for `swap-lvq`.

It uses scikit-learn's k-means. Without `size`, each class gets as many centres as `swap-lvq` gives
it prototypes.
"""

from numpy.random import Generator

from knnbench.methods.generation.common.centres import class_centres
from knnbench.methods.parameters import Size, Threads
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.methods.selection.common.swapping import Price, weighted_rows
from knnbench.methods.weights import ClassWeight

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
        return class_centres(data, rng, size, price)
