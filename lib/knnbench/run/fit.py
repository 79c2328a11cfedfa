"""Computing a run's fits from its spec. Everything that this imports is in every fit's key."""

import pkgutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from knnbench.data.table import load_parts, load_table
from knnbench.methods.method import Chain, Family, LibraryMethod, Method
from knnbench.preprocessing.preprocessor import Metric
from knnbench.tasks.common.fit import Fit, Record
from knnbench.tasks.common.fold import Fold, Partition
from knnbench.tasks.common.timing import Stopwatch

# Fits a method with some parameters on a fold. Each module of run/steps wraps one in another.
Fitter = Callable[[Fold, dict[str, Any], Stopwatch], Fit]


def method_of(spec: dict[str, Any]) -> Method:
    steps = tuple((step["name"], method_of(step)) for step in spec.get("chain", ()))
    kind = Chain if steps else LibraryMethod if spec["is_class"] else Method
    return kind(spec["method"], spec["task"], Family(*spec["family"]), steps)


def partition_of(spec: dict[str, Any], table: Path, parts: Path, repeat: int) -> Partition:
    metric = Metric(
        spec["distance"], spec["nominal"], spec["scale"], spec.get("ignores_rounding", False)
    )
    return Partition(load_table(table), load_parts(parts), spec["split"], repeat, metric)


def fits(
    spec: dict[str, Any], data: Partition, numbers: Iterable[int], time_limit: float | None = None
) -> Iterator[Record]:
    """Fit these strata if the split has strata, and otherwise these folds."""
    of_task, method = pkgutil.resolve_name(spec["fit"]), method_of(spec)

    for _, part, own in method.parts(spec["params"]):
        if isinstance(part, LibraryMethod) and own.get("n_jobs"):
            part.start_workers(own["n_jobs"])

    def plain(fold: Fold, params: dict[str, Any], watch: Stopwatch) -> Fit:
        return of_task(fold, method.bound(params), watch)

    fit: Fitter = plain
    for step in reversed(spec["steps"]):
        fit = pkgutil.resolve_name(step["function"])(fit, spec, data)
    unit, rows_of = ("stratum", data.stratum) if "strata" in data.split else ("fold", data.fold)
    for number in numbers:
        record = fit(rows_of(number), spec["params"], Stopwatch(time_limit)).to_record()
        yield {"repeat": data.repeat, unit: number, **record}
