"""Usage: run_job.py SPEC folds|strata REPEAT FIRST-LAST OUTPUT TABLE PARTS [STRATUM...]"""

import json
import os
import sys
from pathlib import Path

from knnbench.core.errors import exit_on_input_error
from knnbench.run.startup import import_numba_quickly

import_numba_quickly()
from knnbench.run.fit import run_job  # noqa: E402

spec, unit, repeat, numbers = sys.argv[1:5]
output, *inputs = map(Path, sys.argv[5:])
first, last = map(int, numbers.split("-"))
limit = json.loads(os.environ.get("_KNNBENCH_TIME_LIMIT", "null"))
with exit_on_input_error():
    run_job(json.loads(spec), unit, int(repeat), range(first, last + 1), inputs, output, limit)
