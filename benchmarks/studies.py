"""Whole studies against another commit, in empty folders and with no kernel compiled.

The two run at the same time, on one core each, so that a busy machine slows both equally. The
quickstart then runs on two cores, for one commit after the other, which needs an idle machine.
"""

import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks.other_commit import check_out
from benchmarks.timing import Row, Usage, usage_of
from benchmarks.workspace import HOME
from knnbench.store import layout

STUDIES = ("quickstart", "knnsp-paper", "ssma-paper")


def run_study(checkout: Path, study: str, cores: int = 1) -> tuple[Usage, pd.DataFrame]:
    with tempfile.TemporaryDirectory() as folder:
        settings = [f"PYTHONPATH={checkout / 'lib'}", f"NUMBA_CACHE_DIR={folder}/kernels"]
        snakemake = [sys.executable, "-m", "snakemake", "-s", str(checkout / "Snakefile")]
        command = ["env", *settings, *snakemake, "--cores", str(cores), "--", study]
        used = usage_of(command, Path(folder))
        tables = sorted(Path(folder).glob(layout.COLLECTED.format(study="*")))  # of a group too
        return used, pd.concat(map(pd.read_parquet, tables), ignore_index=True)


def differing(theirs: pd.DataFrame, ours: pd.DataFrame) -> list[str]:
    shared = theirs.columns.intersection(ours.columns).drop("seconds")

    def text(folds: pd.DataFrame, method: str) -> str:
        return folds.loc[folds["method"] == method, shared].to_json(double_precision=15)

    return [name for name in ours["method"].unique() if text(theirs, name) != text(ours, name)]


def run(commit: str) -> Iterator[Row]:
    for study in STUDIES:
        with ThreadPoolExecutor(2) as pool:
            (old, theirs), (new, ours) = pool.map(run_study, (check_out(commit), HOME), [study] * 2)
        yield {
            "Study": study,
            f"{commit}, CPU s": f"{old.cpu_seconds:.0f}",
            "Working tree, CPU s": f"{new.cpu_seconds:.0f}",
            "Times faster": f"{old.cpu_seconds / new.cpu_seconds:.2f}",
            "Methods with other results": ", ".join(differing(theirs, ours)) or "none",
        }
    old, new = (run_study(each, "quickstart", cores=2)[0] for each in (check_out(commit), HOME))
    yield {
        "On two cores": "quickstart",
        f"{commit}, s": f"{old.seconds:.0f}",
        "Working tree, s": f"{new.seconds:.0f}",
        "Times faster": f"{old.seconds / new.seconds:.2f}",
    }
