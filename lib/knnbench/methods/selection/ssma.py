"""SSMA, the steady-state memetic algorithm, as the paper's Fig. 2 gives it.

S. García, J. R. Cano and F. Herrera, "Un algoritmo memético para selección de prototipos: Una
propuesta eficiente para problemas de tamaño medio", section III.
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Count, Population, Probability
from knnbench.methods.selection.common.meme import meme
from knnbench.methods.selection.common.operators import (
    binary_tournament,
    exchange,
    mutate,
    random_positions,
    random_subsets,
)
from knnbench.methods.selection.common.problem import Selection, TrainingSet
from knnbench.methods.selection.common.search import UNSCORED, Search, sizes_of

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
) -> Selection:
    search = Search(train, evaluations, alpha)
    members = random_subsets(rng, population, search.rows, initial_density)
    correct, sizes = search.correct(members), sizes_of(members)

    def rank() -> np.ndarray:
        # At alpha = 1 the fitness is accuracy alone. Of equals, the smaller subset is better.
        return np.lexsort((sizes, -search.fitness(correct, sizes)))

    for _ in search.generations():
        ranking = rank()
        children = members[[binary_tournament(rng, ranking), binary_tournament(rng, ranking)]]
        if rng.random() < crossover:
            swapped = random_positions(rng, search.rows, round(exchanged_share * search.rows))
            exchange(children, swapped)
        mutate(rng, children, mutation, mutation)
        scores = search.correct(children)
        for child, score, worst in zip(children, scores, ranking[::-1], strict=False):
            if score != UNSCORED:
                gain = meme(search, rng, child, threshold, late_threshold, late_from)
                members[worst], correct[worst] = child, score + gain
                sizes[worst] = np.count_nonzero(child)

    return search.result(members[rank()])
