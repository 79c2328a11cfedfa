"""A method's parameters as a flag."""

from argparse import ArgumentParser, Namespace
from typing import Any

from knnbench.core.errors import InputError, about


def add_params_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--params", default="{}", help="the method's parameters, such as '{k: 3}'")


def count_or_share(text: str) -> float:
    """Read `--size`, where 1 is one row and 1.0 is all rows."""
    return int(text) if text.strip().lstrip("+").isdecimal() else float(text)


def given_params(arguments: Namespace) -> dict[str, Any]:
    from knnbench.plan.config_values import guess_types
    from knnbench.plan.yaml_reading import parse_yaml

    with about("--params"):
        given = guess_types(parse_yaml(arguments.params))
    if not isinstance(given, dict):
        raise InputError("--params takes names and values, such as '{k: 3, share: 0.5}'")
    return given
