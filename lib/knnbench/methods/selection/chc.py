"""CHC: elitist survival, incest prevention and restarts, with a crossover that favours zeros.

L. J. Eshelman, "The CHC adaptive search algorithm", Foundations of Genetic Algorithms (1991); for
prototype selection, J. R. Cano, F. Herrera and M. Lozano, IEEE Trans. Evol. Comput. 7(6) (2003).
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Count, Population, Probability
from knnbench.methods.selection.common.operators import (
    random_pairs,
    random_positions,
    random_subsets,
)
from knnbench.methods.selection.common.problem import Selection, TrainingSet
from knnbench.methods.selection.common.search import Search, best_first

REFERENCES = ["eshelman1991chc", "cano2003evolutionary"]


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    evaluations: Count = 10_000,
    population: Population = 50,
    alpha: Probability = 0.5,
    initial_density: Probability = 0.5,
    initial_threshold: Probability = 0.25,
    exchange_probability: Probability = 0.5,
    gain_probability: Probability = 0.25,
    restart_share: Probability = 0.35,
    restart_density: Probability = 0.05,
) -> Selection:
    search = Search(train, evaluations, alpha)
    members = random_subsets(rng, population, search.rows, initial_density)
    fitness, packed = search.evaluate(members), pack(members)
    threshold = int(initial_threshold * search.rows)

    # Idle generations are how the threshold falls, and they end in a restart, which evaluates.
    while search.left:
        pairs = random_pairs(rng, population)
        hamming = np.bitwise_count(packed[pairs[:, 0]] ^ packed[pairs[:, 1]]).sum(axis=1)
        children = members[pairs[hamming / 2 > threshold].ravel()]
        child_survives = False
        if len(children):
            for pair in children.reshape(-1, 2, search.rows):
                cross(rng, pair, exchange_probability, gain_probability)
            child_fitness = search.evaluate(children)
            # The best of parents and children: each child, best first, faces the worst parent left.
            for child, worst in zip(
                best_first(child_fitness), best_first(fitness)[::-1], strict=False
            ):
                if child_fitness[child] <= fitness[worst]:
                    break
                members[worst], fitness[worst] = children[child], child_fitness[child]
                child_survives = True

        if child_survives:
            packed = pack(members)
        else:
            threshold -= 1
        if threshold < 0:
            members[:], fitness[0] = members[fitness.argmax()], fitness.max()
            for member in members[1:]:
                redrawn = random_positions(rng, search.rows, round(restart_share * search.rows))
                member[redrawn] = rng.random(len(redrawn)) < restart_density
            fitness[1:], packed = search.evaluate(members[1:]), pack(members)
            threshold = int(restart_share * (1 - restart_share) * search.rows)

    return search.result(members[best_first(fitness)])


def cross(rng: Generator, pair: np.ndarray, exchange: float, gain: float) -> None:
    """At an exchanged position the child with the 1 loses it, and the other may gain it."""
    first, second = pair
    differing = np.flatnonzero(first != second)
    exchanged = differing[rng.random(len(differing)) < exchange]
    gained = rng.random(len(exchanged)) < gain
    first[exchanged], second[exchanged] = second[exchanged] & gained, first[exchanged] & gained


def pack(members: np.ndarray) -> np.ndarray:
    """The members as 64-bit words, since most generations only take Hamming distances."""
    packed = np.zeros((len(members), -(-members.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-members.shape[1] // 8)] = np.packbits(members, axis=1)
    return packed.view(np.uint64)
