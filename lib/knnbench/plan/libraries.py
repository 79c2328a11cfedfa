"""The libraries that a user's code imports, which its jobs import once before they fork.

A library that the list misses is imported by a fold, which notes it for the later ones
(`run/libraries.py`). No library may be shared if the user's code could change how it is imported.
"""

import ast
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from knnbench.core import syntax
from knnbench.core.fingerprint import Source, fingerprint, module_path, sources
from knnbench.methods.import_scope import is_user_file
from knnbench.methods.method import LibraryMethod
from knnbench.plan.runs import Batch, Bundle, Run
from knnbench.run.keys import own_packages, step_sources
from knnbench.run.score import score_sources

# These patterns are matched against `syntax.normal_form`.
_OF_SYS = r"Name\(id='sys',ctx=Load\(\)\),attr="
# Code may set the environment or the path before an import. A fold can note both for later folds.
_PREPARES_IMPORTS = re.compile(rf"'(environb?|(load_)?dotenv|site)'|{_OF_SYS}'path'|module='sys'")
# Code may import a file that the planner does not see, and that file may prepare imports.
_IMPORTS_BY_NAME = re.compile(r"'(import_module|__import__)'")
# A fold cannot note what code does by these means.
_INTERFERES = re.compile(
    r"'(putenv|unsetenv|meta_path|path_hooks|mock|unittest\.mock|runpy|exec|exec_module|chdir)'"
    rf"|{_OF_SYS}'modules'|name='modules'|name='sys',asname="
)
_PATCHING_FUNCTION = re.compile(r"(^|\.)(setattr|delattr|(monkey_?)?patch\w*)$")


def users_code_in(work: Run | Bundle | Batch) -> tuple[str, ...]:
    """Identify a job's code and parameters. The result is empty if all of its code is built in."""
    if isinstance(work, Batch):
        return () if work.classifier.k else (work.code, fingerprint(work.classifier))
    if isinstance(work, Bundle) or not (work.has_users_code or _classes_of(work)):
        return ()
    return work.variant.code, fingerprint(work.variant.params), *_classes_of(work)


def libraries_of(work: Run | Bundle | Batch) -> dict[str, Any]:
    """Return the `names` of the modules to import, and a fingerprint of the user's own `code`.

    Jobs share their imports if the results are equal, as they are for all scikit-learn classes.
    With `only_these`, folds must not share any further library.
    """
    assert not isinstance(work, Bundle)
    packages = set() if isinstance(work, Batch) else own_packages(work.method)
    names = [name.partition(".")[0] for name in _classes_of(work)]
    names = [name for name in names if not _is_own(name, packages)]
    digests, first_names, is_predictable, may_patch = [], [], True, False
    for source in _sources_of(work):
        if is_user_file(str(source.path)) or source.name.partition(".")[0] in packages:
            tree = syntax.parse(source.path.read_bytes(), source.path)
            code = syntax.normal_form(tree)
            is_predictable &= not (_PREPARES_IMPORTS.search(code) or _IMPORTS_BY_NAME.search(code))
            may_patch |= _may_patch(tree)
            first_names = _first_imports(tree, source, packages)
            names += [name for name in _imports(tree, source) if not _is_own(name, packages)]
            digests.append(source.digest)
    if may_patch:  # among several files, it is not known which one runs first
        names = first_names if len(digests) == 1 else []
        return {"code": fingerprint(digests), "names": names, "only_these": True}
    if is_predictable:
        return {"code": fingerprint(digests), "names": [*dict.fromkeys(names)]}
    # Such code may prepare its imports according to its parameters.
    return {"code": fingerprint(digests, users_code_in(work)), "names": []}


def _may_patch(tree: ast.Module) -> bool:
    """Tell whether a file may change a library, or prepare imports differently in each fold."""
    aliases = (node for node in ast.walk(tree) if isinstance(node, ast.alias))
    imported = {(alias.asname or alias.name).partition(".")[0] for alias in aliases}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            if _PREPARES_IMPORTS.search(syntax.normal_form(node)):
                return True
        elif isinstance(node, ast.Call):
            is_on_self = bool(node.args) and getattr(node.args[0], "id", "") == "self"
            if _PATCHING_FUNCTION.search(ast.unparse(node.func)) and not is_on_self:
                return True
        elif isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is not ast.Load:
            owner = re.split(r"\W", ast.unparse(node))[0]
            if owner in imported and not _PREPARES_IMPORTS.search(syntax.normal_form(node)):
                return True
    return bool(_INTERFERES.search(syntax.normal_form(tree)))


def _first_imports(tree: ast.Module, source: Source, packages: set[str]) -> list[str]:
    """List the libraries that a file imports before it runs any code of the user's."""
    first = takewhile(lambda node: isinstance(node, ast.Import | ast.ImportFrom), tree.body)
    names = _imports(ast.Module(list(first), []), source)
    return list(takewhile(lambda name: not _is_own(name, packages), names))


def _classes_of(work: Run | Batch) -> list[str]:
    if isinstance(work, Batch):
        return [work.classifier.method]
    parts = (part.method for part in work.method.parts({}))
    classes = [each.name for each in parts if isinstance(each, LibraryMethod)]
    return classes + [name for step in work.steps.steps for name in step["classes"]]


def _sources_of(work: Run | Batch) -> Iterator[Source]:
    """Yield each part's sources while its folders are on the path, as they are in its job."""
    if isinstance(work, Batch):
        yield from score_sources(work.task, work.classifier)
        return
    for part in work.method.parts({}):
        yield from sources(*part.method.code()[0])
    for step in work.steps.steps:
        yield from step_sources(step)


def _imports(tree: ast.Module, source: Source) -> list[str]:
    """List a file's imports, except those under an `if`, which may never be meant to run."""
    for node in syntax.statements(tree):
        if isinstance(node, ast.If):
            node.body = node.orelse = []
    return list(filter(None, syntax.imported_names(tree, source.name, source.path)))


def _is_own(name: str, packages: set[str]) -> bool:
    top = name.partition(".")[0]
    path = module_path(top, even_if_installed=True)
    return top in packages or bool(path and is_user_file(str(path)))
