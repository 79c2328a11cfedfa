"""`tune`: parameters are chosen by cross-validation within the training rows."""

import itertools
import pkgutil
from collections.abc import Callable
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from knnbench.core.errors import InputError
from knnbench.data.splits import StratifyBy, Stream, partition
from knnbench.models.classifier import Classifier
from knnbench.run.fit import Fitter
from knnbench.tasks.common.fit import Fit, ParameterSearch
from knnbench.tasks.common.fold import Fold, Partition
from knnbench.tasks.common.timing import Stopwatch

_UNDEFINED = "was not tuned in some folds, where its measure is undefined: the first values ran."
_TIE = 1e-12  # of the best score, since equal means may be summed in different orders


def tuned(fit: Fitter, spec: dict[str, Any], data: Partition) -> Fitter:
    tuning = spec["tuning"]
    names, values = zip(*tuning["values"], strict=True)
    candidates = [dict(zip(names, each, strict=True)) for each in itertools.product(*values)]
    measure, stratify_by = _measurer(tuning), pkgutil.resolve_name(tuning["calls"]["stratify_by"])

    def search(fold: Fold, params: dict[str, Any]) -> np.ndarray:
        inner = inner_partition(fold, tuning["inner_folds"], stratify_by)
        inner = inner._replace(needs=(tuning["needs"],))
        scores: list[list[np.ndarray]] = [[] for _ in candidates]
        for part in map(inner.fold, range(inner.split["folds"])):
            for own, candidate in zip(scores, candidates, strict=True):
                with chdir(Path.cwd()):  # restores the folder if the method changes it
                    inner_fit = fit(part, params | candidate, Stopwatch())
                own.append(measure(part, inner_fit))
        return _means(np.array([np.hstack(own) for own in scores]))

    def fit_the_best(fold: Fold, params: dict[str, Any], watch: Stopwatch) -> Fit:
        with watch:  # the same watch, with its time limit, goes on counting in the final fit
            scores = search(fold, params)
        chosen = candidates[_best(-scores if tuning["lower_is_better"] else scores)]
        found = ParameterSearch(chosen=chosen, scores=scores.tolist(), seconds=watch.seconds)
        best = fit(fold, params | chosen, watch)
        warning = best.warning or (_UNDEFINED if np.isnan(scores).all() else None)
        return replace(best, warning=warning, searches=[found])

    return fit_the_best


def inner_partition(fold: Fold, folds: int, stratify_by: StratifyBy) -> Partition:
    """Split the training rows alone, in the same way as the study splits the data set."""
    rows, table, kind = np.sort(fold.train), fold.data.table, fold.data.split["kind"]

    def renumbered(column: np.ndarray) -> np.ndarray:
        return np.unique(column[rows], return_inverse=True)[1] if len(column) else column

    groups = renumbered(table.given_folds if kind == "given" else table.groups)
    if kind == "given" and groups.any():  # they may stand for sites or patients
        kind, folds = "grouped", min(folds, int(groups.max()) + 1)
    own = table._replace(
        inputs=table.inputs[rows], targets=table.targets[rows], given_folds=rows[:0],
        groups=groups, times=renumbered(table.times),
    )  # fmt: skip
    split = {
        "kind": kind if kind in ("grouped", "time") else "classic",
        "folds": folds,
        "seed": int(fold.rng(Stream.TUNING).integers(2**63)),
    }
    try:
        parts = partition(own, split, 0, stratify_by)
    except InputError as error:
        cause = str(error).partition(";")[0]
        raise InputError(f"within the training rows, {cause}; lower `inner_folds`") from None
    return fold.data._replace(table=own, parts=parts, split=split, repeat=0)


def _measurer(tuning: dict[str, Any]) -> Callable[[Fold, Fit], np.ndarray]:
    """Return a function that gives the measure of a fit: one value, or one for each target."""
    calls = {role: pkgutil.resolve_name(name) for role, name in tuning["calls"].items()}

    def measure(fold: Fold, fit: Fit) -> np.ndarray:
        scored = {}
        if "score" in calls:
            scored = calls["score"](fold, fit, Classifier(*tuning["classifier"]))
        if "row" in calls:
            return np.array(calls["row"](fold, fit, scored)[tuning["measure"]])
        outcome = calls["outcome"](fold, fit, scored)
        return np.array(np.nan if outcome is None else calls["measure"](outcome))

    return measure


def _means(scores: np.ndarray) -> np.ndarray:
    """Average each candidate's row of scores, skipping those that are undefined for all of them."""
    telling = scores[:, ~np.isnan(scores).all(axis=0)]
    return telling.mean(axis=1) if telling.size else np.full(len(scores), np.nan)


def _best(scores: np.ndarray) -> int:
    """Return the place of the first highest score. An undefined score loses to any other."""
    if np.isnan(scores).all():
        return 0
    highest = np.nanmax(scores)
    return int(np.argmax(scores >= highest - _TIE * abs(highest)))
