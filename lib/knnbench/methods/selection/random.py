"""A uniform random sample: the floor that a method of the same reduction has to beat.

A baseline, with no paper of its own.
"""

from numpy.random import Generator

from knnbench.methods.parameters import Probability
from knnbench.methods.selection.common import costs
from knnbench.methods.selection.common.problem import Selection, TrainingSet
from knnbench.methods.selection.common.sampling import sample

job_cost = costs.passes(0)


def select(train: TrainingSet, rng: Generator, *, reduction: Probability = 0.9) -> Selection:
    return Selection(sample(rng, len(train.labels), reduction))
