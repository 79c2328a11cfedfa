"""One job: some folds or strata of one run. It imports NumPy, numba and one method, no more."""

import importlib
from pathlib import Path
from typing import Any

import numba

from knnbench.core.errors import InputError
from knnbench.data.table import load_description, load_parts, load_table
from knnbench.methods.registry import Method, find_method
from knnbench.neighbours.compiled import cache_folder
from knnbench.store.fits import load_run, save_run
from knnbench.tasks.common.fold import Setting

_RUNNERS = {
    "selection": "knnbench.tasks.selection",
    "multi-target": "knnbench.tasks.multi_target",
}


def method_fingerprint(method: Method) -> str:
    """Of all the code between a table and a fold's result."""
    return method.code(_RUNNERS[method.task])


def run_job(
    spec: dict[str, Any],
    unit: str,
    repeat: int,
    numbers: range,
    inputs: list[Path],
    output: Path,
    time_limit: float | None = None,
) -> None:
    """`unit` is "folds" or "strata"; `inputs` are the table, the parts and any strata's results."""
    # A method's own `njit(cache=True)` would miss a change in what it calls, too.
    numba.config.CACHE_DIR = str(cache_folder() / spec["code"])
    method = find_method(spec["method"], spec["task"])
    function = method.bound(spec["params"])
    runner = importlib.import_module(_RUNNERS[method.task])
    if method_fingerprint(method) != spec["code"]:
        raise InputError(f"the code of {method.name} changed after this run started; run again")
    table, parts, *strata_files = inputs
    setting = Setting(
        load_table(table), load_parts(parts), spec["split"], repeat, spec["nominal"],
        function, time_limit, spec["distance"] == "manhattan", spec["classifier_k"],
    )  # fmt: skip
    if unit == "strata":
        records = [runner.run_stratum(setting, stratum) for stratum in numbers]
    else:
        strata = [record for path in strata_files for record in load_run(path)["records"]]
        if [stratum["stratum"] for stratum in strata] != list(
            range(spec["split"].get("strata", 0))
        ):
            raise InputError("a stratum's selection was deleted; run again to remake it")
        records = [
            {"repeat": repeat, "fold": fold, **runner.run_fold(setting, fold, strata)}
            for fold in numbers
        ]
    save_run(output, spec, load_description(table)["checksum"], records)
