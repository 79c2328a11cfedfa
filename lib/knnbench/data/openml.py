"""An OpenML data set: its description, and the ARFF file that this names."""

import hashlib
import html
import json
import re
from contextlib import suppress
from typing import NamedTuple

from knnbench.core.errors import InputError
from knnbench.data.catalogue import RemoteFile

API = "https://www.openml.org/api/v1/json/data"
DESCRIPTION, DATA = "description.json", "data.arff"
DEACTIVATED = "OpenML has deactivated this data set; its page there may name a later version"
_OVERLOADED = "107"
_ADVICE = {
    "111": "`openml` takes a data set's id, not a task's",
    "112": "the set is private, so download it yourself and give its `path`",
}


class Description(NamedTuple):
    url: str
    md5: str
    targets: list[str]
    ignored: list[str]  # the row identifier, and the columns that give the target away
    active: bool

    def verify(self, raw: bytes) -> None:
        if (found := hashlib.md5(raw, usedforsecurity=False).hexdigest()) != self.md5:
            raise InputError(f"its MD5 is {found}, not the {self.md5} that OpenML states")


class Refusal(NamedTuple):
    reason: str
    is_temporary: bool


def refusal_in(body: bytes) -> Refusal | None:
    """OpenML's status is mostly 412 whatever is wrong. The body says why, in JSON or XML."""
    text = body.decode(errors="replace")
    stated = {
        name: html.unescape(value) for name, value in re.findall(r"<oml:(\w+)>([^<]*)</", text)
    }
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        answer = json.loads(text)
        stated = dict(answer.get("error", answer))
    parts = [stated.get(key) for key in ("message", "detail", "additional_information")]
    if "code" not in stated or not any(parts):
        return None
    code = str(stated["code"])
    said = f"code {code}: {'; '.join(str(part).strip() for part in parts if part)}"
    said = "".join(each if each.isprintable() else " " for each in said[:400])
    return Refusal(f"{said} ({_ADVICE[code]})" if code in _ADVICE else said, code == _OVERLOADED)


def openml_files(number: int) -> list[RemoteFile]:
    """Return the description and the data file, whose URL and checksum the description gives."""
    return [
        RemoteFile(f"openml/{number}/{DESCRIPTION}", None, f"{API}/{number}", None),
        RemoteFile(f"openml/{number}/{DATA}", None, "", None),
    ]


def parse_description(raw: bytes) -> Description:
    active = True
    try:
        stated = json.loads(raw)["data_set_description"]
        active = stated.get("status") != "deactivated"
        return Description(
            stated["url"],
            stated["md5_checksum"],
            column_names(stated.get("default_target_attribute")),
            column_names(stated.get("row_id_attribute"))
            + column_names(stated.get("ignore_attribute")),
            active,
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        problem = "it is not OpenML's description of a data set" if active else DEACTIVATED
        raise InputError(problem) from None


def column_names(stated: str | list[str] | None) -> list[str]:
    names = stated.split(",") if isinstance(stated, str) else stated or []
    return list(filter(None, (name.strip(' "') for name in names)))
