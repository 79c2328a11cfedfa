"""The first release's quickstart on two cores, with nothing compiled: by its code and today's.

Each cuts the work into jobs as its own quickstart does: today's leaves that to the planner.
"""

import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.first_release import release_folder
from benchmarks.measure import Row, usage_of
from benchmarks.workspace import HOME


def run() -> Iterator[Row]:
    config = (release_folder() / "config" / "config.yaml").read_text()
    for name, code, studies in [
        ("The release", release_folder(), config),
        ("Present", HOME, re.sub(r" *folds_per_job:.*\n", "", config)),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "studies.yaml").write_text(studies)
            settings = [f"PYTHONPATH={code / 'lib'}", f"NUMBA_CACHE_DIR={Path(folder, 'kernels')}"]
            snakemake = [sys.executable, "-m", "snakemake", "-s", str(code / "Snakefile")]
            flags = ["quickstart", "--cores", "2", "--configfile", "studies.yaml"]
            used = usage_of(["env", *settings, *snakemake, *flags], Path(folder))
        yield {
            "Code": name,
            "Seconds": f"{used.seconds:.0f}",
            "CPU seconds": f"{used.cpu_seconds:.0f}",
        }
