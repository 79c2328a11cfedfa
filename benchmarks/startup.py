"""The wall-clock time of very short jobs without a job server, against importing numba."""

import sys
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.timing import Row, execute, side_by_side
from benchmarks.workspace import workspace


def run() -> Iterator[Row]:
    # The second method loads every kernel that a selection needs.
    methods = [
        "1nn",
        {"name": "ssma, 20 evaluations", "method": "ssma", "params": {"evaluations": 20}},
    ]
    with workspace() as space:
        study = space.plan(task="selection", datasets=["iris-sklearn"], methods=methods)
        space.prepare(study)
        for each in study.runs:
            theirs, ours = side_by_side(
                21,
                partial(execute, [sys.executable, "-c", "import numba"], space.folder),
                partial(execute, space.job(each), space.folder),
                clock=time.perf_counter,
            )
            yield {
                "Job": each.variant.name,
                "Importing numba, s": f"{theirs:.2f}",
                "The job, s": f"{ours:.2f}",
                "Times as long": f"{ours / theirs:.2f}",
            }
