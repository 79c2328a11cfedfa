"""RegSwap-LVQ: select rows with `regswap`, then move and relabel them to get fewer labels wrong.

The method is our own. It descends on the expected error of a soft nearest-prototype rule. Scoring
all swaps of a candidate in one sweep is from E. Schubert and P. J. Rousseeuw, "Fast and eager
k-medoids clustering", Information Systems 101 (2021).
"""

from numpy.random import Generator

from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.multi_label_selection.common.moving import STEPS, move_and_relabel
from knnbench.methods.multi_label_selection.common.swapping import Price, label_aims, select_rows
from knnbench.methods.parameters import Probability, Share, Size, count_of
from knnbench.methods.regression_selection.common import costs
from knnbench.methods.regression_selection.common.search import sample_rows
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet

REFERENCES = ["schubert2021fasterpam"]


def job_cost(size: ProblemSize, params: Params) -> Cost:
    memory, seconds = costs.all_pairs(12)(size, params)
    pairs = size.train * (count_of(params["size"], size.train) or size.train / 8)
    return Cost(
        memory + size.train * (120 * size.columns + 40 * size.outputs) + 5e7,
        seconds + STEPS * pairs * (3 * size.pair_seconds + 1e-8 + 1e-10 * size.outputs),
    )


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    size: Size = 0,
    price: Price = 1.0,
    smoothing: Probability = 0.3,
    threshold: Share = 0.45,
) -> Prototypes:
    """Generate prototypes by RegSwap-LVQ.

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
    seen = train.take(sample_rows(len(train.y), wanted, rng))
    aims = label_aims(seen, smoothing, threshold)
    return move_and_relabel(seen, aims, select_rows(seen, aims, rng, wanted, price))
