"""Expand an entry that stands for several data sets: a pattern of files, or an OpenML suite."""

import json
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from knnbench.core.errors import InputError, about, unknown_name
from knnbench.plan.absent_files import recall_collection
from knnbench.plan.datasets import Dataset
from knnbench.plan.file_patterns import file_stem, is_pattern, matching_files, reject_keel_folds
from knnbench.plan.pinned_suites import pinned_members

Entry = dict[str, Any]

_CHOICE_OF_MEMBERS = ("name", "path", "openml_suite", "exclude")


def entry_title(item: str | Entry) -> str:
    """Return the words with which a message refers to an entry of the config."""
    if isinstance(item, str):
        return f"data set {item}"
    if "openml_suite" in item:
        return f"OpenML suite {item['openml_suite']}"
    return f"data set {item.get('name') or item['path']}"


def expand(
    item: str | Entry, study: Entry, stored_as: str | None
) -> tuple[list[Any], Entry | None]:
    """Return an entry for each of the item's data sets and, for a collection, what chose them.

    If a pattern matches no file, the files of the stored study `stored_as` may stand in.
    """
    if isinstance(item, str):
        return [item], None
    collection = {key: item[key] for key in _CHOICE_OF_MEMBERS if key in item}
    shared = {key: item[key] for key in item if key not in _CHOICE_OF_MEMBERS}
    if "openml_suite" in item:
        members = _suite_members(item)
    elif "path" not in item or not is_pattern(item["path"]):
        if "exclude" in item:
            raise InputError("`exclude` needs an `openml_suite`, or a `path` with wildcards")
        return [item if "name" in item else {"name": file_stem(Path(item["path"]))} | item], None
    elif not (members := _file_members(item, study)):
        if stored_as and (last := recall_collection(collection, stored_as)):
            return [each | shared for each in last], collection
        # The path may also be that of one absent file, whose name only looks like a pattern.
        if (stored_as and "name" in item) or not set("*?") & set(item["path"]):
            return [{"name": file_stem(Path(item["path"]))} | item], None
        raise InputError(f"no file matches {item['path']}")
    prefix = f"{item['name']}-" if "name" in item else ""
    return [each | {"name": prefix + each["name"]} | shared for each in members], collection


def _suite_members(item: Entry) -> list[Entry]:
    for key in ("path", "url", "openml", "dataset", "sha256", "target"):
        if key in item:
            raise InputError(f"a suite gives its own data sets and targets, so it takes no `{key}`")
    members = pinned_members(int(item["openml_suite"]))
    kept = _not_excluded(item, {each.name: [str(each.openml)] for each in members})
    return [
        {"name": each.name, "openml": each.openml, "target": each.target}
        for each in members
        if each.name in kept
    ]


def _file_members(item: Entry, study: Entry) -> list[Entry]:
    split = study.get("split", {}) | item.get("split", {})
    files = matching_files(item["path"], split.get("kind") == "given" and "fold_column" not in item)
    labels = Path(item["labels"]) if "labels" in item else None
    aliases = {name: [path.name, str(path)] for name, path in files.items() if path != labels}
    kept = _not_excluded(item, aliases) if aliases else []
    reject_keel_folds({files[name]: None for name in kept})
    return [{"name": name, "path": str(files[name])} for name in kept]


def _not_excluded(item: Entry, aliases: dict[str, list[str]]) -> list[str]:
    """Return the names that `exclude` leaves. `aliases` has the other names of each data set."""
    prefix, excluded = f"{item['name']}-" if "name" in item else "", set()
    known = {name: [name, prefix + name, *others] for name, others in aliases.items()}
    for unwanted in map(str, item.get("exclude", [])):
        matches = {name for name in known if unwanted in known[name]} or {
            name for name in known if any(fnmatchcase(each, unwanted) for each in known[name])
        }
        if not matches and "*" not in unwanted:
            with about("`exclude`"):
                raise unknown_name("data set", unwanted, known)
        excluded |= matches
    if not (kept := [name for name in known if name not in excluded]):
        raise InputError("`exclude` leaves none of its data sets")
    return kept


def how_to_exclude(members: Iterable[tuple[str, Entry | None]]) -> list[str]:
    """Say how to go on without these data sets, given as names with their collections."""
    names: dict[str, dict[str, None]] = {}
    for name, collection in members:
        if collection:
            key = "openml_suite" if "openml_suite" in collection else "path"
            names.setdefault(f"{key}: {collection[key]}", {})[name] = None
    return [
        f"To go on without {'them' if len(each) > 1 else 'it'}, add "
        f"`exclude: {json.dumps(list(each), ensure_ascii=False)}` to the entry with `{entry}`."
        for entry, each in names.items()
    ]


def advice_on_failures(datasets: Iterable[Dataset], titles: Collection[str]) -> list[str]:
    """Say how to go on without the data sets whose jobs failed. Such a job has the set's name."""
    return how_to_exclude((data.name, data.collection) for data in datasets if data.name in titles)
