"""Usage: write_report.py FOLDS PUBLISHED OUTPUT"""

import sys
from pathlib import Path

from knnbench.run.startup import shared_imports

with shared_imports():
    from knnbench.core.errors import exit_on_input_error
    from knnbench.report.study import write_report

with exit_on_input_error():
    write_report(*map(Path, sys.argv[1:]))
