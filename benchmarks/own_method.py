"""A user's method that imports scikit-learn, on small folds, against another commit.

Each study runs up to and including its scores. A further fold costs the difference between studies
of 10 and of 40 folds, divided by 30. The 40 folds are those of one data set, or of four, which must
also be read, split and scored. The studies run at the same time, so a busy machine slows all alike.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from sklearn.datasets import load_iris

from benchmarks.other_commit import check_out
from benchmarks.timing import Row, usage_of
from benchmarks.workspace import HOME

IMPORT = "from sklearn.neighbors import KNeighborsClassifier"
BODY = "return KNeighborsClassifier(3).fit(train.X, train.y).predict(train.X) == train.y"
METHODS = {
    "At the top of the file": f"{IMPORT}\ndef select(train, rng):\n    {BODY}\n",
    "Inside the function": f"def select(train, rng):\n    {IMPORT}\n    {BODY}\n",
}


def cpu_seconds(checkout: Path, source: str, datasets: int, folds: int) -> float:
    iris = load_iris(as_frame=True).frame
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "mine.py").write_text(source)
        entries = [
            {"name": f"d{n}", "path": f"{n}.csv", "target": "target"} for n in range(datasets)
        ]
        for number in range(datasets):
            iris[number:].to_csv(folder / f"{number}.csv", index=False)
        study = {"task": "selection", "datasets": entries, "methods": ["mine.py"]}
        config = {"run": ["mine"], "studies": {"mine": study | {"split": {"folds": folds}}}}
        (folder / "mine.json").write_text(json.dumps(config))
        snakemake = [sys.executable, "-m", "snakemake", "-s", str(checkout / "Snakefile")]
        flags = ["--cores", "2", "--configfile", "mine.json", "--until", "score_fits"]
        command = ["env", f"PYTHONPATH={checkout / 'lib'}", *snakemake, *flags]
        return usage_of(command, folder).cpu_seconds


def measured(checkout: Path, source: str) -> Row:
    with ThreadPoolExecutor() as pool:
        few, more_folds, more_data = pool.map(
            partial(cpu_seconds, checkout, source), (1, 1, 4), (10, 40, 10)
        )
    return {
        "10 folds, CPU s": f"{few:.1f}",
        "A further fold": f"{(more_folds - few) / 30:.3f}",
        "A further fold, on further data sets": f"{(more_data - few) / 30:.3f}",
    }


def run(commit: str) -> Iterator[Row]:
    for name, checkout in {"Working tree": HOME, commit: check_out(commit)}.items():
        cpu_seconds(checkout, "def select(train, rng):\n    return [0]\n", 1, 2)  # which compiles
        for place, source in METHODS.items():
            yield {"Code": name, "The import is": place} | measured(checkout, source)
