"""The memory and time that a job asks a scheduler for. `benchmarks/scale.py` checks both."""

import math
from pathlib import Path
from typing import Any, NamedTuple

from knnbench.data.table import Shape
from knnbench.neighbours.index import LIST_LENGTH, has_ranks

# Python and numba while they compile, which the first jobs on a machine do.
BASE_MB, BASE_SECONDS = 600, 120
MEMORY_MARGIN = 1.15
# For CPUs that are older and busier than the one on which the constants were measured.
TIME_MARGIN = 4
# The selectors that build no index, and how often at most each in effect measures all pairs.
PASSES = {
    **dict.fromkeys(["enn", "allknn", "tomek", "lssm", "cnn", "fcnn", "mss", "ib3"], 4),
    **dict.fromkeys(["renn", "rnn", "lsbo", "icf", "hmnei"], 10),
    **dict.fromkeys(["rng", "drop3"], 25),
    "random": 0,
}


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


def _with_models(
    spec: dict[str, Any], shape: Shape, train: int, memory: float, seconds: float
) -> tuple[float, float]:
    """From the needs of one k-NN fit, those of the regressors that fit many models."""
    method, params, targets = spec["method"], spec["params"], shape.outputs
    tree_seconds = 2e-8 * train * math.log2(train + 1) * shape.inputs
    if method == "random-forest":
        memory += params["trees"] * train * 2 * (64 + 8 * targets)
        seconds += params["trees"] * tree_seconds * params["input_share"] * (3 + targets / 4)
    elif method in ("sst", "erc"):
        kept = targets * params.get("chains", 2)
        model_bytes, model_seconds = 16 * train * (shape.inputs + targets), seconds
        if params["base"] == "bagging":
            model_bytes, model_seconds = 100 * 100 * train, 100 * tree_seconds
        memory += kept * model_bytes
        seconds += kept * (1 + params["folds"] / 5) * model_seconds
    return memory, seconds


def job_needs(
    spec: dict[str, Any], shape: Shape, count: int, in_strata: bool, time_limit: float | None = None
) -> Needs:
    """For `count` folds of a run, or for that many of its strata."""
    split, params, rows = spec["split"], spec["params"], shape.rows
    columns = shape.inputs * (shape.outputs if spec["nominal"] == "hvdm" else 1)
    if in_strata:
        train = math.ceil(rows / split["strata"])
    elif split["kind"] in ("classic", "stratified"):
        train = rows - rows // split["folds"]
    else:
        train = min(rows, split.get("train_rows", rows))
    pair_seconds = 1e-9 * (0.5 + 0.1 * columns)
    memory = 8 * rows * shape.inputs + 32 * train * columns + 100 * rows * count
    seconds = 0.0 if in_strata else pair_seconds * train * rows  # scoring, if every row is kept

    selects = spec["method"] != "1nn" and (in_strata or split["kind"] != "stratified")
    if spec["task"] == "multi-target":
        k = min(train, params.get("max_k", params.get("k", 30)))
        memory += rows * (48 * k + 48 * shape.outputs + 16 * columns)
        seconds += 2e-8 * rows * k * (shape.outputs + columns / 10)
        memory, seconds = _with_models(spec, shape, train, memory, seconds)
    elif selects and spec["method"] in PASSES:
        k = min(train, params.get("k", 0))
        memory += train * (1500 + 48 * k + 32 * columns)
        seconds += PASSES[spec["method"]] * (pair_seconds * train**2 + 1e-7 * train * k) + 1
    elif selects:
        memory += train * (9 * LIST_LENGTH + 1000 + 8 * params.get("population", 50))
        evaluated_rows = train * params.get("evaluations", 10_000)
        if has_ranks(train):
            memory += 2 * train**2 + 10 * train**1.5  # all ranks, and the meme's copy of some
            seconds += (pair_seconds + 1e-8) * train**2 + 6e-8 * evaluated_rows + 1
        else:
            seconds += 2 * pair_seconds * train**2 + 100 * pair_seconds * evaluated_rows
    # The estimate is for the built-in methods. A time limit says how long another may take.
    return _needs(memory, count * (seconds + (time_limit or 0) / TIME_MARGIN))
