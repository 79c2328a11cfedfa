"""SSMA, the steady-state memetic algorithm, as the paper's Fig. 2 gives it.

S. García, J. R. Cano and F. Herrera, "Un algoritmo memético para selección de prototipos: Una
propuesta eficiente para problemas de tamaño medio", section III.
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Count, Population, Probability, Threads
from knnbench.methods.selection.common.fast_random import random_positions
from knnbench.methods.selection.common.interface import Selection, TrainingSet
from knnbench.methods.selection.common.local_search import evaluate_for_meme, meme
from knnbench.methods.selection.common.operators import (
    exchange,
    mutate,
    random_subsets,
    tournament_winners,
)
from knnbench.methods.selection.common.search import Search
from knnbench.neighbours.subset_index.removal import ShrinkingSubset

REFERENCES = ["garcia-ssma"]


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    evaluations: Count = 10_000,
    population: Population = 10,
    alpha: Probability = 1.0,
    initial_density: Probability = 0.5,
    crossover: Probability = 1.0,
    exchanged_share: Probability = 0.2,
    mutation: Probability = 0.01,
    threshold: int = 0,
    late_threshold: int = -1,
    late_from: Probability = 0.5,
    n_jobs: Threads = 1,
) -> Selection:
    """Select rows by SSMA.

    Parameters
    ----------
    exchanged_share
        The share of the rows that crossover exchanges between two parents.
    threshold
        The local search removes a prototype if that changes the number of correctly classified rows
        by at least this much. A negative value accepts a loss.
    late_threshold
        The threshold that replaces `threshold` late in the search.
    late_from
        The share of the budget after which `late_threshold` applies.
    """
    search = Search(train, evaluations, alpha, n_jobs, for_meme=True)
    members = random_subsets(rng, population, search.rows, initial_density)
    _, sizes, fitness = search.score(members)
    workspaces = [ShrinkingSubset(search.index), ShrinkingSubset(search.index)]

    def rank() -> list[int]:
        # At alpha = 1 the fitness is the accuracy alone, so ties go to the smaller subset.
        return np.lexsort((sizes, -fitness)).tolist()

    for _ in search.generations():
        ranking = rank()
        children = tournament_winners(rng, members, ranking)
        if rng.random() < crossover:
            swapped = random_positions(rng, search.rows, round(exchanged_share * search.rows))
            exchange(children, swapped)
        mutate(rng, children, mutation, mutation)
        evaluated = evaluate_for_meme(search, children, workspaces)
        for child, worst in zip(evaluated, (ranking[-1], ranking[-2]), strict=False):
            fitness[worst] = meme(search, rng, child, threshold, late_threshold, late_from)
            members[worst], sizes[worst] = child.selected, child.size

    return search.result(members[rank()])
