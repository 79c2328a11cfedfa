"""Whether a fit of version 1 was made by code that gives what the present code would.

`released.json.xz` holds that release's modules as its fingerprints saw them, so that the key of a
user's method can be computed as it was. `equivalent.txt` lists the present modules that are known
to give that release's fits; tests/test_version1.py says how to keep it.
"""

import json
import lzma
import os
import re
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from knnbench.core import syntax
from knnbench.core.fingerprint import (
    MAY_MAKE_ESTIMATOR,
    NAMELESS,
    Source,
    fingerprint,
    is_installed,
    path_of,
)
from knnbench.methods.import_scope import is_users
from knnbench.methods.method import LibraryMethod, Method

EQUIVALENT = Path(__file__).with_name("equivalent.txt")
_READERS = "f43eadd788a1280d"  # the fingerprint of that release's
_RUNNERS = {
    "selection": "knnbench.study.selection_fold",
    "multi-target": "knnbench.study.regression_fold",
}
# That release could miss an edit to code that is loaded in these ways.
_LOADERS = {"importlib", "runpy", "pkgutil", "ctypes", "cffi", "site"}
_LOADS_CODE = re.compile(r"id='(__import__|exec)'|id='sys',ctx=Load\(\)\),attr='(path|meta_path)'")


@cache
def _released() -> dict[str, tuple[str, list[str]]]:
    return json.loads(lzma.decompress(Path(__file__).with_name("released.json.xz").read_bytes()))


def table_folder(prefix: str, reading: dict[str, object], version: object, files: list[str]) -> str:
    """Where that release kept a data set. `reading` has its task, source and checksums."""
    return f"{prefix}-{fingerprint(reading | {'code': _READERS}, version, files)}"


def released_key(method: Method) -> tuple[str, bool]:
    """The fingerprint that the method's code had there, and whether it covered all that code."""
    modules, releases = method.code()
    names = [name.replace("knnbench.methods.", "knnbench.") for name in modules]
    own = {name.partition(".")[0] for name in names}
    found, is_whole = {}, True
    seen, waiting = set(), [*names, _RUNNERS.get(method.task, "")]
    while waiting:
        if (module := waiting.pop()) in seen:
            continue
        seen.add(module)
        top = module.partition(".")[0]
        if module in _released():
            found[module], imported = _released()[module]
        elif top != "knnbench" and (path := path_of(module, top in own)):
            tree = syntax.parse(path.read_bytes(), path)
            code, imported = syntax.normal_form(tree), syntax.imported_names(tree, module, path)
            is_whole &= not _loads_unseen_code(code, imported, path)
            imported += ["knnbench.estimators"] * ("knnbench" in imported)
            if "Name(id='__file__'" in code and not is_installed(path):
                code += os.path.relpath(path)
            found[NAMELESS if module.startswith(NAMELESS) else module] = code
        else:
            continue
        waiting += imported
    key = fingerprint(found)
    return fingerprint(key, releases) if isinstance(method, LibraryMethod) else key, is_whole


def _loads_unseen_code(code: str, imported: list[str], path: Path) -> bool:
    tops = {name.partition(".")[0] for name in imported if name}
    if tops & _LOADERS or "sys.path" in imported or _LOADS_CODE.search(code):
        return True
    if "knnbench" in tops and MAY_MAKE_ESTIMATOR.search(code):
        return True
    if not is_installed(path) and any(path.parent.glob("*.so")):  # it may import one of them
        return True
    # What cannot be found now is found in some other way as the method runs, or is compiled.
    specs = map(find_spec, tops - sys.stdlib_module_names)
    return any(
        spec is None or (spec.origin and is_users(spec.origin) and not spec.origin.endswith(".py"))
        for spec in specs
    )


def line_of(source: Source) -> str:
    return f"{source.name} {source.digest}"


def gives_the_same(sources: list[Source]) -> bool:
    ours = {line_of(each) for each in sources if each.name.startswith("knnbench.")}
    return ours <= set(EQUIVALENT.read_text(encoding="ascii").splitlines())
