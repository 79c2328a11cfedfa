"""The cached runs that no study uses."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from knnbench.core.errors import InputError
from knnbench.engine.staleness import stored_metadata
from knnbench.plan.study import Study
from knnbench.store import layout


def unused_folders(studies: list[Study]) -> list[Path]:
    """Folders of tables, splits or runs.

    What a stored table was made from counts as used: its study may be in another config file.
    """
    runs = [run for study in studies for run in study.description["runs"]]
    for table in Path(layout.RESULTS).glob("[!_]*/**/folds.parquet"):
        if b"study" not in (stored := stored_metadata(table)):
            raise InputError(f"{table} is damaged, so what it uses is unknown; delete or remake it")
        runs += json.loads(stored[b"study"])["runs"]
    used = {Path(layout.CACHE, run) for run in runs}
    return list(
        _unused(Path(layout.CACHE), used, {parent for run in used for parent in run.parents})
    )


def _unused(folder: Path, runs: set[Path], above_runs: set[Path]) -> Iterator[Path]:
    for child in sorted(folder.glob("*/")):
        if child in above_runs:
            yield from _unused(child, runs, above_runs)
        elif child not in runs and not child.is_symlink():
            yield child


def delete(folders: list[Path]) -> None:
    if any(Path(".snakemake/locks").glob("*")):
        raise InputError(
            "a run is in progress; wait for it or, if it was killed, run `snakemake --unlock`"
        )
    shutil.rmtree(Path(layout.PLAN_MARK).parent, ignore_errors=True)  # each run writes its own
    for folder in folders:
        shutil.rmtree(folder)
        shutil.rmtree(layout.LOGS / folder.relative_to(layout.CACHE), ignore_errors=True)
