"""The direction of the imports."""

import ast

import pytest

from knnbench.core import syntax
from knnbench.core.fingerprint import PACKAGE

# Each imports only from earlier lines, and so never from a neighbour on its own.
LAYERS = [
    {"core", "home"},
    {"data", "neighbours", "stats", "measures"},
    {"preprocessing", "scores"},
    {"methods"},
    {"models"},
    {"tasks"},
    {"store"},
    {"run"},
    {"plan"},
    {"report"},
    {"engine"},
    {"commands"},
    {"cli", "estimators", "toolkit"},
    {"__init__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
FILES = sorted(PACKAGE.rglob("*.py"))


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_only_the_public_surface_lies_at_the_top():
    top = {path.stem for path in PACKAGE.glob("*.py")}
    assert top == {"__init__", "cli", "toolkit", "home"}
    assert set(map(part_of, FILES)) == LEVEL.keys()


@pytest.mark.parametrize("part", sorted(LEVEL))
def test_imports_follow_the_flow_of_data(part):
    for path in (path for path in FILES if part_of(path) == part):
        module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        imported = syntax.imported_names(syntax.parse(path.read_bytes(), path), module, path)
        used = {name.split(".")[1] for name in imported if name.startswith("knnbench.")}
        assert {each for each in used - {part} if LEVEL[each] >= LEVEL[part]} == set(), path
        assert part == "engine" or not any(name.startswith("snakemake") for name in imported)


def test_no_code_asks_which_task_it_is():
    for path in FILES:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Compare):
                texts = {each.value for each in ast.walk(node) if isinstance(each, ast.Constant)}
                assert not texts & {"selection", "multi-target"}, path
