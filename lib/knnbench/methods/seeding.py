"""Seeding a scikit-learn estimator from a fold's random generator."""

import inspect
from functools import partial
from typing import Any

from numpy.random import Generator


def seeded(estimator: Any, rng: Generator) -> Any:
    """Draw a seed for each `random_state` that is None, also in nested estimators and functions."""
    if not hasattr(estimator, "get_params"):  # a plain class, with only `fit` and `predict`
        if getattr(estimator, "random_state", 0) is None:
            estimator.random_state = int(rng.integers(2**31))
        return estimator
    seeds: dict[str, Any] = {}
    for name, value in sorted(estimator.get_params().items()):
        if name.rpartition("__")[2] == "random_state" and value is None:
            seeds[name] = int(rng.integers(2**31))
        elif _is_unseeded_function(value):
            seeds[name] = partial(value, random_state=int(rng.integers(2**31)))
    return estimator.set_params(**seeds)


def _is_unseeded_function(value: Any) -> bool:
    """Recognise a function such as `mutual_info_classif`, which would draw from global state."""
    parameters = inspect.signature(value).parameters if inspect.isfunction(value) else {}
    return "random_state" in parameters and parameters["random_state"].default is None
