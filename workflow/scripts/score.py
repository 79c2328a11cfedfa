"""Usage: score.py SPEC REPEAT FIRST-LAST OUTPUT TABLE PARTS"""

import sys
from pathlib import Path

from knnbench.core.errors import exit_on_input_error
from knnbench.run.startup import import_quickly
from knnbench.run.supervisor import continue_supervised

continue_supervised(Path(sys.argv[4]))
import_quickly("knnbench.run.score")
from knnbench.run.score import main  # noqa: E402

with exit_on_input_error():
    main()
