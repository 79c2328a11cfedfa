"""Test that a method gives valid, repeatable output on awkward data, and changes no input."""

from argparse import ArgumentParser, Namespace

from knnbench.commands.parameters import add_params_argument, given_params
from knnbench.core.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("method", metavar="FILE", help="a file, a built-in name or a dotted path")
    parser.add_argument(
        "--task", help="the task to check it for; needed if a file is written for label sets"
    )
    add_params_argument(parser)


def run(arguments: Namespace) -> None:
    from knnbench.methods import parameter_checks
    from knnbench.tasks.common.contract import breach, cases
    from knnbench.tasks.common.lookup import find_method, find_methods

    given, name, task, failed = given_params(arguments), arguments.method, arguments.task, 0
    found = [find_method(name, task)] if task else find_methods(name)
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
        tasks = " and ".join(method.task for method in methods)
        hint = "; for another task, add --task" * (not task)
        raise InputError(f"{name} failed {failed} of these checks, as a {tasks} method{hint}")
