"""Fingerprints of settings and code. All that affects a result is hashed into its file's path."""

import hashlib
import json
import os
import re
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from knnbench.core import syntax
from knnbench.core.caches import writable_cache
from knnbench.core.errors import InputError
from knnbench.core.files import atomic_write

PACKAGE = Path(__file__).parents[1]
# A user's file is imported under this prefix, followed by a fingerprint of its path.
USER_MODULE_PREFIX = "_knnbench_own_"
# These modules cannot affect a result.
NOT_FINGERPRINTED = re.compile(r"knnbench(\.core(\..+)?|\.methods\.(.+\.)?costs)?")
_DECLARATIONS = {"REFERENCES", "job_cost"}  # read only by the report and the scheduler
# Code that uses these names may depend on its own path, or on the files beside it.
_USES_OWN_PATH = re.compile(r"'(__file__|__import__|importlib|runpy)[.']")
# Matches code that may use knnbench's estimators, but not a variable called `estimator`.
MAY_MAKE_ESTIMATOR = re.compile(
    r"(?<!id=)(?<!arg=)'(estimators?|Neighbour(Classifier|Regressor)|load)'|name='\*'"
)


class Source(NamedTuple):
    """A piece of code that a fingerprint covers."""

    name: str  # a module, or `module:name` for one definition and everything that it refers to
    path: Path
    digest: str
    uses_own_path: bool


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def file_checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


def require_unchanged(paths: list[Path], checksums: list[str]) -> None:
    """Refuse a file edited since planning, whose rows would get the old fingerprint."""
    for path, checksum in zip(paths, checksums, strict=False):
        if file_checksum(path) != checksum:
            raise InputError(f"{path} changed after this run started; run again")


def require_same_code(planned: str, *names: str) -> None:
    """Refuse code edited since planning, whose results would get the old fingerprint."""
    if code_fingerprint(*names) != planned:
        raise InputError(f"the code of {names[0]} changed after this run started; run again")


def code_fingerprint(*names: str) -> str:
    """Hash the modules and all that they import, except comments, docstrings and error texts."""
    found = {}
    for name, path, digest, uses_own_path in sources(*names):
        place = os.path.relpath(path) if uses_own_path else ""
        found[USER_MODULE_PREFIX if name.startswith(USER_MODULE_PREFIX) else name] = digest + place
    return fingerprint(found)


def sources(*names: str) -> list[Source]:
    """List the named modules and all that they import, directly or not.

    An installed package is followed only if it is knnbench or holds one of the named modules.
    """
    own = {name.partition(".")[0] for name in names} | {"knnbench"}
    found, seen, waiting = [], set(), list(names)
    while waiting:
        name = waiting.pop()
        if name not in seen and not NOT_FINGERPRINTED.fullmatch(name):
            seen.add(name)
            if path := module_path(name.partition(":")[0], name.partition(".")[0] in own):
                digest, imported, uses_own_path = _read(name, path)
                found.append(Source(name, path, digest, uses_own_path))
                waiting += imported
    return found


def code_digest(name: str, path: Path) -> str | None:
    """Return the digest of the file's current code, or None if it cannot be read or parsed."""
    try:
        return _read(name, path)[0]
    except InputError:
        return None


def qualified_name(function: Any) -> str:
    """Return `module:name`, the form that `sources` and `pkgutil.resolve_name` accept."""
    return f"{function.__module__}:{function.__name__}"


def is_installed(path: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(path.parts))


def forget_module_paths() -> None:
    """Forget where modules were found. Call this after `sys.path` has changed."""
    _other_module_path.cache_clear()


def module_path(module: str, even_if_installed: bool) -> Path | None:
    is_ours = (
        module.partition(".")[0] == "knnbench"
    )  # it is imported, so `sys.path` does not matter
    return (_our_module_path if is_ours else _other_module_path)(module, even_if_installed)


def _find_module(module: str, even_if_installed: bool) -> Path | None:
    top, *rest = module.split(".")
    if top in sys.stdlib_module_names or top == "__main__":
        return None
    spec = find_spec(top) if top else None
    if spec is None:
        return None
    origins = spec.submodule_search_locations or ([] if rest else [spec.origin or ""])
    for origin in map(Path, filter(None, origins)):
        if is_installed(origin) and not even_if_installed:
            return None
        base = origin.absolute().joinpath(*rest)
        for path in (base / "__init__.py", base.with_suffix(".py")):
            if path.is_file():
                return path
    return None


_our_module_path, _other_module_path = cache(_find_module), cache(_find_module)


def _read(name: str, path: Path) -> tuple[str, list[str], bool]:
    """Return a module's digest, all that it may import, and whether it uses its own path."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    digest, imported, uses_own_path = _cached_analysis(name, path, content)
    if name == "knnbench.estimators":  # it can import any method, and its own modules, by name
        files = [*PACKAGE.glob("methods/*/*.py"), *PACKAGE.glob("estimators/*.py")]
        modules = (file.relative_to(PACKAGE.parent).with_suffix("").parts for file in files)
        imported = imported + list(map(".".join, modules))
    return digest, imported, uses_own_path


@cache
def _analyses_folder() -> Path:
    rules = (Path(file).read_bytes() for file in (__file__, syntax.__file__))
    name = f"syntax-{hashlib.sha256(b''.join(rules)).hexdigest()[:16]}"
    return writable_cache(name, os.environ.get("NUMBA_CACHE_DIR"))  # beside the kernels


@cache
def _cached_analysis(name: str, path: Path, content: bytes) -> tuple[str, list[str], bool]:
    """Keep the analysis of knnbench's modules on disk: parsing takes a tenth of a short job."""
    if not name.startswith("knnbench."):
        return _analyse(name, path, content)
    note = (
        _analyses_folder() / hashlib.sha256(f"{name} {path.name} ".encode() + content).hexdigest()
    )
    with suppress(OSError, ValueError, TypeError):
        check, (digest, imported, uses_own_path) = json.loads(note.read_bytes())
        if check == fingerprint(digest, imported, uses_own_path):
            return digest, imported, uses_own_path
    found = _analyse(name, path, content)
    with suppress(InputError), atomic_write(note) as file:
        file.write(json.dumps([fingerprint(*found), found]).encode())
    return found


def _analyse(name: str, path: Path, content: bytes) -> tuple[str, list[str], bool]:
    module, _, definition = name.partition(":")
    tree, is_ours = syntax.parse(content, path), module.startswith("knnbench.")
    if is_ours or not syntax.reads_exceptions(tree):
        syntax.drop_messages(tree, only_text=not is_ours)
    if is_ours:
        syntax.drop_type_imports(tree)
    if module.startswith("knnbench.methods."):
        syntax.drop_definitions(tree, _DECLARATIONS)
    if definition:
        syntax.keep_definition(tree, definition)
    imported, code = syntax.imported_names(tree, module, path), syntax.normal_form(tree)
    if "knnbench" in imported and not is_ours and MAY_MAKE_ESTIMATOR.search(code):
        imported.append("knnbench.estimators")
    uses_own_path = not is_ours and not is_installed(path) and _USES_OWN_PATH.search(code)
    return fingerprint(code), imported, bool(uses_own_path)
