"""The local search of SSMA (Fig. 3 of the paper): drop prototypes while accuracy holds."""

import numpy as np
from numpy.random import Generator

from knnbench.methods.selection.common.search import Search
from knnbench.neighbours.compiled import kernel
from knnbench.neighbours.index import Index
from knnbench.neighbours.removal import price_removals, remove


def meme(
    search: Search,
    rng: Generator,
    subset: np.ndarray,
    threshold: int,
    late_threshold: int | None = None,
    late_from: float = 1.0,
) -> int:
    """Shrink `subset` in place, charge the budget, and return the change in correct(S).

    `late_threshold` takes over as soon as the share `late_from` of the budget is spent.
    """
    thresholds = (threshold, threshold if late_threshold is None else late_threshold)
    gain, correct, spent = _meme(
        search.index,
        rng,
        subset,
        thresholds,
        late_from * search.budget,
        search.spent,
        search.budget,
    )
    search.charge(spent - search.spent, correct, int(np.count_nonzero(subset)))
    return gain


@kernel
def _meme(
    index: Index,
    rng: Generator,
    subset: np.ndarray,
    thresholds: tuple[int, int],
    late_from: float,
    spent: int,
    budget: int,
) -> tuple[int, int, int]:
    removals = price_removals(index, subset)
    prototypes = np.flatnonzero(subset)  # the untried ones stand first
    size = untried = len(prototypes)
    total_gain = 0
    while untried > 0 and size > 1 and spent < budget:
        drawn = int(rng.random() * untried)
        prototype = prototypes[drawn]
        threshold = thresholds[0] if spent < late_from else thresholds[1]
        if spent + removals.served[prototype] > budget:
            break
        spent += removals.served[prototype]
        if removals.gain[prototype] >= threshold:
            total_gain += removals.gain[prototype]
            remove(index, removals, prototype)
            size = untried = size - 1
        else:
            untried -= 1
        prototypes[drawn], prototypes[untried] = prototypes[untried], prototype
    wrong = 0
    for row in range(len(subset)):
        wrong += removals.first[row] & 1
    return total_gain, len(subset) - wrong, spent
