"""Handing a job over to the job server of a local run (`engine/job_server.py`).

The process that Snakemake has started sends its arguments and its standard streams, and then stands
in for the fork that does the work: it passes signals on, and exits with that fork's status. Every
job imports this module first, so it imports very little.
"""

import marshal
import os
import resource
import signal
import socket
import struct
import sys
from contextlib import suppress

SERVER_VARIABLE = "_KNNBENCH_JOB_SERVER"  # holds the socket's name, a space, and `own_limits()`
TEMPLATE_VARIABLE = "_KNNBENCH_TEMPLATE"  # is set in a process that the server has started
NUMBER = struct.Struct("i")  # the fork's process ID is sent back first, and then its exit status
_CREDENTIALS = struct.Struct("iII")  # the IDs of a process, its user and its group


def exit_after_handing_over() -> None:
    """Have the server run this job, and exit. Return if no fork of the server's has started it."""
    name, _, limits = os.environ.pop(SERVER_VARIABLE, "").partition(" ")
    if not name or limits != own_limits():
        return
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(f"\0{name}")
            if not is_same_user(server):
                return
            _send_job(server)
            worker = _receive_number(server)
        except OSError:
            return
        if worker is not None:
            os._exit(_stand_in(server, worker))


def own_limits() -> str:
    """Describe what `ulimit`, `umask`, `nice` and `taskset` set. A fork has the server's values."""
    os.umask(umask := os.umask(0o077))
    kinds = (getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_"))
    return repr([*map(resource.getrlimit, kinds), umask, os.nice(0), os.sched_getaffinity(0)])


def is_same_user(connection: socket.socket) -> bool:
    """Check who is at the other end, since any user can reach a socket that has no file."""
    peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    return _CREDENTIALS.unpack(peer)[1] == os.geteuid()


def _send_job(server: socket.socket) -> None:
    with os.fdopen(os.memfd_create("job"), "wb") as job:
        job.write(marshal.dumps((sys.argv, dict(os.environ), os.getcwd())))  # noqa: PTH109
        job.flush()
        socket.send_fds(server, [b"."], [job.fileno(), 0, 1, 2])


def read_job(descriptor: int) -> tuple[list[str], dict[str, str], str]:
    """Return the arguments, the environment and the working folder that a job has sent."""
    return marshal.loads(os.pread(descriptor, os.fstat(descriptor).st_size, 0))


def _receive_number(server: socket.socket) -> int | None:
    received = server.recv(NUMBER.size, socket.MSG_WAITALL)
    return NUMBER.unpack(received)[0] if received else None


def _stand_in(server: socket.socket, worker: int) -> int:
    """Wait for the worker, and return its exit status as a shell would give it."""

    def pass_on(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(worker, number)

    for stop in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, pass_on)
    status = _receive_number(server)
    if status is None:  # the worker's parent was killed, which kills the worker too
        status = -signal.SIGKILL
    return status if status >= 0 else 128 - status
