"""The memory and time that a job asks for. `benchmarks/job_resources.py` checks them."""

import math
from pathlib import Path
from typing import NamedTuple

from knnbench.data.table import Shape
from knnbench.methods.costs import Cost, Params, ProblemSize
from knnbench.methods.method import Method
from knnbench.plan.datasets import Dataset
from knnbench.plan.runs import Batch, Bundle, Run
from knnbench.plan.variants import points_of
from knnbench.tasks.common.lookup import find_task

# The needs of Python and numba while compiling, which the first jobs on a machine do.
BASE_MB, BASE_SECONDS = 600, 120
MEMORY_MARGIN = 1.15
# For CPUs that are older and busier than the one on which the constants were measured.
TIME_MARGIN = 4
_LIBRARY_FACTOR = 30  # a rough guess at a library classifier's time against k-NN's
_LEADERS_SHARE = 0.5  # a guess at the rows that `size_of` will ask for


class Needs(NamedTuple):
    mem_mb: int
    runtime: int  # minutes


def _needs(memory_bytes: float, seconds: float) -> Needs:
    return Needs(
        math.ceil(BASE_MB + MEMORY_MARGIN * memory_bytes / 1e6),
        math.ceil((BASE_SECONDS + TIME_MARGIN * seconds) / 60),
    )


def reading_needs(shape: Shape | None, paths: list[Path]) -> Needs:
    # A user's file has no shape until it is read, but a value takes at least two bytes of it.
    if shape is None:
        values = sum(path.stat().st_size for path in paths) / 2
    else:
        values = shape.rows * (shape.inputs + shape.outputs)
    return _needs(80 * values, 2e-6 * values)


def _size(dataset: Dataset, shape: Shape, in_strata: bool = False) -> ProblemSize:
    split, rows = dataset.split, shape.rows
    if in_strata:
        train = math.ceil(rows / split["strata"])
    elif split["kind"] in ("classic", "stratified"):
        train = rows - rows // split["folds"]
    else:
        train = min(rows, split.get("train_rows", rows))
    columns = shape.inputs * (shape.outputs if dataset.metric.nominal == "hvdm" else 1)
    return ProblemSize(rows, train, shape.inputs, columns, shape.outputs)


def _table_bytes(size: ProblemSize) -> float:
    return 8 * size.rows * size.inputs + 32 * size.train * size.columns


def _method_cost(run: Run, size: ProblemSize, params: Params) -> Cost:
    costs = [_step_cost(method, size, own) for _, method, own in run.method.parts(params)]
    return Cost(*map(sum, zip(*costs, strict=True)))


def _step_cost(method: Method, size: ProblemSize, params: Params) -> Cost:
    if method.is_built_in and hasattr(method.module, "job_cost"):
        return method.module.job_cost(size, params)
    # Another method's parameters may have the same names, and mean something else.
    numbers = {name: value for name, value in params.items() if isinstance(value, int | float)}
    return find_task(method.task).job_cost(size, numbers)


def fit_cost(run: Run, size: ProblemSize) -> Cost:
    """Estimate the cost of one fold or stratum, including any tuning."""
    params = run.variant.params | ({"size": _LEADERS_SHARE} if run.leader else {})
    if not (tuning := run.variant.tuning):
        return _method_cost(run, size, params)
    costs = [_method_cost(run, size, params | each) for each in points_of(tuning["values"])]
    memory, longest = map(max, zip(*costs, strict=True))
    scoring = size.pair_seconds * size.train**2 / tuning["inner_folds"]
    if any(step["classes"] for step in run.steps.steps):
        memory, scoring = memory + _library_bytes(size), _LIBRARY_FACTOR * scoring + 2
    search = tuning["inner_folds"] * sum(cost.seconds + scoring for cost in costs)
    return Cost(memory + _table_bytes(size), search + longest)


def _library_bytes(size: ProblemSize) -> float:
    return 4e8 + 2000 * size.train * size.outputs


def fit_needs(
    work: Run | Bundle, shape: Shape, count: int, time_limit: float | None = None
) -> Needs:
    """Return the needs of a job that fits `count` folds or strata of each of its runs."""
    run, size = work.runs[0], _size(work.dataset, shape, in_strata="strata" in work.dataset.split)
    costs = [fit_cost(each, size) for each in work.runs]
    memory, seconds = max(cost.memory for cost in costs), sum(cost.seconds for cost in costs)
    records = 100 * size.rows * count * (size.outputs if run.task.target_kind.has_columns else 1)
    # The estimates suit the built-in methods, so any other gets the time limit for each fold. A
    # built-in one gets it once, or a job of many short folds would exceed a partition's limit.
    limits = count if run.has_users_code else 1
    seconds = count * seconds + limits * (time_limit or 0) / TIME_MARGIN
    return _needs(_table_bytes(size) + records + memory, seconds)


def _scoring_seconds(batch: Batch, size: ProblemSize) -> float:
    """Estimate the seconds to score one fold, assuming that every method kept every row."""
    pairs = size.train * size.rows
    if not batch.classifier.k:
        pairs *= _LIBRARY_FACTOR
    elif not batch.classifier.leave_one_out:
        pairs = size.train * max(size.rows - size.train, size.rows // 10)
    return len(batch.runs) * size.pair_seconds * pairs


def score_needs(batch: Batch, shape: Shape, count: int) -> Needs:
    size, k = _size(batch.dataset, shape), batch.classifier.k
    fits = len(batch.runs) * size.rows * (100 + 8 * size.outputs) * max(count, 2)
    model = 48 * size.rows * min(k, size.train) if k else _library_bytes(size)
    library_seconds = 0 if k else 2 * len(batch.runs)
    seconds = _scoring_seconds(batch, size) + library_seconds
    return _needs(2 * _table_bytes(size) + fits + model, count * seconds)


def _likely_shape(data: Dataset) -> Shape | None:
    """Return the data's shape or a guess at it, or None for a download of unknown size."""
    if data.shape or not all(Path(path).exists() for path in data.paths):
        return data.shape
    # The shape of a user's file is unknown until it is read. A guess only affects the size of jobs.
    return Shape(max(sum(Path(path).stat().st_size for path in data.paths) // 100, 2), 16, 2)


def fold_seconds(work: Run | Batch) -> float:
    """Estimate the seconds of one fold or stratum, before any job has run.

    If the size of the data is unknown, a fit is assumed to be endless, and scoring to be free.
    """
    data, shape = work.dataset, _likely_shape(work.dataset)
    if isinstance(work, Batch):
        return _scoring_seconds(work, _size(data, shape)) if shape else 0
    if not shape:
        return math.inf
    return fit_cost(work, _size(data, shape, in_strata="strata" in data.split)).seconds
