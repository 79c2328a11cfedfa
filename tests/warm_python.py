"""A stand-in for the `python` command that has already imported the large libraries.

Snakemake and the templates of its jobs would spend most of their time on imports. The stand-in asks
a server for a fork instead, which takes over the caller's arguments, environment, folder, standard
streams and process group. There are three servers:

- `light` has imported only what a fit job needs. Such a job forks often, and a small process forks
  several times faster.
- `bare` has imported the libraries and nothing of knnbench, so each fork reads our code anew. It
  serves the callers that set PYTHONPATH.
- `full` has imported the libraries and knnbench, and serves all other callers.

Tests of what a process imports, of signals and of Python's own path use the real interpreter.
"""

import atexit
import gc
import importlib
import marshal
import os
import runpy
import select
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace

LIBRARIES = (
    "imblearn", "jinja2", "jsonschema", "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg", "matplotlib.figure", "numba", "pandas", "platformdirs",
    "pulp", "pyarrow.dataset", "pyarrow.parquet", "requests", "scipy.stats", "sklearn.datasets",
    "snakemake.cli", "snakemake.workflow", "statsmodels.stats.anova", "yte",
)  # fmt: skip
JOB_MODULES = (
    "methods.selection.one_nn", "run.fit_job", "run.kernels", "run.score", "run.template",
    "tasks.selection",
)  # fmt: skip
OTHER_MODULES = (
    "cli", "commands.status", "data.loading", "engine.attachment", "engine.software",
    "engine.status", "report.study", "run.collect", "run.prepare",
)  # fmt: skip
SERVERS = ("light", "bare", "full")
# A job that hands itself over to Snakemake's job server imports little, and needs no fork.
STAND_IN = """#!/bin/sh
case "$_KNNBENCH_JOB_SERVER$1 $2 $_KNNBENCH_LIBRARIES" in
    "-P "*learn* | "-P "*pandas* | "-P "*scipy*) server=full ;;
    "-P "*/scripts/fit.py* | "-P "*/scripts/score.py*) server=light ;;
    "-m snakemake "* | "-P "*) server=full ;;
    *) exec {python} "$@" ;;
esac
[ -z "$PYTHONPATH" ] || server=bare
exec {python} -I -S -c {client} {folder}/$server "$@"
"""
CLIENT = """
import marshal, os, socket, sys
server = socket.socket(socket.AF_UNIX)
server.connect(sys.argv[1])
socket.send_fds(server, [b"."], [0, 1, 2])
server.sendall(marshal.dumps((sys.argv[2:], dict(os.environ), os.getcwd(), os.getpgrp())))
server.shutdown(socket.SHUT_WR)
sys.exit(server.recv(1)[0])
"""


@cache
def warm_python():
    """Start the servers, which end with this process, and return the path of the stand-in."""
    folder = Path(tempfile.mkdtemp(prefix="warm-python-"))
    stand_in = folder / "python"
    words = {"python": sys.executable, "client": CLIENT, "folder": str(folder)}
    stand_in.write_text(STAND_IN.format_map({key: shlex.quote(words[key]) for key in words}))
    stand_in.chmod(0o755)
    with ExitStack() as opened:
        sockets = (socket.create_server(str(folder / n), family=socket.AF_UNIX) for n in SERVERS)
        listeners = [opened.enter_context(each).fileno() for each in sockets]
        server = subprocess.Popen(
            [sys.executable, "-P", __file__, *map(str, listeners), stand_in],
            stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=listeners,
        )  # fmt: skip
    atexit.register(shutil.rmtree, folder)
    atexit.register(server.communicate)
    return str(stand_in)


def _import_for_jobs():
    for name in JOB_MODULES:
        importlib.import_module(f"knnbench.{name}")
    sys.modules["knnbench.run.fit_job"].prepare_checks()
    sys.modules["knnbench.run.score"].prepare_checks()


def _become_a_server():
    """Return once in each server, with its name and the IDs of the servers that it forked."""
    importlib.import_module("numba.core.registry").cpu_target.target_context.refresh()
    importlib.import_module("numpy.random")
    if not (light := os.fork()):
        _import_for_jobs()
        return "light", []
    for name in LIBRARIES:
        importlib.import_module(name)
    sys.modules["snakemake.cli"].get_argument_parser()  # which looks for plugins
    if full := os.fork():
        return "bare", [light, full]
    _import_for_jobs()
    for name in OTHER_MODULES:
        importlib.import_module(f"knnbench.{name}")
    sys.modules["knnbench.plan.config"].as_config({})  # which reads the schema
    sys.modules["knnbench.tasks.common.lookup"].all_tasks()
    return "full", []


def _next_connection(listener, servers):
    """Fork for each caller, and return in the fork. Each caller is sent its fork's exit status.

    The server exits once standard input is closed.
    """
    callers = {}
    while True:
        ready = select.select([listener, sys.stdin], [], [], 0.01 if callers else None)[0]
        for worker in list(callers):
            if (ended := os.waitpid(worker, os.WNOHANG))[0]:
                status = os.waitstatus_to_exitcode(ended[1])
                with callers.pop(worker) as caller, suppress(OSError):  # it may have been killed
                    caller.send(bytes([status if status >= 0 else 128 - status]))
        if sys.stdin in ready:
            for server in servers:  # or their CPU time would be missing from that of the tests
                os.waitpid(server, 0)
            os._exit(0)
        if ready:
            connection = listener.accept()[0]
            if not (worker := os.fork()):
                for other in (listener, *callers.values()):
                    other.close()
                return connection
            callers[worker] = connection


def _become_caller(connection):
    """Take over the caller's state, and return its arguments."""
    streams = socket.recv_fds(connection, 1, 3)[1]
    with connection.makefile("rb") as request:
        arguments, environment, folder, group = marshal.loads(request.read())
    os.setpgid(0, group)
    connection.send(b"")  # fails if the caller was killed before this process joined its group
    connection.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.modules["numba"].config.reload_config()
    sys.modules["numpy"].random.seed()
    return arguments


def _leave(ending):
    """Exit without taking the libraries apart, which would take longer than most jobs."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(ending.code if isinstance(ending.code, int) else int(ending.code is not None))


def main():
    ending = SimpleNamespace(code=1)  # that of an exception which nothing catches
    atexit.register(_leave, ending)  # the first to be registered is the last to run
    gc.disable()
    *descriptors, stand_in = sys.argv[1:]
    listeners = dict(zip(SERVERS, map(int, descriptors), strict=True))
    name, servers = _become_a_server()
    listener = socket.socket(fileno=listeners.pop(name))
    for other in listeners.values():
        os.close(other)
    sys.executable = stand_in  # so that Snakemake starts its jobs in the same way
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    option, *sys.argv = _become_caller(_next_connection(listener, servers))
    try:
        if option == "-m":
            sys.path.insert(0, str(Path.cwd()))
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(sys.argv[0], run_name="__main__")
        sys.exit()
    except SystemExit as stop:
        ending.code = stop.code
        raise


if __name__ == "__main__":
    main()
