"""The libraries that a user's code imports, which its jobs import once before they fork.

The list only saves time. A library that it misses is imported by a fold, which notes it for the
later ones (`run/libraries.py`).
"""

import ast
import re
from collections.abc import Iterator
from typing import Any

from knnbench.core import syntax
from knnbench.core.fingerprint import Source, fingerprint, module_path, sources
from knnbench.methods.import_scope import is_user_file
from knnbench.methods.method import LibraryMethod
from knnbench.plan.runs import Batch, Bundle, Run
from knnbench.run.keys import own_packages, step_sources
from knnbench.run.score import score_sources

# Code that uses these may decide what an import finds, or how a library starts. Its imports must
# therefore be seen as they happen.
_PREPARES_IMPORTS = re.compile(
    r"'(environb?|putenv|dotenv|site|meta_path)'|Name\(id='sys',ctx=Load\(\)\),attr='(path|modules)'"
    r"|module='sys'"
)


def users_code_in(work: Run | Bundle | Batch) -> tuple[str, ...]:
    """Identify a job's code and parameters. The result is empty if all of its code is built in."""
    if isinstance(work, Batch):
        return () if work.classifier.k else (work.code, fingerprint(work.classifier))
    if isinstance(work, Bundle) or not (work.has_users_code or _classes_of(work)):
        return ()
    return work.variant.code, fingerprint(work.variant.params), *_classes_of(work)


def libraries_of(work: Run | Bundle | Batch) -> dict[str, Any]:
    """Return the `names` of the modules to import, and a fingerprint of the user's own `code`.

    Jobs share their imports if both are equal. So all of scikit-learn's classes share theirs.
    """
    assert not isinstance(work, Bundle)
    packages = set() if isinstance(work, Batch) else own_packages(work.method)
    names = [name.partition(".")[0] for name in _classes_of(work)]
    names = [name for name in names if not _is_own(name, packages)]
    digests, is_predictable = [], True
    for source in _sources_of(work):
        if is_user_file(str(source.path)) or source.name.partition(".")[0] in packages:
            tree = syntax.parse(source.path.read_bytes(), source.path)
            is_predictable &= not _PREPARES_IMPORTS.search(syntax.normal_form(tree))
            names += [name for name in _imports(tree, source) if not _is_own(name, packages)]
            digests.append(source.digest)
    if is_predictable:
        return {"code": fingerprint(digests), "names": [*dict.fromkeys(names)]}
    # Such code may prepare its imports according to its parameters.
    return {"code": fingerprint(digests, users_code_in(work)), "names": []}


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
