"""What a study's report leaves out of its tests, and so does a reading of its stored tables."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from knnbench.scores.choices import Choices
from knnbench.scores.summaries import Finding


def left_out_by_study(
    path: Path, datasets: Collection[str], choices: Choices
) -> dict[str, dict[str, Finding]]:
    """Return the data sets and methods to skip, with reasons. It is empty for any other file.

    `datasets` are those that were read.
    """
    try:
        study = _stored_study(path)
        samples = {each["name"]: each.get("sample") or each["table"] for each in study["datasets"]}
        unranked = [each for each in study["methods"] if not each.get("ranked", True)]
    except (KeyError, TypeError, ValueError):  # it is not one of ours
        return {}
    first: dict[str, str] = {}
    return {
        "dataset": {
            name: Finding(f"the same rows as {earlier!r}", "skip")
            for name, sample in samples.items()
            if name in datasets and (earlier := first.setdefault(sample, name)) != name
        },
        "method": {
            each["name"]: Finding("outside the study's ranking", "skip")
            for each in unranked
            if not choices.keeps(each["entry"])
        },
    }


def stored_datasets(path: Path) -> dict[str, Any]:
    """Return the descriptions of a study's data sets by name. It is empty for any other file."""
    try:
        return {each["name"]: each for each in _stored_study(path)["datasets"]}
    except (KeyError, TypeError, ValueError):
        return {}


def _stored_study(path: Path) -> Any:
    stored = _metadata(path)
    if b"study" not in stored and b"pair" in stored:  # scores.parquet, described by its neighbour
        beside = _metadata(path.with_name("folds.parquet"))
        stored = beside if beside.get(b"pair") == stored[b"pair"] else {}
    return json.loads(stored[b"study"])


def _metadata(path: Path) -> dict[bytes, bytes]:
    try:
        return (pq.read_schema(path).metadata or {}) if path.is_file() else {}
    except (pa.ArrowException, OSError):  # it is no Parquet file
        return {}
