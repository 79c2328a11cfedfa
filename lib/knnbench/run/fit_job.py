"""A fit job: it stores its fits only if all that their key stands for is as it was planned."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numba

from knnbench.core.errors import InputError
from knnbench.core.fingerprint import Source, digest_of
from knnbench.data.table import load_description
from knnbench.methods.watching import Watcher, state_of
from knnbench.neighbours.compiled import cache_folder
from knnbench.run.fit import fits, method_of, partition_of
from knnbench.run.keys import depends_checksum, fit_code, fit_sources
from knnbench.store.fits import parts_checksum, save_fits
from knnbench.store.loaded import changed_files, current_generation, note_loaded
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
    home, method = Path.cwd(), method_of(spec)
    watcher = None if method.is_built_in else Watcher()
    # A method's own `njit(cache=True)` would miss a change in what it calls, too.
    compiled = current_generation(cache_folder() / spec["code"])
    numba.config.CACHE_DIR = str(compiled)
    if fit_code(method, spec["fit"]) != spec["code"]:
        raise _changed(f"the code of {method.name}")
    named = fit_sources(method, spec["fit"])
    _require_as_planned(spec, named, {}, output.parent)

    data, records = partition_of(spec, table, parts, repeat), []
    try:
        for record in fits(spec, data, numbers, time_limit):
            records.append(record)
            os.chdir(home)  # each fold starts there, however many a job has
    except SystemExit as stop:
        raise RuntimeError(f"the method called sys.exit({stop.code!r})") from stop
    finally:
        os.chdir(home)
        loaded = watcher.loaded() if watcher else {}
        known = {source.path.resolve() for source in named}
        unnamed = {path: state for path, state in loaded.items() if path.resolve() not in known}
        note_loaded(compiled, unnamed)

    _require_as_planned(spec, named, loaded, output.parent)
    note_loaded(output.parent, unnamed)
    origin = {
        "data_checksum": load_description(table)["checksum"],
        "parts_checksum": parts_checksum(data.parts),
        "versions": loaded_versions(),
    }
    save_fits(output, spec | origin, records)


def _require_as_planned(
    spec: dict[str, Any], named: list[Source], loaded: dict[Path, str], folder: Path
) -> None:
    changed = [
        *(each.path for each in named if digest_of(each.name, each.path) != each.digest),
        *(path for path, state in loaded.items() if state_of(path) != state),
        *changed_files(folder),
        *(name for name, checksum in spec["depends"] if depends_checksum(name) != checksum),
    ]
    if changed:
        raise _changed(changed[0])


def _changed(what: object) -> InputError:
    return InputError(f"{what} changed after this run started; run again")
