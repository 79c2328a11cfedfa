"""Ask OpenML which data sets a benchmark suite holds.

A suite lists tasks. A task names a data set and its target, and the data set's description gives
its name.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urljoin

from knnbench.core.errors import InputError, about
from knnbench.data import openml
from knnbench.data.catalogue import RemoteFile
from knnbench.data.download import download
from knnbench.data.unpack import read_stored

Parsed = TypeVar("Parsed")


class SuiteMember(NamedTuple):
    name: str
    openml: int  # the id of the data set
    target: list[str]
    task: int


def fetch_suite(number: int, mirror: str, downloads: Path) -> list[SuiteMember]:
    """Return the suite's present members. The replies stay in `downloads`, to serve as a mirror."""

    def reply(file: RemoteFile, parse: Callable[[bytes], Parsed], renew: bool = False) -> Parsed:
        path = downloads / file.path
        if renew or not path.exists():
            download(file, mirror, path, parse)
        with about(f"delete {path} to fetch it again"):
            return parse(read_stored(path))

    members = []
    for task in reply(_remote_file("study", number), _parse_suite, renew=True):
        data, target = reply(_remote_file("task", task), _parse_task)
        name = reply(openml.openml_files(data)[0], _parse_name)
        members.append(SuiteMember(name, data, target, task))
    counts = Counter(member.name for member in members)
    return [
        each._replace(name=f"{each.name} (task {each.task})") if counts[each.name] > 1 else each
        for each in members
    ]


def _remote_file(kind: str, number: int) -> RemoteFile:
    url = urljoin(openml.API, f"{kind}/{number}")
    return RemoteFile(f"openml/{kind}/{number}.json", None, url, None)


def _parse_suite(raw: bytes) -> list[int]:
    with _expecting("a suite"):
        study = json.loads(raw)["study"]
        is_suite = study.get("main_entity_type", "task") == "task"
        tasks = [_id(each) for each in _as_list((study.get("tasks") or {}).get("task_id", []))]
    if not is_suite:
        raise InputError("it is a collection of runs, not a benchmark suite")
    if not tasks:
        raise InputError("the suite has no tasks")
    return sorted(set(tasks))


def _parse_task(raw: bytes) -> tuple[int, list[str]]:
    with _expecting("a task"):
        inputs = {each["name"]: each for each in _as_list(json.loads(raw)["task"]["input"])}
        source = inputs["source_data"]["data_set"]
        data = _id(source["data_set_id"])
        target = openml.column_names(source.get("target_feature"))
    if not target:
        raise InputError("the task has no target to predict")
    return data, target


def _parse_name(raw: bytes) -> str:
    openml.parse_description(raw)  # the job that downloads the rows will need the rest of it
    with _expecting("a data set"):
        if not (name := json.loads(raw)["data_set_description"]["name"].strip()):
            raise ValueError
    return name


def _id(stated: Any) -> int:
    if (number := int(str(stated))) < 1:
        raise ValueError
    return number


def _as_list(value: Any) -> list[Any]:
    """OpenML's JSON is converted from XML, so a list of one item arrives as that item."""
    return value if isinstance(value, list) else [value]


@contextmanager
def _expecting(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"it is not OpenML's description of {what}") from None
