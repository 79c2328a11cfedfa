"""Seeding a scikit-learn estimator from a fold's random generator."""

from typing import Any

from numpy.random import Generator


def seeded(estimator: Any, rng: Generator) -> Any:
    """Draw a seed for each `random_state` that is None, also in nested estimators."""
    if not hasattr(estimator, "get_params"):  # a plain class, with only `fit` and `predict`
        if getattr(estimator, "random_state", 0) is None:
            estimator.random_state = int(rng.integers(2**31))
        return estimator
    unset = [
        name
        for name, value in sorted(estimator.get_params().items())
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return estimator.set_params(**{name: int(rng.integers(2**31)) for name in unset})
