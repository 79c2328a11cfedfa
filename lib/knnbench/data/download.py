"""Fetching a file: from the mirror, else its own URL, else the archive that holds it."""

import os
import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from time import sleep
from urllib.parse import urlsplit
from urllib.request import url2pathname

from knnbench.core.errors import InputError, about
from knnbench.core.files import atomic_write
from knnbench.data import openml
from knnbench.data.catalogue import RemoteFile
from knnbench.data.checksum import verified_content
from knnbench.data.http_request import TemporaryError, fetch
from knnbench.data.unpack import open_zip, read_member, read_stored

ATTEMPTS = 7
ATTEMPTS_TO_CONNECT = 4  # fewer, or a machine without a network would wait a minute for each file
PATIENCE, PATIENCE_SECONDS = "KNNBENCH_DOWNLOAD_PATIENCE", 300  # all the pauses for one file
MIRROR_HELP = (
    "To use a copy of the data, set KNNBENCH_MIRROR, or `mirror:` in the config, to a folder or "
    "base URL that holds the files under the paths named."
)

Source = Callable[[], bytes]


def download(
    file: RemoteFile,
    mirror: str | None,
    destination: Path,
    parse: Callable[[bytes], object] | None = None,
) -> None:
    """Store the file as it is served, so that a folder of downloads can itself be a mirror.

    `parse` checks a file that has no checksum, and raises an `InputError` if it is wrong.
    """
    notes = [MIRROR_HELP]
    if parse:
        verify = parse
    elif file.sha256:
        verify = partial(verified_content, file.path, sha256=file.sha256)
    elif file.path.endswith(openml.DESCRIPTION):
        verify = openml.parse_description
    else:
        with about(stored := destination.with_name(openml.DESCRIPTION)):
            description = openml.parse_description(read_stored(stored))
        file, verify = file._replace(url=description.url), description.verify
        if not description.active:
            notes.insert(0, f"{openml.DEACTIVATED}.")
    failures: dict[str, str] = {}
    raw = _from_any(dict(_sources(file, mirror, verify)), failures)
    if raw is None:
        reasons = [f"  {source}: {reason}" for source, reason in failures.items()]
        raise InputError("\n".join([f"could not download {file.path}", *reasons, *notes]))
    with atomic_write(destination) as output:
        output.write(raw)


def _from_any(sources: dict[str, Source], failures: dict[str, str]) -> bytes | None:
    """Try all sources in turn before each pause, so that a busy one does not delay the others."""
    patience: float = _patience()
    for attempt in range(1, ATTEMPTS + 1):
        # The pause doubles, and varies so that parallel jobs do not all retry at once.
        backoff, pauses = 2 ** (attempt - 1) * random.uniform(1, 1.25), {}
        for name, source in sources.items():
            try:
                return source()
            except TemporaryError as fault:
                failures[name] = f"{fault}, at attempt {attempt}"
                if fault.retry_after > patience:
                    failures[name] += f"; it asks for a pause of {fault.retry_after:,.0f} s"
                elif attempt < (ATTEMPTS if fault.reached else ATTEMPTS_TO_CONNECT):
                    pauses[name] = min(max(backoff, fault.retry_after), patience)
            except (OSError, InputError) as error:
                failures[name] = getattr(error, "strerror", None) or str(error)
        if not (pause := max(pauses.values(), default=0)):
            break
        for name in pauses:
            print(f"{name}: {failures[name]}; next in {pause:.0f} s", flush=True)
        sleep(pause)
        sources, patience = {name: sources[name] for name in pauses}, patience - pause
    return None


def _patience() -> int:
    seconds = os.environ.get(PATIENCE) or str(PATIENCE_SECONDS)
    if not seconds.isdecimal():
        raise InputError(f"{PATIENCE} must be a whole number of seconds, not {seconds!r}")
    return int(seconds)


def _sources(
    file: RemoteFile, mirror: str | None, verify: Callable[[bytes], object]
) -> Iterator[tuple[str, Source]]:
    def accept(raw: bytes) -> bytes:
        verify(raw)
        return raw

    if mirror and urlsplit(mirror).scheme in ("http", "https"):
        url = f"{mirror.rstrip('/')}/{file.path}"
        yield _without_password(url), lambda: fetch(url, accept)
    elif mirror:
        folder = url2pathname(urlsplit(mirror).path) if mirror.startswith("file:") else mirror
        copy = Path(folder).expanduser() / file.path
        yield str(copy), lambda: accept(read_stored(copy))
    yield _without_password(file.url), lambda: fetch(file.url, accept)
    if zip_url := file.zip_url:
        name = PurePosixPath(file.path).name
        yield zip_url, lambda: fetch(zip_url, lambda raw: accept(_member(raw, name)))


def _member(raw: bytes, name: str) -> bytes:
    with open_zip(raw) as archive:
        for member in archive.namelist():
            if PurePosixPath(member).name == name:
                return read_member(archive, member)
    raise InputError(f"the archive holds no {name}")


def _without_password(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
