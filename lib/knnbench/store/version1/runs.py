"""The run folders of version 1, and copying their fits into one of the present version."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from knnbench.core.errors import InputError
from knnbench.data.table import load_parts, save_parts
from knnbench.store.fits import load_fits, parts_checksum, save_fits

_OF_A_FIT = ("fold", "stratum", "seconds", "evaluations", "convergence", "selected_rows")


def origin_of(folder: Path) -> dict[str, Any] | None:
    """What produced the run in this folder, if it is of version 1."""
    for path in folder.glob("repeat*.json"):
        try:
            stored = load_fits(path)
        except InputError:
            continue
        return stored if stored["format_version"] == 1 else None
    return None


def copy_fits(folders: list[Path], spec: dict[str, Any], target: Path) -> None:
    """With the splits that they are of. The originals stay, and `target` appears whole."""
    unit = "strata" if "strata" in spec["split"] else "folds"
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
        staged = Path(scratch, target.name)
        staged.mkdir()
        for path in (each for folder in folders for each in folder.glob(f"repeat*-{unit}*.json")):
            repeat = path.name.partition("-")[0]
            present = target.with_name(f"{repeat}.npz")
            try:
                stored, parts = load_fits(path), load_parts(path.parent.with_name(present.name))
            except (InputError, FileNotFoundError):
                continue  # it is computed again
            if not present.exists():
                save_parts(parts, present)
            if np.array_equal(parts, load_parts(present)):
                origin = {key: stored[key] for key in ("data_checksum", "versions")}
                origin |= {"parts_checksum": parts_checksum(parts), "adopted_from": str(path)}
                records = [
                    {"repeat": int(repeat.removeprefix("repeat"))}
                    | {key: record[key] for key in _OF_A_FIT if key in record}
                    for record in stored["records"]
                ]
                save_fits(staged / path.name, spec | origin, records)
        if not target.exists():  # or another process has just done the same
            shutil.move(staged, target)
