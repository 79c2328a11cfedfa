"""Usage: score.py SPEC REPEAT FIRST-LAST OUTPUT TABLE PARTS"""

import sys
from pathlib import Path

from knnbench.run.startup import import_numba, shared_imports

with shared_imports():
    import_numba()
    from knnbench.core.errors import exit_on_input_error
    from knnbench.run.score import main
    from knnbench.run.supervisor import continue_supervised

continue_supervised(Path(sys.argv[4]))
with exit_on_input_error():
    main()
