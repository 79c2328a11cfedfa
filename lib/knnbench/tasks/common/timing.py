"""A method's CPU seconds and its time limit, with the compiling and loading of kernels left out."""

import faulthandler
import os
import sys
import time
from typing import Any, Self

from numba.core import event

_COMPILING = "numba:compiler_lock"  # held while a kernel is compiled or loaded from the cache


def _seconds_of_children() -> float:
    """Of the programs that have been run and have ended, as by a method that wraps another tool."""
    times = os.times()
    return times.children_user + times.children_system


class Stopwatch(event.Listener):
    """`with Stopwatch() as watch: ...`, and then `watch.seconds`.

    After `limit` seconds on the wall clock it ends the process, which alone stops compiled code,
    and prints where the method was.
    """

    def __init__(self, limit: float | None = None) -> None:
        self.seconds, self._left, self._depth = 0.0, limit, 0

    def __enter__(self) -> Self:
        event.register(_COMPILING, self)
        self._resume()
        return self

    def __exit__(self, *_: object) -> None:
        self._pause()
        event.unregister(_COMPILING, self)

    def on_start(self, _: Any) -> None:
        self._depth += 1
        if self._depth == 1:
            self._pause()

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._resume()

    def _resume(self) -> None:
        if self._left is not None:
            faulthandler.dump_traceback_later(max(self._left, 1e-3), exit=True, file=sys.stderr)
        self._cpu, self._wall = time.process_time(), time.monotonic()
        self._children = _seconds_of_children()

    def _pause(self) -> None:
        self.seconds += time.process_time() - self._cpu + (_seconds_of_children() - self._children)
        if self._left is not None:
            faulthandler.cancel_dump_traceback_later()
            self._left -= time.monotonic() - self._wall
