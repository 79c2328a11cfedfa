"""Notes of the code that a user's method loaded as it ran, which no reading of its source shows.

They lie beside the fits. Once a noted file changes, the run moves on to a new folder; if the change
is undone, it comes back.
"""

import json
import os
from itertools import count
from pathlib import Path

from knnbench.core.files import reading_stored, write_whole
from knnbench.core.fingerprint import fingerprint
from knnbench.methods.watching import state_of


def note_loaded(folder: Path, states: dict[Path, str]) -> None:
    if states:
        noted = {os.path.relpath(path): state for path, state in states.items()}
        with write_whole(folder / f"loaded-{fingerprint(noted)}.txt") as file:
            file.write(json.dumps(noted).encode())


def changed_files(folder: Path) -> list[str]:
    changed = []
    for note in folder.glob("loaded-*.txt"):
        with reading_stored(note):
            noted = json.loads(note.read_bytes())
        changed += [name for name in noted if state_of(Path(name).absolute()) != noted[name]]
    return changed


def generations(first: Path) -> list[Path]:
    return sorted([*first.parent.glob(first.name), *first.parent.glob(f"{first.name}_*")])


def current_generation(first: Path) -> Path:
    """The folder whose notes hold for the files as they are now, or else a new one."""
    if not (stored := generations(first)):
        return first
    for folder in stored:
        if not changed_files(folder):
            return folder
    names = (first.with_name(f"{first.name}_{number}") for number in count(1))
    return next(folder for folder in names if folder not in stored)
