"""Usage: fit.py SPEC REPEAT FIRST-LAST OUTPUT TABLE PARTS

A bundle's SPEC holds those of its runs, by their folders.
"""

from knnbench.run.startup import import_numba, shared_imports, whole_job

with shared_imports():
    import_numba()
    from knnbench.run.fit_job import main, prepare_checks

    prepare_checks()

with whole_job():
    main()
