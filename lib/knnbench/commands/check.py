"""Test that a method gives valid, repeatable output on awkward data, and changes no input."""

from argparse import ArgumentParser, Namespace

from knnbench.commands.parameters import add_params_argument, given_params
from knnbench.core.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("method", metavar="FILE", help="a file, a built-in name or a dotted path")
    add_params_argument(parser)


def run(arguments: Namespace) -> None:
    from knnbench.methods import parameter_checks
    from knnbench.tasks.common.contract import breach, cases
    from knnbench.tasks.common.lookup import find_methods

    given, found, failed = given_params(arguments), find_methods(arguments.method), 0
    # A file may define functions for several tasks. Those that take the parameters are checked.
    methods = [each for each in found if given.keys() <= each.defaults.keys()] or found[:1]
    for method in methods:
        params = parameter_checks.resolve_params(method, given)
        if len(found) > 1:
            print(f"As a {method.task} method:")
        for case in cases(method.task):
            # Print the name first, so that it is visible if compiled code hangs or crashes.
            print(f"{case.name}: ", end="", flush=True)
            problem = breach(method, params, case)
            print(f"FAILED: {problem}" if problem else "ok")
            failed += bool(problem)
    if failed:
        raise InputError(f"{arguments.method} failed {failed} of these checks")
