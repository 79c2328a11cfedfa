"""Fingerprints: whatever decides a result goes into the name of its file."""

import ast
import hashlib
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from knnbench.core.errors import InputError

PACKAGE = Path(__file__).parents[1]
# Opens the name that a user's file is imported under. The rest of it stands for the file's place.
NAMELESS = "_knnbench_own_"
# These decide no result, and everything imports them.
_PLUMBING = {"knnbench", "knnbench.core.errors", "knnbench.core.files", "knnbench.core.fingerprint"}


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def file_checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


def require_unchanged(paths: list[Path], checksums: list[str]) -> None:
    """A file edited since planning would have its rows stored under the old fingerprint."""
    for path, checksum in zip(paths, checksums, strict=False):
        if file_checksum(path) != checksum:
            raise InputError(f"{path} changed after this run started; run again")


def require_same_code(planned: str, *modules: str) -> None:
    """Code edited since planning would have its work stored under the old fingerprint."""
    if code_fingerprint(*modules) != planned:
        raise InputError(f"the code of {modules[0]} changed after this run started; run again")


def code_fingerprint(*modules: str) -> str:
    """Of the modules and all they import; not of comments or docstrings.

    Of installed packages, only those count that the modules themselves are in.
    """
    own = {module.partition(".")[0] for module in modules} | {"knnbench"}
    found: dict[str, str] = {}
    seen, waiting = set(), list(modules)
    while waiting:
        module = waiting.pop()
        if module not in seen:
            seen.add(module)
            if path := _path_of(module, module.partition(".")[0] in own):
                code, imported = _read_module(module, path)
                found[NAMELESS if module.startswith(NAMELESS) else module] = code
                waiting += imported
    return fingerprint(found)


def is_installed(path: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(path.parts))


def forget_places() -> None:
    """For when `sys.path` has changed."""
    _path_of.cache_clear()


@cache
def _path_of(module: str, even_if_installed: bool) -> Path | None:
    top, *rest = module.split(".")
    if top in sys.stdlib_module_names or top == "__main__" or module in _PLUMBING:
        return None
    spec = find_spec(top) if top else None
    if spec is None:
        return None
    origins = spec.submodule_search_locations or ([] if rest else [spec.origin or ""])
    for origin in map(Path, filter(None, origins)):
        if is_installed(origin) and not even_if_installed:
            return None
        base = origin.joinpath(*rest)
        for path in (base / "__init__.py", base.with_suffix(".py")):
            if path.is_file():
                return path
    return None


@cache
def _read_module(module: str, path: Path) -> tuple[str, list[str]]:
    """A module's code in a normal form, and the names of all that it may import."""
    try:
        tree = ast.parse(path.read_bytes(), path)
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    imported = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import outside a package, which never works
                origin = resolve_name("." * node.level + (node.module or ""), package)
                imported += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node, clean=False) is not None :]
    if "knnbench" in imported and not module.startswith("knnbench."):  # for `knnbench.estimator`
        imported.append("knnbench.estimators")
    imported.append(module.rpartition(".")[0])  # its package runs first
    if module == "knnbench.methods.registry":  # which imports any of them by name
        files = [*PACKAGE.glob("methods/selection/*.py"), *PACKAGE.glob("methods/regression/*.py")]
        imported += [f"knnbench.methods.{file.parent.name}.{file.stem}" for file in files]
    code = _normal_form(tree)
    if "Name(id='__file__'" in code and not path.is_relative_to(PACKAGE) and not is_installed(path):
        code += os.path.relpath(path)  # it may act on its own name, or on the files beside it
    return code, imported


def _normal_form(node: Any) -> str:
    """The same in every Python version, which neither `ast.dump` nor `ast.unparse` is."""
    if isinstance(node, list):
        return f"[{','.join(map(_normal_form, node))}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return "f" + _normal_form([part for part in node.values if getattr(part, "value", 1) != ""])
    if not isinstance(node, ast.AST):
        return ascii(node)
    # Later versions add fields, which older syntax leaves empty.
    fields = [f"{name}={_normal_form(value)}" for name, value in ast.iter_fields(node) if value]
    return f"{type(node).__name__}({','.join(fields)})"


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements(child)
