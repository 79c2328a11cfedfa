"""Keeps the imports of users' methods apart from each other.

A job imports only one method, but planning loads all the methods of a study into one process, and
their helper modules may have the same names.
"""

import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import machinery
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar

from knnbench.core.fingerprint import PACKAGE, forget_module_paths, is_installed

_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


class SourceLoader(machinery.SourceFileLoader):
    """Always compiles the source.

    Python's bytecode cache misses an edit that keeps the file's size and falls in the same second.
    """

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


@cache
def is_user_file(file: str) -> bool:
    path = Path(file)
    return not is_installed(path) and not any(
        map(path.is_relative_to, (PACKAGE, _STANDARD_LIBRARY))
    )


def _find_in_source(folder: str) -> Any:
    if not Path(folder).is_dir() or not is_user_file(str(Path(folder).absolute())):
        raise ImportError  # Python's own hooks then handle the folder
    return machinery.FileFinder(
        folder,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (SourceLoader, machinery.SOURCE_SUFFIXES),
    )


@dataclass(eq=False)
class ImportScope:
    """A method's entries of `sys.path`, and the modules that it imported from them.

    The folders in `first` come before those of the libraries, and those in `last` after them.
    """

    last: list[str]
    first: list[str] = field(default_factory=list)
    modules: dict[str, ModuleType] = field(default_factory=dict)

    current: ClassVar["ImportScope | None"] = None

    def enter(self) -> None:
        if ImportScope.current is self:
            return
        if ImportScope.current:
            ImportScope.current.leave()
        if _find_in_source not in sys.path_hooks:
            sys.path_hooks.insert(0, _find_in_source)
            # The hook leaves libraries' folders alone, and listing them again would be slow.
            for folder in [each for each in sys.path_importer_cache if "site-packages" not in each]:
                del sys.path_importer_cache[folder]
        ImportScope.current = self
        others = [each for each in sys.path if each not in ("", *self.first, *self.last)]
        sys.path[:] = [*self.first, *others, *self.last]
        sys.modules.update(self.modules)
        forget_module_paths()

    def leave(self) -> None:
        folders = [*self.first, *self.last]
        places = [Path(each).resolve() for each in folders]
        names = [
            name for name, module in list(sys.modules.items()) if _comes_from(places, name, module)
        ]
        self.modules = {name: sys.modules.pop(name) for name in names}
        sys.path[:] = [each for each in sys.path if each not in folders]

    @contextmanager
    def recording_folders(self) -> Iterator[None]:
        """Record the folders that the method adds to `sys.path`, so that they stay its own."""
        before = list(sys.path)
        try:
            yield
        finally:
            start = sys.path.index(before[0]) if before[0] in sys.path else 0
            self.first = [*sys.path[:start], *self.first]
            self.last += [each for each in sys.path[start:] if each not in before]
            forget_module_paths()


def _comes_from(folders: list[Path], name: str, module: ModuleType) -> bool:
    # Read `__dict__`, because `getattr` would trigger the import of a lazy module.
    top, attributes = name.partition(".")[0], getattr(module, "__dict__", {})
    if file := attributes.get("__file__"):
        if not is_user_file(file):
            return False
        place = Path(file).resolve().with_suffix("")
        return any(place.is_relative_to(folder / top) for folder in folders)
    # A folder without `__init__.py` is a package too.
    return (
        "__path__" in attributes
        and "__file__" in attributes
        and any((f / top).is_dir() for f in folders)
    )
