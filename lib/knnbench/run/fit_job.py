"""A fit job: some folds or strata of one run. It imports NumPy, numba and one method, no more."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from knnbench.data.table import load_description
from knnbench.run.fit import fits, method_of, partition_of
from knnbench.run.guard import Guard, changed
from knnbench.run.keys import fit_code, fit_sources
from knnbench.store.fits import parts_checksum, save_fits
from knnbench.store.spans import span_of
from knnbench.store.versions import loaded_versions


def main() -> None:
    spec, repeat, numbers, *paths = sys.argv[1:]
    output, table, parts = map(Path, paths)
    limit = json.loads(os.environ.get("_KNNBENCH_TIME_LIMIT", "null"))
    run_fit_job(json.loads(spec), int(repeat), span_of(numbers), table, parts, output, limit)
    if method_of(json.loads(spec)).is_built_in:  # a user's may have files left to flush
        os._exit(0)  # taking numba apart would add a twentieth to a short job


def run_fit_job(
    spec: dict[str, Any],
    repeat: int,
    numbers: range,
    table: Path,
    parts: Path,
    output: Path,
    time_limit: float | None = None,
) -> None:
    home, method, records = Path.cwd(), method_of(spec), []
    guard = Guard(spec["code"], spec["depends"], output.parent, not method.is_built_in)
    if fit_code(method, spec["fit"]) != spec["code"]:
        raise changed(f"the code of {method.name}")
    with guard.working(fit_sources(method, spec["fit"])):
        data = partition_of(spec, table, parts, repeat)
        for record in fits(spec, data, numbers, time_limit):
            records.append(record)
            os.chdir(home)  # each fold starts there, however many a job has
    origin = {
        "data_checksum": load_description(table)["checksum"],
        "parts_checksum": parts_checksum(data.parts),
        "versions": loaded_versions(),
    }
    save_fits(output, spec | origin, records)
