"""Keep each OpenML suite's list in a file, so that a study stays the same and plans offline."""

import json
import sys
from pathlib import Path
from typing import Any

from knnbench.core.errors import InputError, about
from knnbench.core.files import atomic_write
from knnbench.data.openml_suite import SuiteMember, fetch_suite
from knnbench.data.unpack import read_stored
from knnbench.store import layout


def _pin_file(number: int) -> Path:
    return Path(layout.SUITE.format(suite=number))


def is_unpinned_suite(item: str | dict[str, Any]) -> bool:
    if isinstance(item, str) or "openml_suite" not in item:
        return False
    return not _pin_file(int(item["openml_suite"])).exists()


def pin_suites(items: list[Any], mirror: str) -> None:
    """Fetch and store the list of each suite among these entries that does not have one yet."""
    for item in filter(is_unpinned_suite, items):
        path = _pin_file(number := int(item["openml_suite"]))
        print(f"Fetching the list of OpenML suite {number} into {path}", file=sys.stderr)
        with about(f"OpenML suite {number}"):
            members = fetch_suite(number, mirror, Path(layout.DOWNLOAD.format(file="")))
        lines = ",\n".join(f"  {json.dumps(member._asdict())}" for member in members)
        with atomic_write(path) as file:
            file.write(f"[\n{lines}\n]\n".encode())


def pinned_members(number: int) -> list[SuiteMember]:
    with about(path := _pin_file(number)):
        raw = read_stored(path)
    try:
        members = [SuiteMember(**each) for each in json.loads(raw)]
    except (ValueError, TypeError):
        members = []
    if not members or not all(map(_is_valid, members)):
        raise InputError(f"{path} is damaged; restore it, or delete it to fetch the list again")
    return members


def _is_valid(member: SuiteMember) -> bool:
    has_types = list(map(type, member)) == [str, int, list, int]
    return has_types and set(map(type, member.target)) == {str}
