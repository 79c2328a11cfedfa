"""Running a job's work in a child process.

A time limit or a crash ends that process at once. The parent can still log the cause, end any
processes that were left behind, and go on with the other folds.
"""

import ctypes
import faulthandler
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from knnbench.store.spans import single_fold_file

_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
# These lines of a log tell `status` which folds a job reached, and how each of them ended.
STARTING = "--- Fold or stratum {} ---"
FAILED = "--- Failed with exit status {} ---"
INTERRUPTED = "--- Interrupted ---"
_SECONDS_FOR_A_SIGNAL = 1
_STOP_SIGNALS = {stop: signal.getsignal(stop) for stop in (signal.SIGINT, signal.SIGTERM)}
_POSTPONED = os.EX_TEMPFAIL
_may_postpone = False


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def continue_supervised(
    output: Path,
    numbers: Sequence[int] = (),
    singly: bool = False,
    between: Callable[[], None] = lambda: None,
) -> list[int]:
    """Fork, and return in the child that is to write `output`. The parent waits, and exits.

    The child gets those of `numbers` that are not stored. If it fails at one, a new child gets the
    later ones. With `singly`, each number has a child of its own. The parent calls `between`
    after one child and before the next.
    """
    due, status = _unstored(output, numbers) or list(numbers[-1:]), 0
    signals: list[int] = []  # the requests to stop that have arrived
    share = slice(1 if singly else None)
    while True:
        _prctl(_SET_CHILD_SUBREAPER, 1)  # orphans become ours, even those in a session of their own
        if due:
            announce(due[0])
        if not (worker := os.fork()):
            become_worker()
            return due[share]
        child_status = _wait_for(worker, signals)
        if signals:
            _log(INTERRUPTED)
            child_status = status = 128 + signals[0]
        elif child_status == _POSTPONED:
            os._exit(_POSTPONED)
        elif not (child_status or output.exists()) and (not due or _unstored(output, due[share])):
            child_status = _fail("the method ended its process before it gave a result")
        status = status or child_status
        if child_status:
            _end_descendants()
        due = due[1:] if singly else _unstored(output, due)[1:]
        if signals or output.exists() or not due:
            # Snakemake deletes a failed job's file, with every fold that is in it.
            os._exit(0 if output.exists() else status)
        _restore_signals()
        between()


def announce(number: int) -> None:
    """Note in the job's log that what follows is about this fold or stratum."""
    _log(STARTING.format(number))


def continue_in_turns(
    works: Sequence[str],
    marker: Path,
    tell_failure: Callable[[str], None],
    tell_postponement: Callable[[str], None],
) -> str:
    """Fork for each work in turn, and return it in the child. If all succeed, create `marker`.

    A work may `postpone` itself, unless all the others that are left have just done so.
    """
    global _may_postpone
    status, waiting, postponed = 0, deque(works), 0
    signals: list[int] = []
    while waiting:
        work = waiting.popleft()
        _may_postpone = postponed < len(waiting)
        if not (worker := os.fork()):
            become_worker()
            return work
        child_status = _wait_for(worker, signals)
        if signals:
            os._exit(128 + signals[0])
        if child_status == _POSTPONED:
            waiting.append(work)
            postponed += 1
            tell_postponement(work)
            continue
        postponed = 0
        if child_status:
            status = child_status
            tell_failure(work)
    if not status:
        marker.touch()
    os._exit(status)


def postpone() -> None:
    """End this process if other works can run first. Its work is then started again later."""
    if _may_postpone:
        os._exit(_POSTPONED)


def continue_after_trial(attempt: Callable[[], bool]) -> bool:
    """Make an attempt that may spoil a process, and return whether it succeeded.

    The attempt is made in a fork. If it succeeds, that fork returns, and this process only waits
    and exits with the fork's status. If it fails in any way, this process returns unchanged.
    """
    reader, writer = os.pipe()
    if not (worker := os.fork()):
        become_worker()
        with suppress(BaseException):
            if attempt():
                os.write(writer, b".")
                os.close(reader)
                os.close(writer)
                return True
        os._exit(1)
    signals: list[int] = []
    status = _exit_status(worker, signals)
    os.set_blocking(reader, False)
    with suppress(BlockingIOError):
        os.read(reader, 1)
        os._exit(status if status >= 0 else 128 - status)
    if signals:
        os._exit(128 + signals[0])
    os.close(reader)
    os.close(writer)
    _restore_signals()
    return False


def _restore_signals() -> None:
    for stop, handler in _STOP_SIGNALS.items():
        signal.signal(stop, handler)


def become_worker() -> None:
    """Make this fork heed signals as a new process would, and end if its parent does."""
    _restore_signals()
    _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    faulthandler.enable()


def _unstored(output: Path, numbers: Sequence[int]) -> list[int]:
    return [number for number in numbers if not single_fold_file(output, number).exists()]


def _exit_status(worker: int, signals: list[int]) -> int:
    """Wait for the worker. Requests to stop are passed on to it, and added to `signals`."""

    def pass_on(number: int, _: object) -> None:
        signals.append(number)
        with suppress(ProcessLookupError):  # the same signal may have just ended the worker
            os.kill(worker, number)

    for stop in _STOP_SIGNALS:
        signal.signal(stop, pass_on)
    while (ended := os.wait())[0] != worker:
        pass
    for stop in _STOP_SIGNALS:
        signal.signal(stop, lambda number, _: signals.append(number))
    return os.waitstatus_to_exitcode(ended[1])


def _wait_for(worker: int, signals: list[int]) -> int:
    """Return 0 if the worker ended well, `_POSTPONED`, or else 1. The log says how it failed."""
    status = _exit_status(worker, signals)
    if status == _POSTPONED and _may_postpone:
        return status
    if -status in _STOP_SIGNALS and not signals:
        time.sleep(_SECONDS_FOR_A_SIGNAL)  # a scheduler signals a job's processes one at a time
    if status and not signals:
        _log(FAILED.format(status) if status > 0 else f"knnbench: {describe_signal(-status)}")
    return int(status != 0)


def describe_signal(number: int) -> str:
    """Say why a job failed, given the signal that ended its process."""
    if number == signal.SIGKILL:
        return "the job was killed (SIGKILL), as the system does when it runs out of memory"
    if number in (*_STOP_SIGNALS, signal.SIGHUP):
        return f"the job's process was ended by {signal.Signals(number).name}"
    return f"the job crashed ({signal.strsignal(number)}); the log shows where it was"


def _fail(message: str) -> int:
    _log(f"knnbench: {message}")
    return 1


def _log(line: str) -> None:
    with suppress(OSError):  # the disk may be full
        os.write(2, f"\n{line}\n".encode())


def _end_descendants() -> None:
    import psutil  # only a job that has failed pays for this

    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        if psutil.wait_procs(descendants, timeout=5)[1]:
            return  # they cannot be ended by this user
