"""SSGA: a steady-state genetic algorithm, whose two children replace the two worst members.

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
    crossover: Probability = 1.0,
    mutation_to_one: Probability = 0.001,
    mutation_to_zero: Probability = 0.01,
) -> Selection:
    search = Search(train, evaluations, alpha, steady_state=True)
    members = random_subsets(rng, population, search.rows, initial_density)
    fitness = search.evaluate(members)
    stream, weights = stream_of(rng), linear_ranking(population, pressure)
    parents = np.empty(2, int)

    for _ in search.generations():
        ranking = best_first(fitness)
        roulette(stream, weights, ranking, parents)
        children = members.take(parents, axis=0)
        two_point_crossover(stream, children, float(crossover))
        mutate(rng, children, mutation_to_one, mutation_to_zero)
        members[ranking[-2]], members[ranking[-1]] = children[0], children[1]
        fitness[ranking[-2:]] = search.evaluate(children)

    return search.result(members[best_first(fitness)])
