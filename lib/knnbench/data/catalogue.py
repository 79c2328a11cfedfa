"""The catalogue of named data sets: where their files are, and how to read them."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import yaml

from knnbench.core.errors import unknown_name

_QUICK_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class RemoteFile(NamedTuple):
    path: str  # below a mirror, and below the download folder
    sha256: str | None  # of the content: for a .Z file, after decompression
    url: str
    zip_url: str | None  # an archive that holds the same file


def _citation(reference: dict[str, Any]) -> str:
    authors = " and ".join(", ".join(reference.get("authors", [])).rsplit(", ", 1))
    year = f", {reference['year']}" if "year" in reference else ""
    return ". ".join(filter(None, [authors, reference["title"], reference["source"] + year])) + "."


@dataclass(frozen=True)
class Catalogue:
    entries: dict[str, dict[str, Any]]
    hosts: dict[str, str]

    @classmethod
    def load(cls, path: Path) -> "Catalogue":
        content = yaml.load(path.read_bytes(), _QUICK_LOADER)
        for entry in content["datasets"].values():
            if "reference" in entry:
                entry["citation"] = _citation(entry["reference"])
        return cls(content["datasets"], content["hosts"])

    def entry(self, name: str) -> dict[str, Any]:
        if name not in self.entries:
            hint = "Your own file needs a `path`." if "." in name or "/" in name else ""
            raise unknown_name("catalogue data set", name, self.entries, hint)
        return self.entries[name]

    def files_of(self, entry: dict[str, Any]) -> list[RemoteFile]:
        zip_url = f"{self.hosts['uci-zip']}/{entry['zip']}.zip" if "zip" in entry else None
        files = []
        for path, sha256 in entry["source"].get("files", {}).items():
            copy = PurePosixPath(path)
            host, *rest = PurePosixPath(entry.get("upstream", copy.parent), copy.name).parts
            files.append(RemoteFile(path, sha256, "/".join([self.hosts[host], *rest]), zip_url))
        return files

    def remote_files(self) -> dict[str, RemoteFile]:
        return {file.path: file for entry in self.entries.values() for file in self.files_of(entry)}
