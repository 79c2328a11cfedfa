"""Random mutation hill climbing: swap one prototype at a time, and keep the swaps that help.

D. B. Skalak, "Prototype and feature selection by sampling and random mutation hill climbing
algorithms", Proc. 11th International Conference on Machine Learning (1994).

Skalak flips a bit of a prototype's row number; here any row outside the subset may take its place.
He kept a handful of rows. The default size and budget are those of later comparisons, as in KEEL.
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Count, Probability, Size, count_of
from knnbench.methods.selection.common.interface import Selection, TrainingSet
from knnbench.methods.selection.common.search import Search
from knnbench.neighbours.subset_index.subset_accuracy import count_correct

REFERENCES = ["skalak1994prototype"]

# Most swaps fail, so several are scored at once. Those that follow a successful swap are not
# charged, and are scored again. This number changes only the speed.
LOOKAHEAD = 16


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    evaluations: Count = 10_000,
    reduction: Probability = 0.9,
    size: Size = 0,
) -> Selection:
    """Select rows by RMHC.

    Parameters
    ----------
    size
        The number of rows to keep or, as a float, their share. At 0, `reduction` decides.
    """
    search = Search(train, evaluations, alpha=1.0)
    count = count_of(size, search.rows) or max(1, search.rows - round(reduction * search.rows))
    best = rng.permutation(search.rows) < count
    inside, outside = np.flatnonzero(best), np.flatnonzero(~best)
    best_correct = search.correct(best[None])[0]
    if not len(outside):
        return search.result(best[None])

    swaps = rng.integers([len(inside), len(outside)], size=(search.left, 2))
    while search.left:
        next_swaps = swaps[-search.left :][:LOOKAHEAD]
        mutants, each = np.tile(best, (len(next_swaps), 1)), np.arange(len(next_swaps))
        mutants[each, inside[next_swaps[:, 0]]], mutants[each, outside[next_swaps[:, 1]]] = (
            False,
            True,
        )
        for mutant, correct in enumerate(count_correct(search.index, mutants).tolist()):
            search.charge(search.rows, correct, len(inside))
            if correct > best_correct:
                best, best_correct, (old, new) = mutants[mutant], correct, next_swaps[mutant]
                inside[old], outside[new] = outside[new], inside[old]
                break
    return search.result(best[None])
