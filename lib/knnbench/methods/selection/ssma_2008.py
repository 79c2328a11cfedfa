"""SSMA as its authors later revised it, and as KEEL ships it: with an adaptive meme threshold.

S. García, J. R. Cano and F. Herrera, "A memetic algorithm for evolutionary prototype selection: A
scaling up approach", Pattern Recognition 41 (2008).
"""

from dataclasses import dataclass

from numpy.random import Generator

from knnbench.methods.parameters import Count, Population, Probability
from knnbench.methods.selection.common.interface import Selection, TrainingSet
from knnbench.methods.selection.common.local_search import meme
from knnbench.methods.selection.common.operators import (
    mutate,
    random_subsets,
    tournament_winners,
    uniform_crossover,
)
from knnbench.methods.selection.common.search import UNSCORED, Search, best_first
from knnbench.neighbours.subset_index.removal import ShrinkingSubset

REFERENCES = ["garcia2008memetic"]


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    evaluations: Count = 10_000,
    population: Population = 30,
    alpha: Probability = 0.5,
    initial_density: Probability = 0.5,
    exchange_probability: Probability = 0.5,
    mutation: Probability = 0.001,
    meme_probability: Probability = 0.0625,
    threshold: int = 0,
    patience: Count = 10,
) -> Selection:
    """Select rows by the SSMA of 2008.

    Parameters
    ----------
    meme_probability
        The probability of a local search on a child that is no fitter than the worst member. A
        fitter child always gets one.
    threshold
        The first value of the adaptive threshold. The local search removes a prototype if that
        changes the number of correctly classified rows by at least the threshold.
    patience
        The number of generations without better accuracy, or without better reduction, after which
        the threshold changes.
    """
    search = Search(train, evaluations, alpha, for_meme=True)
    members = random_subsets(rng, population, search.rows, initial_density)
    correct, sizes, fitness = search.score(members)
    ranking, shrinking = best_first(fitness).tolist(), ShrinkingSubset(search.index)
    adaptive = AdaptiveThreshold(threshold, patience, correct[ranking[0]], sizes[ranking[0]])

    for _ in search.generations():
        children = tournament_winners(rng, members, ranking)
        uniform_crossover(rng, children, exchange_probability)
        mutate(rng, children, mutation, mutation)
        scores, child_sizes, child_fitness = search.score(children)
        lowest = fitness[ranking[-1]]
        # The first child competes with the worst member, and the second with the next worst.
        for child, worst in enumerate((ranking[-1], ranking[-2])):
            merit = child_fitness[child]
            if merit > lowest or (scores[child] != UNSCORED and rng.random() < meme_probability):
                shrinking.start(children[child])
                merit = meme(search, rng, shrinking, adaptive.value)
                children[child] = shrinking.selected
                scores[child], child_sizes[child] = shrinking.correct, shrinking.size
            if merit > fitness[worst]:
                members[worst], fitness[worst] = children[child], merit
                correct[worst], sizes[worst] = scores[child], child_sizes[child]
                ranking = best_first(fitness).tolist()
        adaptive.update(rng, correct[ranking[0]], sizes[ranking[0]])

    return search.result(members[ranking])


@dataclass
class AdaptiveThreshold:
    """A threshold that rises when the best accuracy stalls, and falls when the reduction does."""

    value: int
    patience: int
    correct: int
    size: int
    accuracy_stalled: int = 0
    reduction_stalled: int = 0

    def update(self, rng: Generator, correct: int, size: int) -> None:
        self.accuracy_stalled = 0 if correct > self.correct else self.accuracy_stalled + 1
        self.reduction_stalled = 0 if size < self.size else self.reduction_stalled + 1
        self.correct, self.size = correct, size
        rise = self.accuracy_stalled >= self.patience
        fall = self.reduction_stalled >= self.patience
        if rise and (not fall or rng.random() < 0.5):
            self.value, self.accuracy_stalled = self.value + 1, 0
        elif fall:
            self.value, self.reduction_stalled = self.value - 1, 0
