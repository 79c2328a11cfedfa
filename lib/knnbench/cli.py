"""The `knnbench` command."""

import argparse
import atexit
import gc
import importlib
import os
import signal
import sys
from importlib.metadata import version

from knnbench.core.errors import exit_on_input_error
from knnbench.home import HOME
from knnbench.methods.import_scope import ImportScope

COMMANDS = (
    *("fit", "predict", "reduce", "convert"),
    *("init", "methods", "datasets", "check", "inspect"),
    *("status", "partial", "report", "plot", "predictions", "export"),
    *("merge", "forget", "prune", "compare"),
)


def _collect_garbage_rarely() -> None:
    """Imports make many lasting objects, and going through them is a third of a short command."""

    @atexit.register
    def skip_last_collection() -> None:
        # The files that a user's method has left open may be closed only by that collection.
        if not ImportScope.current:
            gc.freeze()

    gc.set_threshold(1_000_000)


def main(argv: list[str] | None = None) -> None:
    if argv is None:  # the command is the whole process
        _collect_garbage_rarely()
    parser = argparse.ArgumentParser(
        prog="knnbench",
        description="Tools for nearest-neighbour studies. To run a study, use `snakemake`.",
        epilog=f"The manual starts at {HOME / 'README.md'}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"knnbench {version('knnbench')}")
    commands = parser.add_subparsers(required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"knnbench.commands.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    try:
        try:
            arguments = parser.parse_args(argv)
            with exit_on_input_error():
                arguments.run(arguments)
        finally:
            if sys.stdout:  # or Python would, at exit, where nothing can catch the error
                sys.stdout.flush()
    except BrokenPipeError:  # the reader has seen enough, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
