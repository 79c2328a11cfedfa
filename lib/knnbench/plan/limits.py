"""The limits on the size of a config and of a study. config/README.md states them.

The limits on single values are in the schema, and for parameters in `methods.parameter_checks`.
"""

import math
from typing import Any

from knnbench.core.errors import InputError

MAX_CONFIG_BYTES = 1_000_000
MAX_CONFIG_VALUES = 100_000
MAX_CONFIG_DEPTH = 32
MAX_GRID_POINTS = 10_000  # of one entry
MAX_TUNED_POINTS = 1_000  # of one entry, which every fit tries
MAX_JOBS = 200_000  # of one study
MAX_FITS = 2_000_000  # of one study, whose table has a row for each


def check_study_size(study: dict[str, Any]) -> None:
    """Count from the settings alone, since listing too many jobs could exhaust the memory."""
    for entry in study["methods"]:
        for key, limit in [("grid", MAX_GRID_POINTS), ("tune", MAX_TUNED_POINTS)]:
            if (points := _points(entry, key)) > limit:
                raise InputError(
                    f"the {key} of {entry['name']} has {points:,} points, "
                    f"more than the limit of {limit:,}"
                )
    levels = len(study["noise"]["labels"]) if "noise" in study else 1
    variants = levels * sum(_points(entry, "grid") for entry in study["methods"])
    per_job, jobs, fits = int(study.get("folds_per_job", 1)), 0, 0
    for entry in study["datasets"]:
        split = study.get("split", {}) | (entry.get("split", {}) if isinstance(entry, dict) else {})
        folds, strata = _folds_and_strata(split)
        runs = variants * int(split.get("repeats", 1))
        jobs += runs * (-(-folds // per_job) + strata)
        fits += runs * folds
    if fits > MAX_FITS:
        factors = "data sets x methods x repeats x folds" + " x levels of noise" * (levels > 1)
        raise InputError(
            f"it has {fits:,} fits ({factors}), more than the limit of {MAX_FITS:,}; divide it "
            "into several studies"
        )
    if jobs > MAX_JOBS:
        raise InputError(
            f"it has {jobs:,} jobs, more than the limit of {MAX_JOBS:,}; raise `folds_per_job`, "
            "or divide it into several studies"
        )


def _points(entry: Any, key: str) -> int:
    if not isinstance(entry, dict):
        return 1
    of_steps = math.prod(_points(step, key) for step in entry.get("steps", []))
    return math.prod(map(len, entry.get(key, {}).values())) * of_steps


def _folds_and_strata(split: dict[str, Any]) -> tuple[int, int]:
    kind = split.get("kind")
    if kind == "holdout":
        return 1, 0
    folds = int(split.get("folds", 1 if kind == "time" and "test_share" in split else 10))
    return folds, int(split.get("strata", folds)) if kind == "stratified" else 0
