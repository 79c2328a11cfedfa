"""`knnbench fit` and `knnbench reduce` on iris: first with no kernel compiled, and then again."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sklearn.datasets import load_iris

from benchmarks.other_commit import check_out
from benchmarks.timing import Row, usage_of
from benchmarks.workspace import HOME

OUTPUTS = {"fit": "model.npz", "reduce": "kept.csv"}
LATER_RUNS = 3


def _program(checkout: Path, folder: Path) -> list[str]:
    settings = [f"PYTHONPATH={checkout / 'lib'}", f"NUMBA_CACHE_DIR={folder}/kernels"]
    return ["env", *settings, sys.executable, "-c", "from knnbench.cli import main; main()"]


def run(commit: str) -> Iterator[Row]:
    iris = load_iris(as_frame=True)
    frame = iris.data.assign(species=iris.target_names[iris.target])
    for name, checkout in {"Working tree": HOME, commit: check_out(commit)}.items():
        # pip does this when it installs a package.
        subprocess.run([sys.executable, "-m", "compileall", "-q", checkout / "lib"], check=True)
        for command, output in OUTPUTS.items():
            if not (checkout / "lib/knnbench/commands" / f"{command}.py").exists():
                continue
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(temporary)
                frame.to_csv(folder / "iris.csv", index=False)
                words = [*_program(checkout, folder), command, "iris.csv", "--target", "species"]
                first, *later = (
                    usage_of([*words, "-o", f"{number}-{output}"], folder)
                    for number in range(1 + LATER_RUNS)
                )
            yield {
                "Code": name,
                "Command": f"`{command}`",
                "First run, s": f"{first.seconds:.1f}",
                "First run, CPU s": f"{first.cpu_seconds:.1f}",
                "A later run, CPU s": f"{sorted(later)[LATER_RUNS // 2].cpu_seconds:.2f}",
            }
