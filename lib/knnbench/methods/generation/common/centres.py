"""The k-means centres of each class."""

import numpy as np
from numpy.random import Generator
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from knnbench.methods.generation.common.descent import descent_from_rows
from knnbench.methods.selection.common.interface import Prototypes
from knnbench.methods.selection.common.quotas import apportion
from knnbench.methods.selection.common.swapping import WeightedRows, swap_search


def class_centres(data: WeightedRows, rng: Generator, size: float, price: float) -> Prototypes:
    """Return the k-means centres of each class.

    A `size` is divided among the classes by their weights. Without one, each class gets as many
    centres as `swap-lvq` gives it prototypes.
    """
    if size:
        counts = apportion(size, data.y, np.bincount(data.y, data.weights))
    else:
        kept = swap_search(data, rng, size, price, moved=True, move=descent_from_rows(data, rng))
        counts = np.bincount(data.y[kept])
    centres = []
    with threadpool_limits(1):  # the sums of k-means depend on the number of threads
        for label in np.flatnonzero(counts):
            rows, count = data.X[data.y == label], counts[label]
            if len(distinct := np.unique(rows, axis=0)) <= count:
                centres.append(distinct[np.arange(count) % len(distinct)])
            else:
                seed = int(rng.integers(2**31))
                weights = data.weights[data.y == label]
                kmeans = KMeans(count, n_init=1, random_state=seed)
                centres.append(
                    kmeans.fit(rows, sample_weight=weights / weights.max()).cluster_centers_
                )
    return Prototypes(np.vstack(centres), np.repeat(np.arange(len(counts)), counts))
