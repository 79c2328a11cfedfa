"""The `knnbench` command."""

import argparse
import importlib
import os
import signal
import sys
from importlib.metadata import version

from knnbench.core.errors import exit_on_input_error
from knnbench.home import HOME

COMMANDS = (
    *("fit", "predict", "reduce", "convert"),
    *("init", "methods", "datasets", "check", "inspect"),
    *("status", "partial", "report", "plot", "predictions", "export"),
    *("merge", "forget", "prune", "compare"),
)


def main(argv: list[str] | None = None) -> None:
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
