"""Giving a scikit-learn estimator its fold's random stream."""

from typing import Any

from numpy.random import Generator


def seeded(estimator: Any, rng: Generator) -> Any:
    """The estimator, with a seed from `rng` wherever it or a part of it has none."""
    unset = [
        name
        for name, value in sorted(estimator.get_params().items())
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return estimator.set_params(**{name: int(rng.integers(2**31)) for name in unset})
