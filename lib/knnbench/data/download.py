"""Fetching a file: from the mirror, else its own URL, else the archive that holds it."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests
import tenacity
import urllib3

from knnbench.core.errors import InputError, about
from knnbench.core.files import write_whole
from knnbench.data import openml
from knnbench.data.catalogue import RemoteFile
from knnbench.data.checksum import verified_content
from knnbench.data.limits import check_bytes
from knnbench.data.unpack import LimitedBuffer, open_zip, read_member, read_stored

ATTEMPTS = 3
TIMEOUT_SECONDS = (10, 60)  # to connect, and between two pieces of the answer
GRACE_SECONDS, SLOWEST_BYTES_PER_SECOND, LONGEST_SECONDS = 60, 10_000, 3600
MIRROR_HELP = (
    "To use a copy of the data, set KNNBENCH_MIRROR, or `mirror:` in the config, to a folder or "
    "base URL that holds the files under the paths named."
)


def download(file: RemoteFile, mirror: str | None, destination: Path) -> None:
    """Store the file as it is served, so that a folder of downloads can itself be a mirror."""
    verify: Callable[[bytes], object]
    if file.sha256:
        verify = partial(verified_content, file.path, sha256=file.sha256)
    elif file.path.endswith(openml.DESCRIPTION):
        verify = openml.parse_description
    else:
        with about(stored := destination.with_name(openml.DESCRIPTION)):
            description = openml.parse_description(read_stored(stored))
        file, verify = file._replace(url=description.url), description.verify
    failures = []
    for source, fetch in _sources(file, mirror):
        try:
            raw = fetch()
            verify(raw)
        except (OSError, InputError) as error:
            failures.append(f"  {source}: {_reason(error)}")
            continue
        with write_whole(destination) as output:
            output.write(raw)
        return
    raise InputError("\n".join([f"could not download {file.path}", *failures, MIRROR_HELP]))


def _sources(file: RemoteFile, mirror: str | None) -> Iterator[tuple[str, Callable[[], bytes]]]:
    if mirror and urlsplit(mirror).scheme in ("http", "https"):
        url = f"{mirror.rstrip('/')}/{file.path}"
        yield _without_password(url), lambda: _get(url)
    elif mirror:
        folder = url2pathname(urlsplit(mirror).path) if mirror.startswith("file:") else mirror
        copy = Path(folder).expanduser() / file.path
        yield str(copy), lambda: read_stored(copy)
    yield _without_password(file.url), lambda: _get(file.url)
    if zip_url := file.zip_url:
        yield zip_url, lambda: _member(_get(zip_url), PurePosixPath(file.path).name)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in (408, 429) or error.response.status_code >= 500
    return isinstance(error, requests.RequestException)


@tenacity.retry(
    retry=tenacity.retry_if_exception(_may_pass),
    stop=tenacity.stop_after_attempt(ATTEMPTS),
    wait=tenacity.wait_exponential(0.25),
    reraise=True,
)
def _get(url: str) -> bytes:
    content, started = LimitedBuffer("holds"), time.monotonic()
    with requests.get(url, timeout=TIMEOUT_SECONDS, stream=True) as response:
        response.raise_for_status()
        if (length := response.headers.get("Content-Length", "")).isdecimal():
            check_bytes(int(length))
        try:
            # Unlike `iter_content`, this returns what has come, so a trickle meets the clock.
            while piece := response.raw.read1(2**20, decode_content=True):
                content.write(piece)
                allowed = GRACE_SECONDS + content.tell() / SLOWEST_BYTES_PER_SECOND
                if (seconds := time.monotonic() - started) > min(allowed, LONGEST_SECONDS):
                    raise InputError(
                        f"it is too slow: {content.tell():,} bytes in {seconds:.0f} s, and no end"
                    )
        except urllib3.exceptions.HTTPError as error:
            raise requests.ConnectionError(error) from None
    return content.getvalue()


def _member(raw: bytes, name: str) -> bytes:
    with open_zip(raw) as archive:
        for member in archive.namelist():
            if PurePosixPath(member).name == name:
                return read_member(archive, member)
    raise InputError(f"the archive holds no {name}")


def _without_password(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _reason(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection: the certificate may have expired"
    if isinstance(error, requests.RequestException):
        return f"no complete answer in {ATTEMPTS} attempts ({type(error).__name__})"
    return getattr(error, "strerror", None) or str(error)
