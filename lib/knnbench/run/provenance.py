"""Where a study's code came from, in a form that can be published without paths or passwords."""

import json
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from knnbench.store import layout
from knnbench.store.loaded_code import read_notes

ELSEWHERE = ".../"  # stands for a folder that the study does not name


def installed_from() -> dict[str, str]:
    """Return what the installer recorded: any of `vcs`, `commit`, `url` and `file`."""
    record = json.loads(metadata.distribution("knnbench").read_text("direct_url.json") or "{}")
    url, origin = urlsplit(record.get("url", "")), {}
    if "vcs_info" in record:
        origin = {"vcs": record["vcs_info"]["vcs"], "commit": record["vcs_info"]["commit_id"]}
    elif "archive_info" in record:
        origin = {"file": PurePosixPath(url.path).name}
    if url.scheme != "file" and url.hostname:
        user = "git@" * (url.username == "git")  # any other user name may be a token
        origin["url"] = f"{url.scheme}://{user}{url.netloc.rpartition('@')[2]}{url.path}"
    return origin


def shown_paths(files: Iterable[Path], methods: Iterable[str]) -> list[str]:
    """Return each path relative to the study's folder, or to a method's folder in the config."""
    folders = [Path(), *(Path(method).parent for method in methods if method.endswith(".py"))]

    def shown(file: Path) -> str:
        for folder in folders:
            if file.is_relative_to(root := folder.expanduser().resolve()):
                return (folder / file.relative_to(root)).as_posix()
        return ELSEWHERE + "/".join(file.parts[-2 if file.stem == "__init__" else -1 :])

    return sorted({shown(file.resolve()) for file in files})


def own_code(study: dict[str, Any]) -> list[str]:
    """The user's files that planning found, and those that the study's jobs loaded as they ran."""
    folders = (Path(layout.CACHE, each) for each in [*study["runs"], *study["scorers"]])
    loaded = (Path(note.relative) for folder in folders for note in read_notes(folder))
    return sorted({*study["own_code"], *shown_paths(loaded, named_methods(study))})


def named_methods(study: dict[str, Any]) -> list[str]:
    """Return the name, file or dotted path of each method, and of each step of a chain."""
    return [step["method"] for each in study["methods"] for step in each.get("steps") or [each]]
