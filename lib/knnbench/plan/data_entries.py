"""Validate a config's entry for a user's own data set, and locate its files.

The entry names a file, a folder of KEEL's folds, a URL or an OpenML id. The files are parsed later,
by `data/user_files.py`.
"""

import glob
import re
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from knnbench.core.errors import Fix, InputError, about
from knnbench.core.fingerprint import file_checksum
from knnbench.data.catalogue import RemoteFile
from knnbench.data.limits import check_bytes
from knnbench.data.openml import openml_files
from knnbench.data.readers.mulan_labels import labels_beside, read_label_file
from knnbench.data.roles import SPLIT_COLUMNS
from knnbench.data.unpack import is_xml
from knnbench.store import layout

ORIGINS = ("path", "url", "openml")
# These options only choose files. They are not passed to a reader, which gets the files themselves.
_CHOICE_OF_FILES = ("labels", "partition")
READER_OPTIONS = (
    "target", "ignore", "nominal_columns", "levels", "missing", "decimal", "encoding", "sheet",
    "header", "separator", "label_separator", "arrays", *SPLIT_COLUMNS, *_CHOICE_OF_FILES,
)  # fmt: skip
_SPLIT_KIND_OF_COLUMN = dict(zip(SPLIT_COLUMNS, ("given", "grouped", "time"), strict=True))
_WITHOUT_DEFAULT_TARGET = {".csv", ".tsv", ".xlsx", ".parquet", ".npy"}


class OwnData(NamedTuple):
    source: dict[str, Any]  # the format and options; with `checksums`, they determine the table
    paths: list[str]
    checksums: list[str]  # of local files; empty for a download
    remote: list[RemoteFile]
    attribution: dict[str, str]  # the citation of a download


def resolve_own_data(item: dict[str, Any], split_kind: str) -> OwnData:
    """Check the entry, and find its files. Nothing is downloaded, so planning needs no network."""
    if len(origins := [key for key in (*ORIGINS, "dataset") if key in item]) > 1:
        raise InputError(f"give `{origins[0]}` or `{origins[1]}`, not both")
    item, declared = without_label_file(item)
    options = reader_options(item) | declared
    for key, kind in _SPLIT_KIND_OF_COLUMN.items():
        if key in options and kind != split_kind:
            raise InputError(
                f"`{key}` needs `split: {{kind: {kind}}}`; to drop the column, use `ignore`"
            )
    if split_kind == "grouped" and "group_column" not in options:
        raise InputError("a `grouped` split needs a `group_column`")
    in_fold_files = split_kind == "given" and "fold_column" not in options
    if "partition" in item and not in_fold_files:
        raise InputError("`partition` is for KEEL's folds, and needs `split: {kind: given}`")
    if "labels" in item and (in_fold_files or "path" not in item):
        raise InputError(
            "`labels` needs the `path` of a NumPy or MATLAB file, or must name an .xml file"
        )
    if "path" in item:
        if "sha256" in item:
            raise InputError("`sha256` is for a download; a local `path` is not verified")
        return _resolve_local(item, options, in_fold_files)
    if in_fold_files:
        raise InputError("a `given` split of a download needs a `fold_column`")

    pinned = {"sha256": item["sha256"].lower()} if "sha256" in item else {}
    if pinned and not re.fullmatch("[0-9a-f]{64}", pinned["sha256"]):
        raise InputError("`sha256` must be 64 hexadecimal digits, as `sha256sum` prints them")
    if "openml" in item:
        number = int(item["openml"])
        source, remote = {"format": "openml", "id": number}, openml_files(number)
        attribution = {"citation": f"OpenML data set {number}, https://www.openml.org/d/{number}."}
    else:
        file = _remote_file(item["url"], pinned.get("sha256"), options)
        source, remote = {"format": "file"}, [file]
        attribution = {"citation": f"{shown_url(item['url'])}, SHA-256 {file.sha256}."}
    paths = [layout.DOWNLOAD.format(file=file.path) for file in remote]
    return OwnData({**source, **pinned, "options": options}, paths, [], remote, attribution)


