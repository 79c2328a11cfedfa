"""Notes on users' data files, so that a colleague without the files can still use the results."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from knnbench.core.errors import InputError
from knnbench.core.files import atomic_write, reading_stored
from knnbench.core.fingerprint import fingerprint
from knnbench.data.targets.kind import TargetKind
from knnbench.store import layout

_NOT_OF_THE_ROWS = ("name", "split", "distance", "nominal", "scale")


def entry_key(item: dict[str, Any], target_kind: TargetKind, split_kind: str) -> str:
    stated = {key: item[key] for key in item if key not in _NOT_OF_THE_ROWS}
    return fingerprint(stated, target_kind.cache_key, split_kind == "given")


def remember(entry: str, described: dict[str, Any]) -> None:
    """Store `described`, which is the data set's part of a study's description."""
    # If the disk is full, the run itself reports that more clearly.
    with suppress(InputError), atomic_write(Path(layout.SOURCE.format(entry=entry))) as file:
        file.write(json.dumps(described).encode())


def recall(entry: str, study: str, name: str) -> dict[str, Any] | None:
    """Return the data set's description from the last run, if there was one."""
    path = Path(layout.SOURCE.format(entry=entry))
    if path.exists():
        with reading_stored(path):
            return json.loads(path.read_bytes())
    if not Path(layout.COLLECTED.format(study=study)).exists():
        return None
    from knnbench.store.results import load_study  # slow to import

    # Format 1 kept no notes, so its table is used. In later formats, no note means an edited entry.
    stored = load_study(study).study["datasets"]
    return next((each for each in stored if each["name"] == name and "fits" not in each), None)


def recall_collection(collection: dict[str, Any], study: str) -> list[dict[str, str]]:
    """Return the name and the path of each file that a pattern matched in the stored study."""
    if not Path(layout.COLLECTED.format(study=study)).exists():
        return []
    from knnbench.store.results import load_study  # slow to import

    stored = load_study(study).study
    return [
        {"name": data["name"], "path": stored["config"]["datasets"][position]["path"]}
        for position, data in enumerate(stored["datasets"])
        if data.get("collection") == collection
    ]
