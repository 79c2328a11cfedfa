"""Usage: fit.py SPEC REPEAT FIRST-LAST OUTPUT TABLE PARTS

A bundle's SPEC holds those of its runs, by their folders.
"""

from knnbench.core.errors import exit_on_input_error
from knnbench.run.startup import import_quickly

import_quickly("knnbench.run.fit_job")
from knnbench.run.fit_job import main  # noqa: E402

with exit_on_input_error():
    main()
