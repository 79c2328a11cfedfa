"""A fit job: some folds or strata of one run. It imports NumPy, numba and one method, no more."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from knnbench.core.fingerprint import PACKAGE, sources
from knnbench.data.table import load_description
from knnbench.neighbours.compiled import cache_folder
from knnbench.run import libraries
from knnbench.run.bundle_job import continue_for_each
from knnbench.run.fit import fits, method_of, partition_of
from knnbench.run.guard import Guard, changed
from knnbench.run.keys import (
    fit_code,
    fit_sources,
    own_packages,
    runs_users_code,
    step_code,
    step_sources,
)
from knnbench.run.startup import load_noted
from knnbench.run.supervisor import announce, continue_supervised
from knnbench.store import layout
from knnbench.store.fits import parts_checksum, save_fit_of_job
from knnbench.store.loaded_code import inherit_notes
from knnbench.store.spans import span_of
from knnbench.store.versions import loaded_versions


def main() -> None:
    spec, repeat, numbers, *paths = sys.argv[1:]
    output, table, parts = map(Path, paths)
    limit = json.loads(os.environ.get("_KNNBENCH_TIME_LIMIT", "null"))
    planned = json.loads(spec)
    if output.parent.name.startswith(layout.BUNDLE):
        folder, output = continue_for_each(planned, output)
        planned = planned[folder]
    method = method_of(planned)
    is_users = runs_users_code(method, planned["steps"])
    libraries.keep_private(own_packages(method))
    # A user's code may keep state between calls, so each of its folds gets a new process.
    due = continue_supervised(output, span_of(numbers), is_users, between=load_noted)
    np.random.seed()  # noqa: NPY002  # or every child would draw the same from the global generator
    run_fit_job(planned, int(repeat), span_of(numbers), table, parts, output, limit, due)
    # Built-in methods share one template. If it imported scikit-learn, all of their fits would
    # record that library's version, even those that do not use it.
    if not is_users and "sklearn" in sys.modules:
        libraries.notes.close()


def prepare_checks() -> None:
    """Read our own code, with which every fit compares its plan, before any fork."""
    cache_folder()
    of_tasks = (f"knnbench.tasks.{file.stem}:fit" for file in PACKAGE.glob("tasks/[!_]*.py"))
    sources("knnbench.run.fit", *of_tasks)


def run_fit_job(
    spec: dict[str, Any],
    repeat: int,
    numbers: range,
    table: Path,
    parts: Path,
    output: Path,
    time_limit: float | None = None,
    due: Sequence[int] | None = None,
) -> None:
    """Fit and store the folds or strata in `numbers`, or only those that are `due`."""
    unannounced = set(due[1:] if due else ())  # the supervisor has announced the first
    method, due = method_of(spec), due or numbers
    is_users = runs_users_code(method, spec["steps"])
    guard = Guard(spec["code"], spec["depends"], output.parent, is_users)
    if fit_code(method, spec["fit"]) != spec["code"]:
        raise changed(f"the code of {method.name}")
    named = fit_sources(method, spec["fit"])
    for step in spec["steps"]:
        if step_code(step) != step["code"]:
            raise changed(f"the code of {step['function']}")
        named += step_sources(step)
    if "leader" in spec:
        inherit_notes(Path(layout.CACHE, spec["leader"]), output.parent)
    data = partition_of(spec, table, parts, repeat)
    checksums = {
        "data_checksum": load_description(table)["checksum"],
        "parts_checksum": parts_checksum(data.parts),
    }
    records = fits(spec, data, due, time_limit)
    for number in due:
        if number in unannounced:
            announce(number)
        with guard.working(named):
            record = next(records)
        origin = spec | checksums | {"versions": loaded_versions()}
        save_fit_of_job(output, numbers, number, origin, record)
