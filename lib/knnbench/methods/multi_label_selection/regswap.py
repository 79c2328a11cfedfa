"""RegSwap for label sets: select rows by local search on the wrong labels of 1-NN, at a price each.

The method is our own, and uses the search of `regswap` for regression. The kept rows keep their own
labels. Scoring all swaps of a candidate in one sweep is from E. Schubert and P. J. Rousseeuw, "Fast
and eager k-medoids clustering", Information Systems 101 (2021).
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.multi_label_selection.common.swapping import Price, label_aims, select_rows
from knnbench.methods.parameters import Probability, Share, Size, count_of
from knnbench.methods.regression_selection.common import costs
from knnbench.methods.regression_selection.common.search import sample_rows
from knnbench.methods.selection.common.interface import TrainingSet

REFERENCES = ["schubert2021fasterpam"]
job_cost = costs.all_pairs(12)


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    size: Size = 0,
    price: Price = 1.0,
    smoothing: Probability = 0.5,
    threshold: Share = 0.45,
) -> np.ndarray:
    """Select rows by RegSwap.

    Parameters
    ----------
    price
        The error that a prototype must save in order to be kept, as a multiple of the mean error of
        a row. It is ignored if `size` is set.
    smoothing
        The share of the way by which each row's labels are moved toward their shares among its
        neighbours, so that the search fits less noise.
    threshold
        The probability above which a label is worth predicting. A missed label costs 1 - threshold
        and a false one costs threshold, so 0.5 aims at the Hamming loss alone, and lower values
        favour F1.
    """
    wanted = count_of(size, len(train.y))
    sample = sample_rows(len(train.y), wanted, rng)
    seen = train.take(sample)
    return sample[select_rows(seen, label_aims(seen, smoothing, threshold), rng, wanted, price)]
