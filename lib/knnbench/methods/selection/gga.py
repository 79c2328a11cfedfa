"""GGA: a generational genetic algorithm that keeps its best member.

J. R. Cano, F. Herrera and M. Lozano, "Using evolutionary algorithms as instance selection for data
reduction in KDD", IEEE Trans. Evol. Comput. 7(6) (2003).
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Count, Population, Pressure, Probability
from knnbench.methods.selection.common.fast_random import stream_of
from knnbench.methods.selection.common.interface import Selection, TrainingSet
from knnbench.methods.selection.common.operators import (
    linear_ranking,
    mutate,
    random_subsets,
    roulette,
    two_point_crossover,
)
from knnbench.methods.selection.common.search import Search, best_first

REFERENCES = ["cano2003evolutionary"]


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    evaluations: Count = 10_000,
    population: Population = 50,
    alpha: Probability = 0.5,
    initial_density: Probability = 0.5,
    pressure: Pressure = 1.5,
    crossover: Probability = 0.6,
    mutation_to_one: Probability = 0.001,
    mutation_to_zero: Probability = 0.01,
) -> Selection:
    search = Search(train, evaluations, alpha, stays_dense=True)
    members = random_subsets(rng, population, search.rows, initial_density)
    fitness = search.evaluate(members)
    stream, weights = stream_of(rng), linear_ranking(population, pressure)
    drawn = np.empty(population, int)

    for _ in search.generations():
        ranking = best_first(fitness)
        drawn[0] = ranking[0]  # member 0 is the best, and stays as it is
        roulette(stream, weights, ranking, drawn[1:])
        parents, fitness = members.take(drawn, axis=0), fitness[drawn]
        members = parents.copy()
        two_point_crossover(stream, members[1:], float(crossover))
        mutate(rng, members[1:], mutation_to_one, mutation_to_zero)
        (changed,) = (members != parents).any(axis=1).nonzero()
        fitness[changed] = search.evaluate(members.take(changed, axis=0))

    return search.result(members[best_first(fitness)])
