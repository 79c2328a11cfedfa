"""Open results that were stored in format version 1."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from knnbench.core.errors import InputError
from knnbench.methods.parameter_checks import docstring_summary
from knnbench.store.fits import load_fits
from knnbench.store.tables import VERSION_1_TABLE
from knnbench.tasks.common.lookup import all_methods, find_task

_NOT_USED_BY_JOBS = {"knnbench", "scipy", "statsmodels", "snakemake"}


def is_version_1_run(folder: Path) -> bool:
    """Return whether the folder's first readable file of fits is in format 1."""
    for path in folder.glob("repeat*.json"):
        with suppress(InputError):
            return load_fits(path)["format_version"] == 1
    return False


def migrate_results(
    study: dict[str, Any], folds: pd.DataFrame
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Return the description and the rows of a folds.parquet in the present format."""
    task, built_in = find_task(study["task"]), all_methods(study["task"])
    methods = []
    for method in study["methods"]:
        ours = built_in.get(method["method"])
        methods.append(
            method
            | {
                "references": getattr(ours and ours.module, "REFERENCES", []),
                "summary": docstring_summary(ours) if ours else "",
                "classifiers": [f"{method['classifier_k']}nn"] if task.has_classifiers else [],
            }
        )
    names = dict.fromkeys(name for method in methods for name in method["classifiers"])
    present = {
        "methods": methods,
        "classifiers": {name: {"method": name, "params": {}} for name in names},
        "measures": list(task.measures)[:1],
        "datasets": [
            each | {"table_file": VERSION_1_TABLE, "scale": "range"} for each in study["datasets"]
        ],
        "releases": {
            name: versions.split(", ")
            for name, versions in study["versions"].items()
            if name not in _NOT_USED_BY_JOBS
        },
        "scorers": [],
        "warnings": [],
        "refusals": [],
    }
    absent = dict.fromkeys(task.columns.keys() - set(folds.columns))
    return study | present, folds.assign(**absent, noise=0.0)
