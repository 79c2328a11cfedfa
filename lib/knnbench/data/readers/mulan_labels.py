"""Mulan's XML file, which names the attributes of an ARFF file that are labels."""

import re
from contextlib import suppress
from pathlib import Path
from xml.parsers import expat

from knnbench.core.errors import InputError, about
from knnbench.data.unpack import ZIP_START, is_xml, open_zip, read_member, read_stored

_SUFFIXES = ".xml", ".XML"
# The root element, after any declarations and comments.
_ROOT = re.compile(rb"(?>[^<]|<!--.*?-->|<[?!])*+<(\w+:)?labels[\s/>]", re.S)
# Mulan's emotions.xml also describes emotions-train.arff.
_ARFF_NAME = re.compile(r"((.+?)(?:[-_.](?:train|test|sparse))*)\.arff(\.\w+)?", re.I)


def is_label_file(path: Path) -> bool:
    with suppress(OSError):
        if is_xml(path.name) and path.is_file():
            with path.open("rb") as file:
                return bool(_ROOT.match(file.read(2**16).replace(b"\0", b"")))  # as in UTF-16
    return False


def labels_beside(path: Path) -> list[str]:
    """Return the labels from the XML file that has an ARFF file's name, if there is one."""
    if found := _ARFF_NAME.fullmatch(path.name):
        for each in (path.with_name(stem + end) for stem in found.group(1, 2) for end in _SUFFIXES):
            if is_label_file(each):
                return read_label_file(each)
    return []


def labels_in_archive(content: bytes) -> list[str]:
    """Return the labels from the XML file that a zip archive holds beside an ARFF file."""
    if content.startswith(ZIP_START):
        with open_zip(content) as archive:
            names = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
            if any(name.lower().endswith(".arff") for name in names):
                for name in filter(is_xml, names):
                    with about(name):
                        return _label_names(read_member(archive, name))
    return []


def read_label_file(path: Path) -> list[str]:
    with about(path):
        return _label_names(read_stored(path))


def _label_names(content: bytes) -> list[str]:
    """Labels may be nested to form a hierarchy, and those of all levels count."""
    names = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag.rpartition(":")[2] == "label":
            names.append(attributes.get("name", ""))

    def refuse_entity(*_: object) -> None:
        raise ValueError("it declares an entity, which could expand to any size")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse_entity
    try:
        parser.Parse(content.lstrip(), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"it is not XML that can be read: {error}") from None
    if not names or not all(names):
        raise InputError('it must name each label as Mulan does, in <label name="...">')
    return list(dict.fromkeys(names))
