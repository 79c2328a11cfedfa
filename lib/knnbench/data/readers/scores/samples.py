"""The data sets of a study's own results that are the same rows, split in another way."""

import json
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from knnbench.data.readers.scores.choices import Choices


def repeated_samples(path: Path, present: Collection[str], choices: Choices) -> dict[str, str]:
    """Each with the reason to leave it out: the study's report counts such rows once too."""
    stored = _metadata(path)
    if b"study" not in stored and b"pair" in stored:  # scores.parquet, described by its neighbour
        beside = _metadata(path.with_name("folds.parquet"))
        stored = beside if beside.get(b"pair") == stored[b"pair"] else {}
    try:
        datasets = json.loads(stored[b"study"])["datasets"]
        samples = {each["name"]: each.get("sample") or each["table"] for each in datasets}
    except (KeyError, TypeError, ValueError):  # it is not one of ours
        return {}
    first: dict[str, str] = {}
    return {
        name: f"the same rows as {earlier!r}"
        for name, sample in samples.items()
        if name in present
        and (earlier := first.setdefault(sample, name)) != name
        and not choices.keeps(name)
    }


def _metadata(path: Path) -> dict[bytes, bytes]:
    try:
        return (pq.read_schema(path).metadata or {}) if path.is_file() else {}
    except (pa.ArrowException, OSError):  # it is no Parquet file
        return {}
