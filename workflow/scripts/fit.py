"""Usage: fit.py SPEC REPEAT FIRST-LAST OUTPUT TABLE PARTS

A bundle's SPEC holds those of its runs, by their folders.
"""

from knnbench.run.startup import import_numba, shared_imports

with shared_imports():
    import_numba()
    from knnbench.core.errors import exit_on_input_error
    from knnbench.run.fit_job import main

with exit_on_input_error():
    main()
