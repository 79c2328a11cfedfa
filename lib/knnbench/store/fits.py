"""A job's file: the results of some folds or strata, and all that produced them."""

import hashlib
import json
import platform
import sys
from pathlib import Path
from typing import Any

from knnbench.core.errors import InputError
from knnbench.core.files import reading_stored, write_whole

# Every version that was ever released must keep opening: see docs/stored-results.md.
FORMAT_VERSION = 1
_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "sklearn")


def save_run(
    path: Path, spec: dict[str, Any], data_checksum: str, records: list[dict[str, Any]]
) -> None:
    used = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    content = {
        "format_version": FORMAT_VERSION,
        **spec,
        "data_checksum": data_checksum,
        "versions": {"python": platform.python_version(), **used},
        "records": records,
    }
    with write_whole(path) as file:
        file.write(json.dumps(content | {"sha256": _checksum(content)}).encode())


def load_run(path: Path) -> dict[str, Any]:
    with reading_stored(path):
        content = json.loads(path.read_bytes())
        require_known_version(path, content["format_version"], FORMAT_VERSION)
        if content.pop("sha256") != _checksum(content):
            raise ValueError("a value has changed")
    return content


def require_known_version(path: Path, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(f"{path} has format version {version}, from a later knnbench; upgrade")


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
