"""Stopping a job from storing its work if its code or files have changed since it was planned."""

from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

import numba

from knnbench.core.errors import InputError
from knnbench.core.fingerprint import Source, code_digest
from knnbench.methods.import_scope import is_user_file
from knnbench.methods.load_tracking import LoadTracker, code_checksum
from knnbench.run.keys import compiled_folder, depends_checksum
from knnbench.store.loaded_code import changed_files, current_generation, note_loaded


def changed(what: object) -> InputError:
    return InputError(f"{what} changed after this run started; run again")


class Guard:
    """Detect changes to a job's code and files, and record which code a user's method loads.

    Create the guard before importing the user's code. `code` is the code's fingerprint, `depends`
    has the name and checksum of each declared dependency, and the record is written to `folder`.
    """

    def __init__(
        self, code: str, depends: Sequence[Sequence[str]], folder: Path, is_users: bool
    ) -> None:
        self._depends, self._folder = depends, folder
        self._tracker = LoadTracker() if is_users else None
        # numba's cache misses a change in a called function or a global, so each version of a
        # user's code gets its own cache folder.
        self._compiled = current_generation(compiled_folder(code, [each[1] for each in depends]))
        numba.config.CACHE_DIR = str(self._compiled)

    @contextmanager
    def working(self, fingerprinted: list[Source]) -> Iterator[None]:
        """Raise an error if the code or files have changed, both before and after the block.

        `fingerprinted` is the code that the cache key covers. Any other loaded code is recorded.
        """
        self._require_unchanged(fingerprinted, {})
        try:
            with chdir(Path.cwd()):
                yield
        except SystemExit as stop:
            raise RuntimeError(f"the method called sys.exit({stop.code!r})") from stop
        finally:
            loaded = self._tracker.loaded() if self._tracker else {}
            known = {each.path.resolve() for each in fingerprinted if is_user_file(str(each.path))}
            others = {path: state for path, state in loaded.items() if path.resolve() not in known}
            note_loaded(self._compiled, others)
        self._require_unchanged(fingerprinted, loaded)
        note_loaded(self._folder, others)

    def _require_unchanged(self, fingerprinted: list[Source], loaded: dict[Path, str]) -> None:
        for name in [
            *(
                each.path
                for each in fingerprinted
                if code_digest(each.name, each.path) != each.digest
            ),
            *(path for path, state in loaded.items() if code_checksum(path) != state),
            *changed_files(self._folder),
            *(name for name, checksum in self._depends if depends_checksum(name) != checksum),
        ]:
            raise changed(name)
