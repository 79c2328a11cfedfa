"""The `kernel` decorator: numba compilation with a disk cache that cannot go stale."""

import gc
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from knnbench.core.caches import is_writable, writable_cache
from knnbench.core.fingerprint import PACKAGE, code_fingerprint
from knnbench.neighbours.kernel_compiler import KernelCompiler
from knnbench.neighbours.kernel_files import KernelFiles

Function = TypeVar("Function", bound=Callable[..., Any])
# These are called when a kernel that Python needs is being compiled by another process.
before_waiting: list[Callable[[], None]] = []
_our_fingerprint = cache(code_fingerprint)  # our modules are imported once, with all their kernels


@cache
def _built_in_folder() -> Path:
    """Return the cache for this CPU. It has a sub-folder for each version of each module."""
    machine = (
        llvm.get_host_cpu_name(),
        llvm.get_host_cpu_features().flatten(),
        numba.config.CPU_NAME,
        numba.config.CPU_FEATURES,
    )
    digest = hashlib.sha256(repr((str(PACKAGE), numba.__version__, machine)).encode())
    return writable_cache(f"kernels-{digest.hexdigest()[:16]}", numba.config.CACHE_DIR)


@cache
def cache_folder() -> Path:
    """Return the cache for users' kernels. They may call any of ours, so it depends on them all."""
    digest = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py")):
        source = path.read_bytes()
        if b"@kernel" in source or b"@intrinsic" in source:
            digest.update(source)
    return _built_in_folder() / f"users-{digest.hexdigest()[:16]}"


def _cache_files(numbas_own: Callable[..., Any], cache_path: str, **details: Any) -> Any:
    """Use `KernelFiles` within our cache, where a method's own `njit(cache=True)` is stored too."""
    is_ours = Path(cache_path).absolute().is_relative_to(_built_in_folder())
    return (KernelFiles if is_ours else numbas_own)(cache_path, **details)


caching.IndexDataCacheFile = partial(_cache_files, caching.IndexDataCacheFile)


def _compile(function: Function, **options: Any) -> Function:
    # numba compiles callees and constants into a kernel, so the folder depends on all that the
    # module imports.
    is_ours, previous = _is_ours(function), numba.config.CACHE_DIR
    root = _built_in_folder() if is_ours else cache_folder()
    if not is_ours and Path(previous).is_relative_to(root):
        # the job's folder, which also depends on the files that the method reads
        root = Path(previous)
    folder = root / (_our_fingerprint if is_ours else code_fingerprint)(function.__module__)
    if is_ours:  # our kernels are never passed as values, so they need no C wrapper
        options |= {"no_cfunc_wrapper": True, "pipeline_class": KernelCompiler}
    dispatcher = _dispatcher(function, folder, options)
    if is_ours and dispatcher is not function:
        unwrapped = options | {"no_cpython_wrapper": True}
        _serve_kernels(
            dispatcher, cache(lambda: _dispatcher(function, folder / "callees", unwrapped))
        )
    return cast(Function, dispatcher)


def _is_ours(function: Callable[..., Any]) -> bool:
    return function.__module__.startswith("knnbench.")


def _dispatcher(function: Callable[..., Any], folder: Path, options: dict[str, Any]) -> Any:
    # Given a folder that it cannot write, numba would pick one of its own, which can go stale.
    is_cached, previous = is_writable(folder), numba.config.CACHE_DIR
    # The setting is changed only while decorating, so other packages keep their own folder.
    numba.config.CACHE_DIR = str(folder)
    try:
        # No fastmath: it reorders sums differently on each CPU, which would decide ties.
        dispatcher = numba.njit(cache=is_cached, error_model="numpy", **options)(function)
    finally:
        numba.config.CACHE_DIR = previous
    if dispatcher is not function:  # it is the function under NUMBA_DISABLE_JIT
        name = folder / function.__qualname__
        # A caller's lock is held while its callee's is taken. Our kernels never call each other in
        # a cycle, so each has its own lock. Users' kernels might, so they share one to avoid a
        # deadlock.
        lock = Path(f"{name}.lock") if _is_ours(function) else cache_folder() / "lock"
        if is_cached:
            dispatcher.compile = partial(_compile_once, dispatcher.compile, name, lock)
        if _is_ours(function):
            dispatcher.compile = partial(_compile_for_any_value, dispatcher.compile)
        if _is_ours(function) and is_cached:
            dispatcher._cache.load_overload = partial(_load, dispatcher._cache)
    return dispatcher


