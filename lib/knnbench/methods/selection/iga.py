"""IGA: a generational algorithm whose crossover runs an orthogonal experiment on its parents.

S. Ho, C. Liu and S. Liu, "Design of an optimal nearest neighbor classifier using an intelligent
genetic algorithm", Pattern Recognition Letters 23(13) (2002).
"""

import numpy as np
from numpy.random import Generator

from knnbench.methods.parameters import Count, Population, Probability
from knnbench.methods.selection.common.interface import Selection, TrainingSet
from knnbench.methods.selection.common.operators import mutate, random_pairs, random_subsets
from knnbench.methods.selection.common.search import Search, best_first
from knnbench.neighbours.compiled import kernel_in_place
from knnbench.neighbours.vectors.bits import count_bits

REFERENCES = ["ho2002iga"]

_BLOCK = 64  # rows of the orthogonal array that are in memory at a time


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    evaluations: Count = 10_000,
    population: Population = 10,
    alpha: Probability = 0.5,
    initial_density: Probability = 0.5,
    mutation_to_one: Probability = 0.001,
    mutation_to_zero: Probability = 0.01,
) -> Selection:
    search = Search(train, evaluations, alpha, stays_dense=True)
    members = random_subsets(rng, population, search.rows, initial_density)
    fitness = search.evaluate(members)

    for _ in search.generations():
        for one, other in random_pairs(rng, population).tolist():
            # An experiment needs at least two evaluations, and the children need two more.
            if search.left >= 4 and members[one].tobytes() != members[other].tobytes():
                children = intelligent_crossover(search, members[one], members[other])
                family = np.concatenate([members.take((one, other), axis=0), children])
                scores = np.array(
                    [fitness[one], fitness[other], *search.evaluate(children).tolist()]
                )
                for place, survivor in zip((one, other), best_first(scores).tolist(), strict=False):
                    members[place], fitness[place] = family[survivor], scores[survivor]

        mutants = members.copy()
        mutate(rng, mutants, mutation_to_one, mutation_to_zero)
        changed = (mutants != members).any(axis=1)
        changed[fitness.argmax()] = False
        members[changed], fitness[changed] = mutants[changed], search.evaluate(mutants[changed])

    return search.result(members[best_first(fitness)])


def intelligent_crossover(search: Search, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Breed two children by an orthogonal experiment on the positions where the parents differ.

    Level 0 of a position is the first parent's bit, and level 1 is the second parent's. The first
    child takes the better level everywhere. The second differs from it where the effect is least.
    """
    (differing,) = (first != second).nonzero()
    full_array = 1 << len(differing).bit_length()
    trials = min(full_array, search.left - 2)
    # Column 0 is level 0 in every trial, which suits the positions where the parents agree.
    columns = np.zeros(search.rows, np.uint32)
    columns[differing] = np.arange(1, len(differing) + 1)

    outcomes = np.zeros((3, full_array), np.int64)  # for each trial: whether run, correct, size
    outcomes[0, :trials] = 1
    for start in range(0, trials, _BLOCK):
        stop = min(start + _BLOCK, trials)
        subsets = np.empty((stop - start, search.rows), np.bool_)
        _fill_trials(first, columns, start, subsets)
        outcomes[1, start:stop], outcomes[2, start:stop], _ = search.score(subsets)

    effect = np.zeros(len(differing) + 1)
    _main_effects(outcomes, search.alpha, effect)
    children = np.empty((2, search.rows), np.bool_)
    children[:] = first ^ (effect > 0).take(columns)
    children[1, differing[np.abs(effect[1:]).argmin()]] ^= True
    return children


@kernel_in_place
def _fill_trials(first: np.ndarray, columns: np.ndarray, start: int, subsets: np.ndarray) -> None:
    """Write the subsets of the orthogonal array's rows, beginning with the row `start`."""
    for trial in range(len(subsets)):
        for row in range(len(first)):
            subsets[trial, row] = first[row] != count_bits((start + trial) & columns[row]) & 1


@kernel_in_place
def _main_effects(outcomes: np.ndarray, alpha: float, effect: np.ndarray) -> None:
    """Compute each column's mean fitness at level 1 minus that at level 0, times rows / 100.

    The effect is 0 if the budget cut the array short before it tried level 1. Column 0 is skipped,
    and `outcomes` is overwritten.
    """
    # For every column, the Walsh-Hadamard transform gives its sum at level 0 minus that at level 1.
    # For column 0, that is the total.
    half = 1
    while half < outcomes.shape[1]:
        for trial in range(outcomes.shape[1]):
            for kind in range(0 if trial & half else 3):
                low, high = outcomes[kind, trial], outcomes[kind, trial + half]
                outcomes[kind, trial], outcomes[kind, trial + half] = low + high, low - high
        half *= 2
    for column in range(1, len(effect)):
        # The sums stay whole numbers until the last step, so that equal means are exactly equal.
        trials, contrast = outcomes[0, 0], outcomes[0, column]
        correct = (outcomes[1, 0] * contrast - outcomes[1, column] * trials) // 2
        size = (outcomes[2, 0] * contrast - outcomes[2, column] * trials) // 2
        pairs = (trials + contrast) * (trials - contrast) // 4  # one trial at each level
        effect[column] = (alpha * correct - (1 - alpha) * size) / (pairs or 1)
