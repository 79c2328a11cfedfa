"""List the methods, with their parameters and citations."""

import inspect
import json
from argparse import ArgumentParser, Namespace
from typing import Any

from knnbench.commands.listing import entry


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        metavar="METHOD",
        help="explain each parameter of these methods; by default, list all built-in methods",
    )


def run(arguments: Namespace) -> None:
    from knnbench.methods.documentation import describe_parameters
    from knnbench.methods.method import LibraryMethod
    from knnbench.tasks.common.lookup import all_methods, all_tasks, find_methods

    named = [method for name in arguments.names for method in find_methods(name)]
    for method in named or [each for task in all_tasks() for each in all_methods(task).values()]:
        described = method.estimator if isinstance(method, LibraryMethod) else method.module
        summary_and_citation = (inspect.getdoc(described) or "").split("\n\n")[:2]
        defaults = ", ".join(f"{name}={_shown(value)}" for name, value in method.defaults.items())
        title = f"{method.name} ({method.task})"
        paragraphs = [*summary_and_citation, f"Parameters: {defaults or 'none'}"]
        if arguments.names:
            explained = (each for each in describe_parameters(method) if each.meaning)
            paragraphs += [f"{each.name}: {each.meaning}" for each in explained]
        print(entry(title, paragraphs))


def _shown(default: Any) -> str:
    """As it is written in a config."""
    return "(required)" if default is inspect.Parameter.empty else json.dumps(default, default=repr)
