"""A template is a job's script that has made its imports, and forks for each job that it is sent.

It runs no job itself, so every job starts from the same state. The job server starts it with a
socket for its standard input, and closes that socket when the template is not needed any more.
"""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from knnbench.run.handover import NUMBER, TEMPLATE_VARIABLE, read_job
from knnbench.run.supervisor import become_worker

_DESCRIPTORS = 5  # the connection to the job's own process, the job, and its standard streams


def continue_for_each_job(before_fork: Callable[[], None]) -> None:
    """In a template, return in a new process for each job. In any other process, just return."""
    if not os.environ.pop(TEMPLATE_VARIABLE, None):
        return
    server = socket.socket(fileno=0)
    while server.recv(1, socket.MSG_PEEK):
        before_fork()
        descriptors = socket.recv_fds(server, 1, _DESCRIPTORS)[1]
        if not os.fork():
            server.detach()
            return _continue_as_job(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        _collect_children(os.WNOHANG)
    _collect_children(0)
    os._exit(0)


def _collect_children(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _continue_as_job(connection: int, job: int, *streams: int) -> None:
    """Fork again, and return in the worker. This process reports how the worker has ended."""
    caller = socket.socket(fileno=connection)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    parent = os.getpid()
    if not (worker := os.fork()):
        become_worker()
        if os.getppid() != parent:  # the job was cancelled while it waited for the template
            os._exit(1)
        if generator := sys.modules.get("numpy.random"):
            generator.seed()  # or every job would draw the same numbers from the global generator
        caller.close()
        sys.argv[:] = read_job(job)[0]
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        for descriptor in (job, *streams):
            os.close(descriptor)
        return
    try:
        caller.sendall(NUMBER.pack(worker))
        threading.Thread(target=_exit_with, args=[caller], daemon=True).start()
        caller.sendall(NUMBER.pack(os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])))
    finally:
        os._exit(0)


def _exit_with(caller: socket.socket) -> None:
    """Exit as soon as the caller is killed. The system then kills the worker."""
    with suppress(OSError):
        caller.recv(1)
    os._exit(0)