def without_label_file(item: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Read Mulan's XML file, if there is one. Return the rest of the entry, and a reader's option.

    The file's labels are thus part of the source, and an edit to them makes a new table.
    """
    if is_xml(named := str(item.get("labels", ""))):
        if "://" in named:
            raise InputError("`labels` must be a local file; download it")
        outputs = read_label_file(Path(named).expanduser())
        item = {key: item[key] for key in item if key != "labels"}
    else:
        outputs = labels_beside(Path(item.get("path", "")).expanduser())
    return item, {"outputs": outputs} if outputs else {}


def reader_options(item: dict[str, Any]) -> dict[str, Any]:
    """Return the entry's options for the reader, converted to the types that it expects."""
    options = {
        name: item[name] for name in READER_OPTIONS if name in item and name not in _CHOICE_OF_FILES
    }
    if isinstance(options.get("target"), str):
        options["target"] = [options["target"]]
    elif isinstance(options.get("target"), float):  # the schema accepts 2.0 as an integer
        options["target"] = int(options["target"])
    if "levels" in options:
        options["levels"] = {
            name: list(map(str, levels)) for name, levels in item["levels"].items()
        }
    for name in ("missing", "positive"):
        if name in item:
            options[name] = list(map(str, item[name]))
    return options


def _remote_file(url: str, sha256: str | None, options: dict[str, Any]) -> RemoteFile:
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise InputError(f"`url` is not valid: {error}") from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError("`url` must start with http:// or https://; for a local file, use `path`")
    if sha256 is None:
        raise InputError("`url` needs `sha256`, the checksum that `sha256sum` prints for the file")
    _require_target(PurePosixPath(parts.path), options)
    # The file is named by its checksum, so that no part of a URL ends up in a path.
    return RemoteFile(f"sha256/{sha256}", sha256, url, None)


def shown_url(url: str) -> str:
    """Return the URL for a report, without its password and its query, which can hold a token."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _resolve_local(item: dict[str, Any], options: dict[str, Any], in_fold_files: bool) -> OwnData:
    path = Path(item["path"]).expanduser()
    if in_fold_files:
        if not path.is_dir() and path.suffix.lower() != ".dat":
            raise InputError(
                "a `given` split needs a `fold_column`, or a folder of KEEL's partition files"
                if path.exists()
                else f"{path} does not exist"
            )
        kind, paths = "keel-folds", keel_partition_files(path, item.get("partition"))
    elif path.is_dir():
        raise InputError(
            f"{path} is a folder; KEEL's partition files need `split: {{kind: given}}`"
        )
    elif "labels" in item:
        kind, paths = "file", [path, Path(item["labels"]).expanduser()]
    else:
        _require_target(PurePosixPath(path.name), options)
        kind, paths = "file", [path]
    for each in filter(Path.exists, paths):
        with about(each):
            if not each.is_file():  # a pipe or a device may never end, and is read more than once
                raise InputError("it is not a plain file")
            check_bytes(each.stat().st_size)
    checksums = list(map(file_checksum, paths))
    return OwnData({"format": kind, "options": options}, list(map(str, paths)), checksums, [], {})


def is_absent(path: Path) -> bool:
    """Return whether a data set's file is absent. KEEL's folds can stand in for `name.dat`."""
    folds = path.parent.glob(f"{glob.escape(path.stem)}-*tst.dat")
    return not path.exists() and not (path.suffix == ".dat" and any(folds))


def _require_target(name: PurePosixPath, options: dict[str, Any]) -> None:
    """Report a missing `target` while planning, before any file is downloaded or any job runs."""
    has_no_default = _WITHOUT_DEFAULT_TARGET & {suffix.lower() for suffix in name.suffixes[-2:]}
    if has_no_default and not isinstance(options.get("target"), list):
        is_array = ".npy" in name.name.lower()
        hint = ", such as c1" * (is_array or options.get("header") is False)
        hint += "; or a file of `labels`" * is_array
        raise InputError(f"{name.name} needs `target`: a column's name, or a list of names{hint}")


def keel_partition_files(path: Path, wanted: str | int | None = None) -> list[Path]:
    """Return the training file and the test file of each fold, in order.

    `path` is their folder, or the file of the whole data set in that folder. If the folder has
    several sets of folds, `wanted` chooses one by a name such as `10dobscv` or `iris-10dobscv`.
    """
    folder, stem = (path, ".+") if path.is_dir() else (path.parent, re.escape(path.stem))
    pattern = re.compile(rf"({stem}-(\d+)(?:dobscv)?)-\d+tst\.dat")
    matches = [pattern.fullmatch(file.name) for file in folder.glob("*.dat")]
    partitions = {(match[1], int(match[2])) for match in matches if match}
    if not partitions:
        raise InputError(
            f"{folder} must hold a set of files like name-10-1tra.dat and name-10-1tst.dat"
        )
    prefixes = sorted(prefix for prefix, _ in partitions)
    endings = [prefix.rpartition("-")[2] for prefix in prefixes]
    if wanted is not None:
        name = str(wanted).strip("-")
        partitions = {each for each in partitions if name in (each[0], each[0].rpartition("-")[2])}
    if len(partitions) != 1:
        choices = endings if len(set(endings)) == len(endings) else prefixes
        problem = "several sets of folds" if partitions else f"no folds called {wanted!r}"
        fixes = (Fix(f"For the folds called {each}", "partition", each) for each in choices)
        raise InputError(f"{folder} holds {problem}", *fixes)
    prefix, folds = partitions.pop()
    names = [
        f"{prefix}-{fold}{role}.dat" for fold in range(1, folds + 1) for role in ("tra", "tst")
    ]
    return [folder / name for name in names]
