"""A job's work in a process of its own, so that its end is always told and leaves nothing running.

A time limit or a crash ends that process at once, with no chance to clean up.
"""

import ctypes
import faulthandler
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def continue_supervised(output: Path) -> None:
    """Returns in the child, which is to write `output`. The parent waits for it, and exits."""
    _prctl(_SET_CHILD_SUBREAPER, 1)  # orphans become ours, even those in a session of their own
    if not (worker := os.fork()):
        _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        faulthandler.enable()
        return
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda number, _: os.kill(worker, number))
    while (ended := os.wait())[0] != worker:
        pass
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.SIG_IGN)
    status = os.waitstatus_to_exitcode(ended[1])
    if status or not output.exists():
        _end_descendants()
    if status < 0 and -status not in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
        sys.exit(
            f"\nknnbench: the job crashed ({signal.strsignal(-status)}); the log shows where it was"
        )
    if not status and not output.exists():
        sys.exit("\nknnbench: the method ended its process before it gave a result")
    sys.stderr.flush()
    os._exit(status if status >= 0 else 128 - status)


def _end_descendants() -> None:
    import psutil  # only a job that has failed pays for this

    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        if psutil.wait_procs(descendants, timeout=5)[1]:
            return  # not ours to end
