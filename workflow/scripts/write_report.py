"""Usage: write_report.py FOLDS PUBLISHED OUTPUT"""

import sys
from pathlib import Path

from knnbench.run.startup import shared_imports, whole_job

with shared_imports():
    from knnbench.report.study import write_report

with whole_job():
    write_report(*map(Path, sys.argv[1:]))
