"""Where a data set's rows come from: their files, the reading options and the stored table."""

from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from knnbench.core.errors import InputError
from knnbench.core.fingerprint import code_fingerprint, fingerprint, qualified_name
from knnbench.data.catalogue import Catalogue, RemoteFile
from knnbench.plan.data_entries import READER_OPTIONS, reader_options, resolve_own_data
from knnbench.plan.table_folders import place_table
from knnbench.run.prepare import READER
from knnbench.store import layout
from knnbench.tasks.common.lookup import find_task
from knnbench.tasks.common.task import Task


class Rows(NamedTuple):
    table_file: Path
    sample: str  # the same for entries with the same rows and targets, however they are read
    paths: list[str]
    reading: dict[str, Any]  # the source, a user's files' checksums and the readers' code
    given_folds: int | None
    attribution: dict[str, Any]  # the citation, and any notes that a report shows with it
    remote: list[RemoteFile]


def catalogue_rows(
    item: dict[str, Any], key: str, catalogue: Catalogue, task: Task, kind: str, without_files: bool
) -> Rows:
    entry = catalogue.entry(key)
    if find_task(entry["task"]).target_kind.cache_key != task.target_kind.cache_key:
        raise InputError(f"it is a {entry['task']} data set, in a {task.name} study")
    for option in (*READER_OPTIONS, "sha256"):
        if option in item:
            raise InputError(
                f"`{option}` is for your own data, and needs a `path`, a `url` or `openml`"
            )
    if kind in ("given", "grouped"):
        hint = "; for a fixed one see `holdout`" if kind == "given" else ""
        raise InputError(f"a `{kind}` split needs your own files{hint}")
    source, remote = entry["source"], catalogue.files_of(entry)
    if "positive" in item:
        source = source | {"options": source.get("options", {}) | reader_options(item)}
    paths = [layout.DOWNLOAD.format(file=file.path) for file in remote]
    version = metadata.version(source["package"]) if "package" in source else None
    keys = ("citation", "reference", "doi", "note", "warning")
    attribution = {name: entry[name] for name in keys if name in entry}
    reading, table = _placed(key, task, source, paths, [], version, without_files)
    sample = table.parent.name
    if "positive" in item:
        sample = fingerprint(key, sorted(source["options"]["positive"]))
    return Rows(table, sample, paths, reading, None, attribution, remote)


def users_rows(item: dict[str, Any], task: Task, kind: str, without_files: bool) -> Rows:
    source, paths, checksums, remote, attribution = resolve_own_data(item, kind)
    reading, table = _placed("file", task, source, paths, checksums, checksums, without_files)
    targets = source["options"].get("target")
    if isinstance(targets, list):
        targets = sorted(str(name).casefold() for name in targets)
    arrays = source["options"].get("arrays", [])
    content = checksums or source.get("id") or [source["sha256"]]
    positive = [sorted(source["options"]["positive"])] if "positive" in item else []
    sample = fingerprint(content, source["options"].get("sheet"), targets, *arrays, *positive)
    given_folds = len(paths) // 2 if source["format"] == "keel-folds" else None
    return Rows(table, sample, paths, reading, given_folds, attribution, remote)


def _placed(
    prefix: str,
    task: Task,
    source: dict[str, Any],
    paths: list[str],
    checksums: list[str],
    version: object,
    without_files: bool,
) -> tuple[dict[str, Any], Path]:
    files = list(source.get("files", {}))  # their order matters, and a mapping's key would lose it
    stated = {"source": source, "checksums": checksums}
    identity = fingerprint(stated, task.target_kind.cache_key, version, files)
    kind = qualified_name(type(task.target_kind))
    reading = stated | {"target_kind": kind, "code": code_fingerprint(READER, kind)}
    return reading, place_table(prefix, identity, reading | {"paths": paths}, without_files)