def _load(stored: caching.Cache, signature: Any, context: Any) -> Any:
    """Load a kernel without importing the rest of the compiler, which would also import SciPy.

    Machine code needs only numba's runtime, unless it hashes text, which none of our kernels does.
    """
    rtsys.initialize(context)
    return stored._load_overload(signature, context)


def _serve_kernels(dispatcher: Any, unwrapped: Callable[[], Any]) -> None:
    """Have other kernels call a version without the wrapper that converts Python's objects.

    Most kernels are called only by others, and their wrappers take long to compile. A version that
    Python has already called is used as it is.
    """

    def version_for(types: Any) -> Any:
        is_compiled = tuple(map(numba.types.unliteral, types)) in dispatcher.overloads
        return dispatcher if is_compiled else unwrapped()

    kind = type(dispatcher)
    dispatcher.get_call_template = lambda types, keywords: kind.get_call_template(
        version_for(types), types, keywords
    )
    dispatcher.get_overload = lambda types: kind.get_overload(version_for(types), types)


def _compile_for_any_value(compile_or_load: Callable[[Any], Any], signature: Any) -> Any:
    """Keep numba from compiling a kernel again for each constant that is passed to it."""
    return compile_or_load(tuple(map(numba.types.unliteral, signature)))


def _compile_once(
    compile_or_load: Callable[[Any], Any], name: Path, lock: Path, signature: Any
) -> Any:
    """When many jobs start together, let one compile while the others wait and load its work."""
    done = name.with_name(hashlib.sha256(f"{name.name}{signature}".encode()).hexdigest()[:16])
    if done.exists():
        return compile_or_load(signature)
    is_outermost = not global_compiler_lock.is_locked()
    with global_compiler_lock, _without_collecting(), ExitStack() as held:
        # The lock only saves time. Where files cannot be locked, each job compiles for itself.
        with suppress(OSError, NotImplementedError):
            file_lock = _file_lock(lock, os.getpid())
            try:
                held.enter_context(file_lock.acquire(timeout=0))
            except TimeoutError:
                for callback in before_waiting if is_outermost else ():
                    callback()
                held.enter_context(file_lock)
        compiled = compile_or_load(signature)
        with suppress(OSError):
            done.touch()
    return compiled


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Look for the compiler's garbage once, and not each time that it has made a few objects."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.collect(1)
            gc.enable()


@cache
def _file_lock(path: Path, process: int) -> Any:
    """Return a lock for this process, since a forked child may not use its parent's."""
    from filelock import FileLock  # slow to import, and not needed once the cache is warm

    return FileLock(path)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code on disk."""
    return _compile(function)


def kernel_in_place(function: Function) -> Function:
    """`kernel` for a function that creates no array, and so can skip reference counting.

    Counting costs two atomic operations for each array passed or sliced, which is more than the
    work itself in a kernel that is called once a row. Threads may run it at the same time.
    """
    return _compile(function, _nrt=False, nogil=True)


def kernel_inlined(function: Function) -> Function:
    """`kernel_in_place` for a step so short that passing its arguments would take longer."""
    return _compile(function, _nrt=False, forceinline=True)


def kernel_for_threads(function: Function) -> Function:
    """`kernel` for a function that several threads run at once, each on its own part."""
    return _compile(function, nogil=True)
