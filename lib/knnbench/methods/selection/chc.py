"""CHC: elitist survival, incest prevention and restarts, with a crossover that favours zeros.

L. J. Eshelman, "The CHC adaptive search algorithm", Foundations of Genetic Algorithms (1991); for
prototype selection, J. R. Cano, F. Herrera and M. Lozano, IEEE Trans. Evol. Comput. 7(6) (2003).
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Count, Population, Probability, Threads
from knnbench.methods.selection.common.fast_random import (
    random_positions,
    shuffle,
    stream_of,
    uniform,
)
from knnbench.methods.selection.common.interface import Selection, TrainingSet
from knnbench.methods.selection.common.operators import random_subsets, sample_differences
from knnbench.methods.selection.common.search import Search, best_first
from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.vectors.bits import count_bits, pack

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
    n_jobs: Threads = 1,
) -> Selection:
    """Select rows by CHC.

    Parameters
    ----------
    initial_threshold
        The first threshold of incest prevention, as a share of the rows. Two parents mate only if
        half their Hamming distance exceeds the threshold.
    gain_probability
        The probability that a child gains an exchanged row. The other child always loses it.
    restart_share
        The share of the rows that a restart draws anew in each copy of the best subset.
    restart_density
        The probability that a row which a restart draws anew is selected.
    """
    search = Search(train, evaluations, alpha, n_jobs)
    members = random_subsets(rng, population, search.rows, initial_density)
    fitness, packed = search.evaluate(members), pack(members)
    threshold = int(initial_threshold * search.rows)
    stream, parents, scratch = stream_of(rng), np.empty(population, int), np.empty(search.rows, int)

    # A generation without children lowers the threshold until a restart spends evaluations, so this
    # loop always ends.
    while search.left:
        mating, threshold = find_mates(stream, packed, threshold, parents)
        if mating:
            children = members.take(parents[:mating], axis=0)
            cross(stream, children, float(exchange_probability), float(gain_probability), scratch)
            child_fitness = search.evaluate(children)
            # The fittest of parents and children survive: each child, best first, competes with the
            # worst remaining parent.
            best, worst = best_first(child_fitness), best_first(fitness)[::-1][:mating]
            if survivors := np.count_nonzero(child_fitness[best] > fitness[worst]):
                best, worst = best[:survivors], worst[:survivors]
                members[worst] = children = children.take(best, axis=0)
                fitness[worst], packed[worst] = child_fitness[best], pack(children)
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


@kernel_in_place
def find_mates(
    stream: int, packed: np.ndarray, threshold: int, parents: np.ndarray
) -> tuple[int, int]:
    """Pair the members at random, and keep the pairs that incest prevention allows.

    A generation without such a pair lowers the threshold, and the next one begins. The pairs are
    written to the front of `parents`. Return their number of members, and the threshold.
    """
    while threshold >= 0:
        for member in range(len(parents)):
            parents[member] = member
        shuffle(stream, parents)
        mating = 0
        for pair in range(len(parents) // 2):
            first, second, hamming = parents[2 * pair], parents[2 * pair + 1], 0
            for word in range(packed.shape[1]):
                hamming += count_bits(packed[first, word] ^ packed[second, word])
            if hamming > 2 * threshold:
                parents[mating], parents[mating + 1], mating = first, second, mating + 2
        if mating:
            return mating, threshold
        threshold -= 1
    return 0, threshold


@kernel_in_place
def cross(
    stream: int, subsets: np.ndarray, exchange: float, gain: float, scratch: np.ndarray
) -> None:
    """Cross each two consecutive subsets in place.

    At each exchanged position, the child that has the row loses it, and the other child gains it
    with the probability `gain`.
    """
    for first in range(0, len(subsets), 2):
        pair = subsets[first : first + 2]
        for place in range(sample_differences(stream, pair, exchange, scratch)):
            row, gained = scratch[place], uniform(stream) < gain
            pair[0, row], pair[1, row] = pair[1, row] & gained, pair[0, row] & gained
