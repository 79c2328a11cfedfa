"""Label noise: some of a fold's training rows get a wrong class. Test rows keep theirs."""

from dataclasses import replace
from typing import Any

import numpy as np

from knnbench.core.errors import InputError
from knnbench.data.splits import Stream
from knnbench.data.targets.classes import minority_class
from knnbench.run.fit import Fitter
from knnbench.tasks.common.fold import Fold, Partition


def with_noise(fit: Fitter, spec: dict[str, Any], data: Partition) -> Fitter:
    return lambda fold, params, watch: fit(corrupted(fold, spec["noise"]), params, watch)


def corrupted(fold: Fold, share: float) -> Fold:
    """Return the fold with wrong labels in its table, so that no code can reach the right ones."""
    if not share:
        return fold
    data, fitted = fold.data, [fold]
    if "strata" in data.split and fold.stream is Stream.FOLD_METHOD:
        fitted = [data.stratum(int(number)) for number in np.unique(data.parts[fold.train])]
    targets = data.table.targets.copy()
    for each in fitted:
        targets[each.train] = _wrong_labels(each.y_train, share, each.rng(Stream.NOISE))
    # Wrong labels could make another class the rarest, so the measures are told which it was.
    table = data.table._replace(targets=targets, positive_class=minority_class(data.table))
    return replace(fold, data=data._replace(table=table))


def _wrong_labels(labels: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Give a share of the rows, rounded to a whole number, a random other class each.

    The draws do not depend on the share, so a higher level adds to the errors of a lower one.
    """
    classes, places = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError("label noise needs two classes, and these training rows have only one")
    is_wrong = rng.permutation(len(labels)) < round(share * len(labels))
    shifts = rng.integers(1, len(classes), len(labels))
    return classes[(places + is_wrong * shifts) % len(classes)]
