"""Find the files that a pattern such as `data/*.csv` matches, and name a data set after each."""

import glob
import os
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from unicodedata import normalize

from knnbench.core.errors import InputError
from knnbench.data.readers.mulan_labels import is_label_file
from knnbench.store import layout

_WILDCARD = re.compile(r"[*?]|\[.+\]")
# The lock files, backups and folder settings that editors and file managers leave beside data.
_LEFTOVER = re.compile(r"~.*|.*~|#.*#|thumbs\.db|desktop\.ini|icon\r", re.I)
_KEEL_FOLD = re.compile(r"(.+)-\d+(?:dobscv)?-\d+t(?:ra|st)\.dat")
_COMPRESSED = {".gz", ".bz2", ".xz", ".z", ".zip"}
_OWN_OUTPUT = (layout.RESULTS, layout.DOWNLOAD.format(file=""))


def is_pattern(path: str | Path) -> bool:
    """Return whether a path has wildcards. The path of an existing file is never a pattern."""
    return bool(_root_and_pattern(path)[1])


def _root_and_pattern(path: str | Path) -> tuple[Path, str]:
    """Split off the leading parts that are meant literally, as the folder `data [2024]` is."""
    parts = Path(path).parts
    for count in range(1, len(parts) + 1):
        is_there = os.path.lexists(Path(*parts[:count]).expanduser())
        if _WILDCARD.search(parts[count - 1]) and not is_there:
            return Path(*parts[: count - 1]), str(Path(*parts[count - 1 :]))
    return Path(path), ""


def matching_files(path: str | Path, as_keel_folds: bool) -> dict[str, Path]:
    """Return the matches by the names of their data sets, in the order of their paths.

    With `as_keel_folds`, a match is a folder of KEEL's folds, or the file of a whole set in it.
    """
    root, pattern = _root_and_pattern(path)
    folder = root.expanduser()
    # Unlike `Path.glob`, this skips hidden files and folders, as a shell does.
    paths = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    found = {
        match
        for match in map(Path, paths)
        if not _LEFTOVER.fullmatch(match.name)
        and not _is_own_output(folder, match)
        and not is_label_file(folder / match)
    }
    folders = {match for match in found if (folder / match).is_dir()}
    if as_keel_folds:
        found = folders | {_whole_set(match) for match in found if match.suffix == ".dat"}
        found -= {parent for match in found for parent in match.parents}
    else:
        found = found - folders or folders
    matches = sorted(found, key=lambda match: list(map(_as_text, match.parts)))
    names = _names(matches, folders)
    return {name: root / match for name, match in zip(names, matches, strict=True)}


def _is_own_output(folder: Path, match: Path) -> bool:
    """A pattern such as `**/*.csv` must not find the tables that the last run exported."""
    return any(
        (folder / match).resolve().is_relative_to(output)
        and not folder.resolve().is_relative_to(output)
        for output in (Path(each).resolve() for each in _OWN_OUTPUT)
    )


def _whole_set(path: Path) -> Path:
    fold = _KEEL_FOLD.fullmatch(path.name)
    return path.with_name(f"{fold[1]}.dat") if fold else path


def reject_keel_folds(paths: Collection[Path]) -> None:
    """Refuse to take the training file and the test file of a fold for two data sets."""
    for path in paths:
        is_training = _KEEL_FOLD.fullmatch(path.name) and path.name.endswith("tra.dat")
        if is_training and path.with_name(path.name.removesuffix("tra.dat") + "tst.dat") in paths:
            raise InputError(
                f"it matches the files of KEEL's folds, such as {path}. To use those folds, set "
                '`split: {kind: given}`. To skip them, set `exclude: ["*tra.dat", "*tst.dat"]`'
            )


def _names(matches: list[Path], folders: set[Path]) -> list[str]:
    """Name each match by its stem. Where stems are equal, add the folders and then the suffix."""
    choices = []
    for match in matches:
        stem = match.name if match in folders else file_stem(match)
        forms = Path(stem), match.parent / stem, match
        choices.append([*map(_as_text, forms), ascii(str(match))])
    counts = Counter(name for each in choices for name in set(each))
    return [next(name for name in each if counts[name] == 1) for each in choices]


def file_stem(path: Path) -> str:
    """Return a file's name without the suffixes of its format and its compression."""
    return _as_text(Path(path.stem).stem if path.suffix.lower() in _COMPRESSED else path.stem)


def _as_text(name: str | Path) -> str:
    """Return the same valid text on every system: macOS may store `é` as two characters."""
    return normalize("NFC", os.fsencode(name).decode(errors="replace"))
