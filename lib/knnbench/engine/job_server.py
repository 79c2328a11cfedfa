"""The job server of a local run, through which jobs share their imports.

Importing numba, pandas or scikit-learn takes longer than most jobs. So each job hands itself over
to this thread of Snakemake's process (`run/handover.py`), which passes it to a template that has
made the imports and forks for it (`run/template.py`). Jobs share a template if they have the same
script, environment and working folder. The environment includes a fingerprint of the user's code
(`plan/libraries.py`), so no user's method sees the imports of another.
"""

import atexit
import os
import secrets
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

from knnbench.core.fingerprint import PACKAGE, fingerprint
from knnbench.run.handover import (
    SERVER_VARIABLE,
    TEMPLATE_VARIABLE,
    is_same_user,
    own_limits,
    read_job,
)

_MOST_TEMPLATES = 6  # each holds up to about 200 MB, which it shares with its jobs
_DESCRIPTORS = 4  # the job and its standard streams


class _Template:
    def __init__(self, script: str, environment: dict[str, str], folder: str) -> None:
        self.channel, its_end = socket.socketpair()
        # If an import fails, the job makes it again by itself, and its log gets the error.
        with its_end:
            self.process = subprocess.Popen(
                [sys.executable, "-P", script],
                env=environment | {TEMPLATE_VARIABLE: "1"},
                cwd=folder,
                stdin=its_end.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )


class JobServer:
    """Serves the jobs that this process starts from now on, until it exits."""

    def __init__(self) -> None:
        name = f"knnbench-{secrets.token_hex(16)}"
        self._listener = socket.create_server(f"\0{name}", family=socket.AF_UNIX, backlog=4096)
        self._templates: dict[str, _Template] = {}  # the most recently used comes last
        self._processes: list[subprocess.Popen[bytes]] = []
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        os.environ[SERVER_VARIABLE] = f"{name} {own_limits()}"
        atexit.register(self.close)

    def close(self) -> None:
        """Wait for the templates, so that the jobs' CPU time counts toward this process's."""
        atexit.unregister(self.close)
        os.environ.pop(SERVER_VARIABLE, None)
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        for template in self._templates.values():
            template.channel.close()
        for process in self._processes:
            process.wait()

    def _serve(self) -> None:
        """Pass jobs on. After an error, the job's connection is closed and it runs by itself."""
        with self._listener, suppress(OSError):
            while True:
                with self._listener.accept()[0] as caller, suppress(OSError):
                    if is_same_user(caller):
                        self._pass_on(caller)

    def _pass_on(self, caller: socket.socket) -> None:
        with ExitStack() as received:
            descriptors = socket.recv_fds(caller, 1, _DESCRIPTORS)[1]
            for descriptor in descriptors:
                received.callback(os.close, descriptor)
            if len(descriptors) == _DESCRIPTORS:
                arguments, environment, folder = read_job(descriptors[0])
                template = self._template_for(arguments[0], environment, folder)
                socket.send_fds(template.channel, [b"."], [caller.fileno(), *descriptors])

    def _template_for(self, script: str, environment: dict[str, str], folder: str) -> _Template:
        key = fingerprint(script, environment, folder, _dates_of_our_code())
        template = self._templates.pop(key, None)
        if template and template.process.poll() is not None:
            template.channel.close()
            template = None
        if not template:
            template = _Template(script, environment, folder)
            self._processes = [each for each in self._processes if each.poll() is None]
            self._processes.append(template.process)
        self._templates[key] = template
        if len(self._templates) > _MOST_TEMPLATES:  # it ends when its present jobs have ended
            self._templates.pop(next(iter(self._templates))).channel.close()
        return template


def _dates_of_our_code() -> list[int]:
    """Return the dates of our files. After an edit, a template would hold outdated code."""
    dates = []
    for folder, subfolders, files in os.walk(PACKAGE):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        dates += [os.stat(f"{folder}/{file}").st_mtime_ns for file in sorted(files)]  # noqa: PTH116
    return dates
