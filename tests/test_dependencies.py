"""All that is imported is declared, with a floor, and pinned at or above it."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

HOME = Path(__file__).parents[1]


def by_name(lines):
    return {canonicalize_name(each.name): each for each in map(Requirement, lines)}


PROJECT = tomllib.loads((HOME / "pyproject.toml").read_text())["project"]
DECLARED = by_name([*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["onnx"]])


def imported():
    for path in [*HOME.glob("lib/**/*.py"), *HOME.glob("workflow/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module
    for path in [HOME / "Snakefile", *HOME.glob("workflow/**/*.smk")]:
        yield from re.findall(
            r"^\s*(?:from|import) ([\w.]+)(?: import | as |$)", path.read_text(), re.M
        )


def test_all_that_is_imported_is_declared():
    modules = {name.partition(".")[0] for name in imported()}
    modules -= {"knnbench", *sys.stdlib_module_names}
    providers = packages_distributions()
    assert {"numpy", "snakemake"} <= modules
    assert not {
        module
        for module in modules
        if DECLARED.keys().isdisjoint(map(canonicalize_name, providers[module]))
    }
    assert "pygments" in DECLARED  # for `snakemake --report`


def test_each_has_a_floor_that_its_pin_meets():
    pinned = by_name((HOME / "requirements.txt").read_text().splitlines())
    assert all([each.operator for each in pin.specifier] == ["=="] for pin in pinned.values())
    for name, declared in DECLARED.items():
        assert ">=" in [each.operator for each in declared.specifier], name
        assert next(iter(pinned[name].specifier)).version in declared.specifier, name
