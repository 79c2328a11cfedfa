"""Test a method: valid output, repeatable from a seed, inputs untouched, awkward data."""

from argparse import ArgumentParser, Namespace

from knnbench.core.errors import InputError, about


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("method", metavar="FILE", help="or a method's name or dotted path")
    parser.add_argument("--params", default="{}", help="as in a config: '{evaluations: 500}'")


def run(arguments: Namespace) -> None:
    from knnbench.methods import checking
    from knnbench.plan.meaning import as_it_looks
    from knnbench.plan.yaml_reading import parse_yaml
    from knnbench.tasks.common.contract import breach, cases
    from knnbench.tasks.common.lookup import find_method

    with about("--params"):
        given = as_it_looks(parse_yaml(arguments.params))
    if not isinstance(given, dict):
        raise InputError("--params takes names and values, such as '{k: 3, share: 0.5}'")
    method = find_method(arguments.method)
    params, failed = checking.resolve(method, given), 0
    for case in cases(method.task):
        # The name first, so that it is there if compiled code hangs or crashes.
        print(f"{case.name}: ", end="", flush=True)
        problem = breach(method, params, case)
        print(f"FAILED: {problem}" if problem else "ok")
        failed += bool(problem)
    if failed:
        raise InputError(f"{method.name} failed {failed} of these checks")
