"""SSMA's local search, which its paper calls the meme (Fig. 3).

It removes prototypes for as long as the accuracy holds.
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.selection.common.fast_random import stream_of, uniform
from knnbench.methods.selection.common.search import Search
from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.subset_index.candidates import Candidates
from knnbench.neighbours.subset_index.next_nearest import SearchState
from knnbench.neighbours.subset_index.removal import RemovalGains, ShrinkingSubset, remove


def evaluate_for_meme(
    search: Search, subsets: np.ndarray, workspaces: list[ShrinkingSubset]
) -> list[ShrinkingSubset]:
    """Score as many subsets as the budget allows, and return them ready for the local search."""
    reached = workspaces[: min(len(subsets), search.left)]
    if search.workers.threads > 1:
        search.workers.share_out(lambda one, _: reached[one].start(subsets[one]), len(reached), 1)
    else:  # on small data, sharing out takes as long as the work
        for one, subset in enumerate(reached):
            subset.start(subsets[one])
    for subset in reached:
        search.charge(search.rows, subset.correct, subset.size)
    return reached


def meme(
    search: Search,
    rng: Generator,
    subset: ShrinkingSubset,
    threshold: int,
    late_threshold: int | None = None,
    late_from: float = 1.0,
) -> float:
    """Remove prototypes from `subset`, and return its fitness.

    A prototype is removed if that changes the count by at least `threshold`. `late_threshold`
    applies instead once the share `late_from` of the budget is spent. Each attempt is charged for
    the rows that lose their nearest prototype.
    """
    late = threshold if late_threshold is None else late_threshold
    spent, is_interrupted = search.spent, True
    while is_interrupted:
        subset.correct, subset.size, spent, is_interrupted = _try_removals(
            subset.gains, subset.by_ranks, subset.by_distance, subset.compact_at, stream_of(rng),
            subset.correct, subset.size,
            threshold, late, late_from * search.budget, spent, search.budget,
        )  # fmt: skip
        if is_interrupted:
            subset.compact()
    return search.charge(spent - search.spent, subset.correct, subset.size)


@kernel_in_place
def _try_removals(
    gains: RemovalGains,
    by_ranks: Candidates | None,
    by_distance: SearchState | None,
    compact_at: int,
    stream: int,
    correct: int,
    size: int,
    threshold: int,
    late_threshold: int,
    late_from: float,
    spent: int,
    budget: int,
) -> tuple[int, int, int, bool]:
    prototypes, untried = gains.prototypes, size  # the untried prototypes are at the front
    while untried > 0 and size > 1 and spent < budget:
        if size == compact_at:
            return correct, size, spent, True
        drawn = int(uniform(stream) * untried)
        prototype = prototypes[drawn]
        gain, cost = gains.gain[prototype], gains.served[prototype]
        if spent + cost > budget:
            break
        if gain >= (threshold if spent < late_from else late_threshold):
            size = untried = size - 1
            remove(gains, by_ranks, by_distance, size, drawn)
            correct += gain
        else:
            untried -= 1
            prototypes[drawn], prototypes[untried] = prototypes[untried], prototype
        spent += cost
    return correct, size, spent, False
