"""A study's data set entry, resolved: its files, how to read them, and how to split its rows."""

import json
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from knnbench.core.errors import InputError
from knnbench.core.fingerprint import code_fingerprint, fingerprint
from knnbench.data.catalogue import Catalogue, RemoteFile
from knnbench.data.splits import Split
from knnbench.data.table import Shape
from knnbench.plan.user_data import ORIGINS, READER_OPTIONS, resolve_own_data
from knnbench.store import layout

_SPLIT_KEYS = {
    "classic": {"folds"},
    "stratified": {"folds", "strata"},
    "holdout": {"train_rows", "test_share"},
    "given": {"folds"},
    "grouped": {"folds"},
    "time": {"folds", "test_share"},
}


@dataclass(frozen=True)
class Dataset:
    name: str
    table: str  # the folder of all that is computed from these rows
    paths: list[str]
    reading: dict[str, Any]  # the task, the source, a user's files' checksums and the code
    split: Split
    repeats: int
    distance: str
    nominal: str
    catalogue_name: str | None
    shape: Shape | None  # known in advance only in the catalogue
    credits: dict[str, str]
    remote: list[RemoteFile]

    @property
    def downloads(self) -> list[str]:
        return self.paths if self.remote else []

    @property
    def sample(self) -> str:
        """The same for entries with the same rows and targets, however their inputs are read."""
        if self.catalogue_name:
            return self.table
        source = self.reading["source"]
        options = source["options"]
        targets = options.get("target")
        if isinstance(targets, list):
            targets = sorted(str(name).casefold() for name in targets)
        content = self.reading["checksums"] or source.get("id") or [source["sha256"]]
        return fingerprint(content, options.get("sheet"), targets)

    @property
    def reading_spec(self) -> str:
        """The argument of the job that reads the files."""
        return json.dumps({**self.reading, "paths": self.paths})


def resolve_dataset(
    item: str | dict[str, Any], study: dict[str, Any], catalogue: Catalogue
) -> Dataset:
    item = {"name": item} if isinstance(item, str) else item
    task, entry, key = study["task"], {}, None
    levels = [study.get("split", {}), item.get("split", {})]
    kind = (levels[0] | levels[1]).get("kind", "classic")
    version: Any
    if item.keys() & ORIGINS:
        source, paths, version, remote, credits = resolve_own_data(item, kind)
    else:
        key = item.get("dataset", item["name"])
        entry = catalogue.entry(key)
        if entry["task"] != task:
            raise InputError(f"it is a {entry['task']} data set, in a {task} study")
        for option in (*READER_OPTIONS, "sha256"):
            if option in item:
                raise InputError(
                    f"`{option}` is for your own data, and needs a `path`, a `url` or `openml`"
                )
        if kind in ("given", "grouped"):
            hint = "; for a fixed one see `holdout`" if kind == "given" else ""
            raise InputError(f"a `{kind}` split needs your own files{hint}")
        source = entry["source"]
        remote = catalogue.files_of(entry)
        paths = [layout.DOWNLOAD.format(file=file.path) for file in remote]
        version = metadata.version(source["package"]) if "package" in source else None
        credits = {
            name: entry[name] for name in ("citation", "doi", "note", "warning") if name in entry
        }

    given_folds = len(paths) // 2 if source["format"] == "keel-folds" else None
    split, repeats = _resolve_split(levels, entry.get("train_rows"), given_folds)
    if entry and (parts := split.get("strata", split["folds"])) > entry["shape"]["rows"]:
        raise InputError(f"its {entry['shape']['rows']} rows cannot be cut into {parts} parts")
    distance = item.get("distance", study.get("distance", "euclidean"))
    nominal = "hvdm" if distance == "hvdm" else item.get("nominal", study.get("nominal", "overlap"))
    if task != "selection" and (distance == "hvdm" or split["kind"] == "stratified"):
        setting = "distance: hvdm" if distance == "hvdm" else "kind: stratified"
        raise InputError(f"`{setting}` needs classes, so it is for selection studies alone")
    reading = {
        "has_classes": task == "selection",
        "source": source,
        "checksums": [] if key else version,
    }
    reading["code"] = code_fingerprint("knnbench.data.sources")
    # The order of the files matters, which a fingerprint of a mapping would lose.
    identity = fingerprint(reading, version, list(source.get("files", {})))
    return Dataset(
        name=item["name"],
        table=f"{key or 'file'}-{identity}",
        paths=paths,
        reading=reading,
        split=split,
        repeats=repeats,
        distance=distance,
        nominal=nominal,
        catalogue_name=key,
        shape=Shape(**entry["shape"]) if entry else None,
        credits=credits,
        remote=remote,
    )


def _resolve_split(
    levels: list[dict[str, Any]], published_train_rows: int | None, given_folds: int | None
) -> tuple[Split, int]:
    """The data set's keys override the study's; of those, the ones that suit the kind remain."""
    kind = "classic"
    for level in levels:
        kind = level.get("kind", kind)
        for key in sorted(level.keys() - _SPLIT_KEYS[kind] - {"kind", "seed", "repeats"}):
            if (key, level[key]) != ("folds", 1):
                raise InputError(f"a {kind} split has no `{key}`")
    # YAML reads 10.0 as a float, and the schema accepts it as a whole number.
    merged = {
        key: value if key in ("kind", "test_share") else int(value)
        for key, value in (levels[0] | levels[1]).items()
    }
    split: Split = {
        "kind": kind,
        "seed": merged.get("seed", 0),
        "folds": given_folds or merged.get("folds", 10),
    }
    if given_folds and any(
        level.get("folds", given_folds) != given_folds
        for level in levels
        if level.get("kind") == "given"
    ):
        raise InputError(f"the files give {given_folds} folds, but `folds` is {merged['folds']}")
    if kind == "holdout":
        sizes = [{key: merged[key] for key in _SPLIT_KEYS[kind] & level.keys()} for level in levels]
        default = (
            {"train_rows": published_train_rows} if published_train_rows else {"test_share": 0.3}
        )
        size = sizes[1] or sizes[0] or default
        if len(size) > 1:
            raise InputError("a holdout split takes `train_rows` or `test_share`, not both")
        split |= {"folds": 1, **size}
    elif kind == "time":
        # A study's share counts only if it was meant for this kind, and not for a holdout.
        meant = levels if levels[0].get("kind") == "time" else levels[1:]
        if any("test_share" in level for level in meant):
            split |= {"folds": merged.get("folds", 1), "test_share": merged["test_share"]}
    elif split["folds"] < 2:
        raise InputError(f"a {kind} split needs at least 2 folds")
    if kind == "stratified":
        split["strata"] = merged.get("strata", split["folds"])
        if split["strata"] % split["folds"]:
            raise InputError(f"{split['strata']} strata do not divide into {split['folds']} folds")
    return split, merged.get("repeats", 1)
