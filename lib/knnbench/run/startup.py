"""Starting and ending a job quickly: most of a short job's time would go into imports."""

import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from knnbench.run import handover

_BLAS = "scipy.linalg.cython_blas"
_BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
_has_succeeded = False


@contextmanager
def shared_imports() -> Iterator[None]:
    """Run the block, which holds a script's imports, only once for all of its jobs in a local run.

    The code after the block runs once for each job, in a process of its own. If there is no job
    server, as on a cluster, the script simply runs from top to bottom.
    """
    handover.exit_after_handing_over()
    atexit.register(_before_exit)  # the first handler to be registered is the last to run
    # Imports create objects that live to the end. The collector would go through them again and
    # again, and would copy their memory in every fork.
    gc.disable()
    from knnbench.run import kernels, libraries, template

    yield
    libraries.import_planned()
    kernels.notes.open()
    kernels.list_shared()
    gc.enable()
    template.continue_for_each_job(before_fork=load_noted)


def load_noted() -> None:
    """Load the libraries and the kernels that earlier forks of this process have needed."""
    from knnbench.run import kernels, libraries

    libraries.import_noted()
    kernels.load_noted()
    gc.freeze()


@contextmanager
def whole_job() -> Iterator[None]:
    """Run the rest of a script. An input error ends it with the message alone."""
    global _has_succeeded
    from knnbench.core.errors import exit_on_input_error

    with exit_on_input_error():
        yield
    _has_succeeded = True


def _before_exit() -> None:
    """Exit without unloading the libraries, which would take longer than a small fold.

    A user's modules still end as usual, so any files that they have left open are written.
    """
    if not _has_succeeded:
        return
    import ctypes

    from knnbench.run import kernels, libraries

    libraries.note_imports()
    kernels.note_loaded(libraries.new_modules())
    for module in libraries.users_modules():
        while vars(module):
            vars(module).popitem()  # from the end, so that objects go before the imports they use
    gc.collect()
    streams = [each for each in gc.get_objects() if issubclass(type(each), _BUFFERED)]
    for stream in (*streams, sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with suppress(AttributeError, OSError, ValueError):  # it is missing or closed
            stream.flush()  # type: ignore[union-attr]
    ctypes.CDLL(None).fflush(None)
    os._exit(0)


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
