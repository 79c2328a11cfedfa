"""Particle swarm: each particle is a set of prototypes, drawn to its own and the swarm's best.

L. Nanni and A. Lumini, "Particle swarm optimization for prototype reduction", Neurocomputing
(2009).

As in KEEL, this is a single run, since a vote of several would be an ensemble and not a reduced
set. The defaults are the settings that KEEL states.
"""

from typing import Annotated

import numpy as np
from numpy.random import Generator

from knnbench.methods import costs
from knnbench.methods.generation.common import positioning
from knnbench.methods.generation.common.error_counter import errors_of_each, put_hardest_first
from knnbench.methods.parameters import Count, Population, Probability, Size
from knnbench.methods.selection.common.interface import Prototypes, TrainingSet
from knnbench.neighbours.compiled import kernel_in_place

REFERENCES = ["nanni2009pso"]

Weight = Annotated[float, {"minimum": 0, "maximum": 100}]
_REORDER_EVERY = 50  # iterations between reorderings of the rows, which changes only the speed


def job_cost(size: costs.ProblemSize, params: costs.Params) -> costs.Cost:
    count, swarm = positioning.expected_count(size, params["size"]), params["population"]
    return positioning.search_cost(size, count, swarm * params["iterations"], 5 * swarm)


def select(
    train: TrainingSet,
    rng: Generator,
    *,
    size: Size = 0,
    population: Population = 50,
    iterations: Count = 1000,
    own_pull: Weight = 1.0,
    swarm_pull: Weight = 3.0,
    max_speed: Probability = 0.25,
    first_inertia: Weight = 1.5,
    last_inertia: Weight = 0.5,
) -> Prototypes:
    """Generate prototypes by particle swarm optimisation.

    Parameters
    ----------
    size
        The number of prototypes or, as a float, their share of the training rows. At 0, each
        class gets 2 % of its rows.
    population
        The number of particles.
    iterations
        The number of times that every particle moves.
    own_pull
        The weight of the pull toward a particle's own best position.
    swarm_pull
        The weight of the pull toward the swarm's best position.
    max_speed
        The longest move along a column in one iteration, as a share of the column's range.
    first_inertia
        The weight of a particle's previous velocity in the first iteration.
    last_inertia
        That weight in the last iteration. It changes linearly in between.
    """
    classes = positioning.prototype_classes(train, size)
    counter = positioning.error_counter_for(train, classes)
    low, high = np.tile(positioning.column_ranges(train), len(classes))
    limits = np.array([low, high, max_speed * (high - low)])
    positions = np.array([positioning.random_rows(train, rng, classes) for _ in range(population)])
    velocities = rng.uniform(-1, 1, (population, len(low))) * limits[2]
    bests, errors = (
        positions.copy(),
        errors_of_each(counter, positions, np.full(population, len(train.y))),
    )
    leader = int(errors.argmin())

    for iteration, inertia in enumerate(np.linspace(first_inertia, last_inertia, iterations)):
        if errors[leader] == 0:
            break
        draws = rng.bit_generator.random_raw(velocities.shape)
        x, own = positions.reshape(velocities.shape), bests.reshape(velocities.shape)
        move_particles(x, velocities, own, leader, draws, limits, inertia, own_pull, swarm_pull)
        if iteration % _REORDER_EVERY == 0:
            put_hardest_first(counter, positions[:8])
        found = errors_of_each(counter, positions, errors)
        if (better := found < errors).any():
            leader = int(found.argmin()) if found.min() < errors[leader] else leader
            bests[better], errors = positions[better], found
    return positioning.final_positions(train, bests[leader], classes)


@kernel_in_place
def move_particles(
    positions: np.ndarray,
    velocities: np.ndarray,
    bests: np.ndarray,
    leader: int,
    draws: np.ndarray,
    limits: np.ndarray,
    inertia: float,
    own_pull: float,
    swarm_pull: float,
) -> None:
    """Update the velocities and positions, which have the shape (particles, coordinates).

    Each 64-bit number in `draws` provides two uniform random numbers.
    """
    low, high, fastest, swarms_best = limits[0], limits[1], limits[2], bests[leader]
    for particle in range(len(positions)):
        x, v, own_best = positions[particle], velocities[particle], bests[particle]
        for j in range(len(x)):
            first = np.uint32(draws[particle, j]) * 2.0**-32
            second = np.uint32(draws[particle, j] >> np.uint64(32)) * 2.0**-32
            pull = own_pull * first * (own_best[j] - x[j])
            pull += swarm_pull * second * (swarms_best[j] - x[j])
            v[j] = min(max(inertia * v[j] + pull, -fastest[j]), fastest[j])
            x[j] = min(max(x[j] + v[j], low[j]), high[j])
