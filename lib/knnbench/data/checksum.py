"""A downloaded file's content, checked against its pinned SHA-256."""

import hashlib

from knnbench.core.errors import InputError
from knnbench.data.unpack import unpack_z


def verified_content(name: str, raw: bytes, sha256: str) -> bytes:
    if raw[:100].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise InputError("it is a web page, not the file")
    content = unpack_z(raw) if name.endswith(".Z") else raw
    if (found := hashlib.sha256(content).hexdigest()) != sha256:
        raise InputError(f"its SHA-256 is {found}, not the expected {sha256}")
    return content
