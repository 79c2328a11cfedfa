"""A table of what an unfinished study has so far."""

from pathlib import Path

from knnbench.core.errors import InputError
from knnbench.engine.status import run_status
from knnbench.plan.study import Study
from knnbench.store.results import collect


def collect_partial(study: Study, output: Path) -> list[dict[str, object]]:
    """Collect the cells that have all their folds, and return the others.

    A cell that lacks a fold is left out whole: its mean would not be of the same folds.
    """
    complete, missing = [], []
    for run, job in zip(study.runs, study.jobs, strict=True):
        folds = run_status(study, run).folds
        if folds["done"] == folds.total():
            complete.append(job)
        else:
            counts = {"done": folds["done"], "expected": folds.total()}
            missing.append({"dataset": run.dataset.name, "method": run.variant.name, **counts})
    if not complete:
        raise InputError(f"in {study.name}, no method has finished any data set yet")
    collect(study.description | {"missing": missing}, complete, study.fingerprint, output)
    return missing
