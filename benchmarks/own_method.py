"""A user's method that imports scikit-learn, on small folds, against another commit.

Each study runs on two cores, up to and including its scores. A further fold costs the difference
between a study of one data set and a study of four, divided by their difference of 30 folds. That
includes reading and splitting the further data, and scoring the further fits.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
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
FOLDS, FEW, MANY = 10, 1, 4


def cpu_seconds(checkout: Path, source: str, datasets: int) -> float:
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
        config = {"run": ["mine"], "studies": {"mine": study | {"split": {"folds": FOLDS}}}}
        (folder / "mine.json").write_text(json.dumps(config))
        snakemake = [sys.executable, "-m", "snakemake", "-s", str(checkout / "Snakefile")]
        flags = ["--cores", "2", "--configfile", "mine.json", "--until", "score_fits"]
        command = ["env", f"PYTHONPATH={checkout / 'lib'}", *snakemake, *flags]
        return usage_of(command, folder).cpu_seconds


def run(commit: str) -> Iterator[Row]:
    for name, checkout in {"Working tree": HOME, commit: check_out(commit)}.items():
        cpu_seconds(
            checkout, "def select(train, rng):\n    return [0]\n", 1
        )  # compiles the kernels
        for place, source in METHODS.items():
            few, many = (cpu_seconds(checkout, source, count) for count in (FEW, MANY))
            yield {
                "Code": name,
                "The import is": place,
                f"{FEW * FOLDS} folds, CPU s": f"{few:.1f}",
                f"{MANY * FOLDS} folds, CPU s": f"{many:.1f}",
                "A further fold, CPU s": f"{(many - few) / ((MANY - FEW) * FOLDS):.3f}",
            }
