"""Usage: score.py SPEC REPEAT FIRST-LAST OUTPUT TABLE PARTS"""

import sys
from pathlib import Path

from knnbench.run.startup import import_numba, shared_imports, whole_job

with shared_imports():
    import_numba()
    from knnbench.run.score import main, prepare_checks
    from knnbench.run.supervisor import continue_supervised

    prepare_checks()

continue_supervised(Path(sys.argv[4]))
with whole_job():
    main()
