"""Read a data set's files into a `Table`, with the reader that its source requires.

A source is a dictionary from the catalogue or from `plan/data_entries.py`, which gives the format
and the reader's options.
"""

from pathlib import Path
from typing import Any

import pandas as pd

from knnbench.core.errors import about
from knnbench.data.checksum import verified_content
from knnbench.data.positive_class import against_the_rest, positive_class
from knnbench.data.readers.arff import read_arff
from knnbench.data.readers.bundled import read_bundled
from knnbench.data.readers.text import decode
from knnbench.data.readers.uci import read_uci
from knnbench.data.table import Table
from knnbench.data.tabulate import tabulate
from knnbench.data.targets.kind import TargetKind
from knnbench.data.user_files import ParsedData, path_for_messages, read_own


def read_source(target_kind: TargetKind, source: dict[str, Any], paths: list[Path]) -> Table:
    """Return the table of a source. `paths` lists its files, in order."""
    return read_with_frame(target_kind, source, paths)[0]


def read_with_frame(
    target_kind: TargetKind, source: dict[str, Any], paths: list[Path], for_export: bool = False
) -> tuple[Table, ParsedData]:
    """Return the table, and the parsed data frame that it was made from.

    Set `for_export` to read the rows of a finished study again. This skips the checks that refuse
    a poor choice of columns.
    """
    frame, options, warnings, _ = parsed = _read(target_kind, source, paths)
    with about(path_for_messages(source, paths) if paths else source["name"]):
        table = tabulate(frame, target_kind, options, for_export)
    positive = positive_class(frame, options, table.output_names)
    return table._replace(warnings=tuple(map(str, warnings)), positive_class=positive), parsed


def _read(target_kind: TargetKind, source: dict[str, Any], paths: list[Path]) -> ParsedData:
    if source["format"] == "bundled":
        frame = read_bundled(source["package"], source["name"])
    elif source["format"] == "uci":
        frame = read_uci(_verified_contents(source, paths), source.get("layout", {}))
    elif source["format"] == "mulan":
        texts = (decode(content, None) for content in _verified_contents(source, paths))
        frame = pd.concat([read_arff(text).frame for text in texts], ignore_index=True)
    else:
        return read_own(target_kind, source, paths)
    options = source.get("options", {})
    return ParsedData(against_the_rest(frame, options), options, [])


def _verified_contents(source: dict[str, Any], paths: list[Path]) -> list[bytes]:
    contents = []
    for path, sha256 in zip(paths, source["files"].values(), strict=True):
        with about(f"delete {path} to fetch it again, because it has changed"):
            contents.append(verified_content(path.name, path.read_bytes(), sha256))
    return contents
