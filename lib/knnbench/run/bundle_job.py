"""A job for several runs. Each has a process and a log of its own, and they share the imports."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from knnbench.neighbours import compiled
from knnbench.run.supervisor import continue_in_turns, postpone
from knnbench.store import layout


def continue_for_each(folders: Iterable[str], marker: Path) -> tuple[str, Path]:
    """Fork for each run, and return its folder and its output in the child. The parent exits."""
    files = {folder: Path(layout.CACHE, folder, marker.name) for folder in folders}
    logs = {folder: Path(layout.log_of(str(file))) for folder, file in files.items()}
    due = [folder for folder, file in files.items() if not file.exists()]
    for folder in due:  # so that a log is there only for a run that this job has reached
        logs[folder].unlink(missing_ok=True)
    # While another job compiles a run's kernels, this one can compile those of its other runs.
    compiled.before_waiting.append(postpone)
    folder = continue_in_turns(
        due,
        marker,
        tell_failure=lambda run: _quote(logs[run]),
        tell_postponement=lambda run: logs[run].unlink(missing_ok=True),
    )
    logs[folder].parent.mkdir(parents=True, exist_ok=True)
    with logs[folder].open("wb") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    return folder, files[folder]


def _quote(log: Path) -> None:
    """Copy a failed run's log into the job's log, which is the one that Snakemake points to."""
    with suppress(OSError):
        print(f"From {log}:\n{log.read_text('utf-8', 'replace')}", flush=True)
