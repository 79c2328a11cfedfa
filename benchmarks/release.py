"""Both papers' studies beside the first release, in empty folders with no kernel compiled yet.

The two run at the same time, on one core each, so that a machine's slow spell hits them alike.
Then an SVM and G-mean are added to `ssma-paper`, and the release's folder is upgraded.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks.first_release import unpack_release
from benchmarks.measure import Row, Usage, usage_of
from benchmarks.workspace import HOME, workspace
from knnbench.store import layout

MORE = "studies: {ssma-paper: {classifiers: [1nn, sklearn.svm.SVC], measures: [accuracy, gmean]}}"


def _run(code: Path, folder: Path, *arguments: str, cores: int = 1) -> Usage:
    folder.mkdir(exist_ok=True)
    settings = [f"PYTHONPATH={code / 'lib'}", f"NUMBA_CACHE_DIR={code / 'kernels'}"]
    snakemake = [sys.executable, "-m", "snakemake", "-s", str(code / "Snakefile")]
    return usage_of(["env", *settings, *snakemake, "--cores", str(cores), *arguments], folder)


def _fit_logs(folder: Path) -> int:
    """Those that have run since the last count, by their logs. Each run of a bundle has one."""
    count = len(list((folder / layout.LOGS).rglob("*.json.log")))
    shutil.rmtree(folder / layout.LOGS)
    return count


def _row(work: str, used: Usage, study: str, folder: Path, released: pd.DataFrame) -> Row:
    ours = pd.read_parquet(folder / layout.COLLECTED.format(study=study))
    numbers = released.drop(columns="seconds")
    same = ours[numbers.columns].to_json(double_precision=15) == numbers.to_json(
        double_precision=15
    )
    return {
        "Work": work,
        "Minutes": f"{used.seconds / 60:.1f}",
        "CPU minutes": f"{used.cpu_seconds / 60:.1f}",
        "Fit logs": _fit_logs(folder),
        "The release's numbers": "yes" if same else "NO",
    }


def run() -> Iterator[Row]:
    with workspace() as space, ThreadPoolExecutor(2) as pool:
        old, new, theirs, ours = (space.folder / name for name in ("old", "new", "theirs", "ours"))
        unpack_release(old)
        tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=HOME, text=True)
        for name in filter(None, tracked.split("\0")):  # a copy, which no edit disturbs
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(HOME / name, new / name)

        for study in ("knnsp-paper", "ssma-paper"):
            before, after = pool.map(_run, (old, new), (theirs, ours), [study] * 2)
            released = pd.read_parquet(theirs / layout.COLLECTED.format(study=study))
            for work, used, folder in [("the release", before, theirs), ("now", after, ours)]:
                yield _row(f"{study}, {work}", used, study, folder, released)

        (ours / "more.yaml").write_text(MORE)
        for work, folder, flags in [
            ("upgrading the release's folder", theirs, ()),
            ("adding an SVM and G-mean", ours, ("--configfile", "more.yaml")),
        ]:
            used = _run(new, folder, study, *flags, cores=2)
            yield _row(f"{study}, {work}, two cores", used, study, folder, released)
