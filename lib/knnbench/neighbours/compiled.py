"""The `kernel` decorator: numba compilation with a disk cache that cannot go stale."""

import hashlib
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_path

from knnbench.core.fingerprint import code_fingerprint
from knnbench.neighbours.kernel_files import KernelFiles

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def cache_folder() -> Path:
    """A folder for this CPU and this text of all kernels."""
    package = Path(__file__).parents[1]
    machine = (
        llvm.get_host_cpu_name(),
        llvm.get_host_cpu_features().flatten(),
        numba.config.CPU_NAME,
        numba.config.CPU_FEATURES,
    )
    digest = hashlib.sha256(repr((str(package), numba.__version__, machine)).encode())
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if b"@kernel" in source or b"@intrinsic" in source:
            digest.update(source)
    root = Path(numba.config.CACHE_DIR or user_cache_path("knnbench"))
    return root / f"kernels-{digest.hexdigest()[:16]}"


def _cache_files(numbas_own: Callable[..., Any], cache_path: str, **details: Any) -> Any:
    """Ours for all in our folder, where a job also puts a method's own `njit(cache=True)`."""
    is_ours = Path(cache_path).absolute().is_relative_to(cache_folder().absolute())
    return (KernelFiles if is_ours else numbas_own)(cache_path, **details)


caching.IndexDataCacheFile = partial(_cache_files, caching.IndexDataCacheFile)


def _compile(function: Function, **options: Any) -> Function:
    # numba freezes callees and constants into a kernel, so all that its module imports counts.
    # numba reads the folder when a function is decorated; other packages keep their own.
    root, previous = cache_folder(), numba.config.CACHE_DIR
    if not function.__module__.startswith("knnbench.") and Path(previous).is_relative_to(root):
        root = Path(previous)  # a job's, whose name stands for what the method loads and reads too
    folder = root / code_fingerprint(function.__module__)
    numba.config.CACHE_DIR = str(folder)
    try:
        # No fastmath: it reorders sums differently on each CPU, which would decide ties.
        dispatcher = numba.njit(cache=True, error_model="numpy", **options)(function)
    finally:
        numba.config.CACHE_DIR = previous
    if dispatcher is not function:  # it is the function under NUMBA_DISABLE_JIT
        name = f"{folder}.{function.__qualname__}"
        dispatcher.compile = partial(_compile_once, dispatcher.compile, name)
    return cast(Function, dispatcher)


def _compile_once(compile_or_load: Callable[[Any], Any], name: str, signature: Any) -> Any:
    """Of many jobs that start together, one compiles; the others wait and load its work."""
    done = cache_folder() / hashlib.sha256(f"{name}{signature}".encode()).hexdigest()[:16]
    if done.exists():
        return compile_or_load(signature)
    with global_compiler_lock, _folder_lock(os.getpid()):
        compiled = compile_or_load(signature)
        done.touch()
    return compiled


@cache
def _folder_lock(process: int) -> AbstractContextManager[Any]:
    """One for each process: a forked child may not use its parent's."""
    from filelock import FileLock  # slow to import, and not needed once the cache is warm

    return FileLock(cache_folder() / "lock")


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk."""
    return _compile(function)


def kernel_in_place(function: Function) -> Function:
    """`kernel` for a function that creates no array, and so can skip reference counting.

    Counting costs two atomic operations for each array passed or sliced, which is more than the
    work itself in a kernel that is called once a row.
    """
    return _compile(function, _nrt=False)


def kernel_inlined(function: Function) -> Function:
    """`kernel_in_place` for a step so short that passing its arguments would take longer."""
    return _compile(function, _nrt=False, forceinline=True)


def kernel_for_threads(function: Function) -> Function:
    """`kernel` for a function that several threads run at once, each on its own part."""
    return _compile(function, nogil=True)
