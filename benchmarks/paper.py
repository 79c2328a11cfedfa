"""`snakemake --cores 2 ssma-paper` in an empty folder, with no kernel compiled yet."""

from collections.abc import Iterator

from benchmarks.measure import Row, usage_of
from benchmarks.workspace import workspace
from knnbench.store import layout
from knnbench.store.results import load_results


def run() -> Iterator[Row]:
    with workspace() as space:
        cold = ["env", f"NUMBA_CACHE_DIR={space.folder / 'kernels'}"]
        used = usage_of([*cold, *space.snakemake, "--", "ssma-paper"], space.folder)
        folds = load_results(space.folder / layout.COLLECTED.format(study="ssma-paper")).folds
    yield {
        "Fold results": len(folds),
        "Minutes": f"{used.seconds / 60:.1f}",
        "Largest process, MB": f"{used.peak_mb:,.0f}",
    }
