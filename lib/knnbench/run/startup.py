"""Starting a job quickly: most of a short job's time would go into imports."""

import gc
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from knnbench.run import handover

_BLAS = "scipy.linalg.cython_blas"


@contextmanager
def shared_imports() -> Iterator[None]:
    """Run the block, which holds a script's imports, only once for all of its jobs in a local run.

    The code after the block runs once for each job, in a process of its own. If there is no job
    server, as on a cluster, the script simply runs from top to bottom.
    """
    handover.exit_after_handing_over()
    # Imports create objects that live to the end. The collector would go through them again and
    # again, and would copy their memory in every fork.
    gc.disable()
    from knnbench.run import libraries, template

    libraries.start()
    yield
    libraries.import_planned()
    gc.enable()
    template.continue_for_each_job()


def import_numba() -> None:
    """Import numba and prepare it to load kernels, without work that few kernels need."""
    # Loading any kernel imports this module, which imports all of scipy.linalg to learn whether
    # `np.convolve` may use BLAS. Kernels that call `np.dot` still find BLAS when they are compiled.
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        importlib.import_module("numba.np.arraymath")
    finally:
        del sys.modules[_BLAS]
    importlib.import_module("numba.core.registry").cpu_target.target_context.refresh()
    importlib.import_module("numpy.ma")  # or numba would, at a kernel's first call, on the clock
