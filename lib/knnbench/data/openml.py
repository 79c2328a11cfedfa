"""An OpenML data set: its description, and the ARFF file that this names."""

import hashlib
import json
from typing import NamedTuple

from knnbench.core.errors import InputError
from knnbench.data.catalogue import RemoteFile

API = "https://www.openml.org/api/v1/json/data"
DESCRIPTION, DATA = "description.json", "data.arff"


class Description(NamedTuple):
    url: str
    md5: str
    targets: list[str]
    ignored: list[str]  # the row identifier, and the columns that give the target away
    active: bool

    def verify(self, raw: bytes) -> None:
        if (found := hashlib.md5(raw, usedforsecurity=False).hexdigest()) != self.md5:
            raise InputError(f"its MD5 is {found}, not the {self.md5} that OpenML states")


def openml_files(number: int) -> list[RemoteFile]:
    """Neither has a checksum in advance, and the description gives the data's URL."""
    return [
        RemoteFile(f"openml/{number}/{DESCRIPTION}", None, f"{API}/{number}", None),
        RemoteFile(f"openml/{number}/{DATA}", None, "", None),
    ]


def parse_description(raw: bytes) -> Description:
    try:
        stated = json.loads(raw)["data_set_description"]
        return Description(
            stated["url"],
            stated["md5_checksum"],
            _names(stated.get("default_target_attribute")),
            _names(stated.get("row_id_attribute")) + _names(stated.get("ignore_attribute")),
            stated.get("status") != "deactivated",
        )
    except (ValueError, KeyError, TypeError):
        raise InputError("it is not OpenML's description of a data set") from None


def _names(stated: str | list[str] | None) -> list[str]:
    names = stated.split(",") if isinstance(stated, str) else stated or []
    return list(filter(None, (name.strip(' "') for name in names)))
