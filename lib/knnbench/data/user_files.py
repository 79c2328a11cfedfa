"""A user's own data, in whatever format, as columns with their roles."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knnbench.core.errors import InputError, about
from knnbench.data.checksum import verified_content
from knnbench.data.limits import check_shape
from knnbench.data.openml import parse_description
from knnbench.data.readers.arff import Relation, read_arff
from knnbench.data.readers.cells import is_arff, read_cells, text_of
from knnbench.data.readers.columns import summary_warnings, typed_columns, without_row_names
from knnbench.data.readers.grid import is_mostly_figures
from knnbench.data.readers.text import decode
from knnbench.data.roles import plain, resolve_columns
from knnbench.data.suspicions import suspicions
from knnbench.data.tabulate import with_declared_types
from knnbench.data.unpack import read_stored, unpacked

KEEL_FOLD = "(partition file)"  # the column that is added for it


class Reading(NamedTuple):
    frame: pd.DataFrame
    options: dict[str, Any]  # with the file's own spellings, and the targets by name
    warnings: list[str]


def read_own(
    has_classes: bool, source: Mapping[str, Any], paths: list[Path], guess_target: bool = False
) -> Reading:
    """With `guess_target`, the last column is the default target of every format."""
    options = source["options"]
    if source["format"] == "keel-folds":
        relation = _read_keel_folds(paths, options.get("encoding"))
    with about(subject_of(source, paths)):
        if source["format"] == "keel-folds":
            frame, options, warnings = _declared(relation, options | {"fold_column": KEEL_FOLD})
        elif source["format"] == "openml":
            frame, options, warnings = _read_openml(paths[0], paths[1], source)
        else:
            frame, options, warnings = _read_file(
                _stored(paths[0], source), has_classes, options, guess_target
            )
        frame = with_declared_types(frame, options)
    return Reading(frame, options, [*suspicions(frame, has_classes, options), *warnings])


def subject_of(source: Mapping[str, Any], paths: list[Path]) -> Path:
    """The file or folder that a message about the rows should name."""
    return paths[0].parent if source["format"] == "keel-folds" else paths[-1]


def _stored(path: Path, source: Mapping[str, Any]) -> bytes:
    raw = read_stored(path)
    if "sha256" in source:
        with about("correct `sha256`, or delete the file to fetch it again"):
            verified_content("", raw, source["sha256"])
    return raw


def _read_file(
    raw: bytes, has_classes: bool, options: Mapping[str, Any], guess_target: bool
) -> Reading:
    content = unpacked(raw)
    text = text_of(content, options)
    if text is not None and (not text or text.isspace()):
        raise InputError("it is empty")
    if text and is_arff(text):
        return _declared(read_arff(text), options)
    wanted = options["target"] if isinstance(options.get("target"), list) else []
    if not wanted and not guess_target:
        raise InputError("it has no @attribute lines, so it needs `target`: a column's name")
    cells = read_cells(content, text, wanted, options)
    warnings = summary_warnings(cells)
    if not wanted and is_mostly_figures(cells.text.columns):
        raise InputError("its first row looks like data; add a header, or name the `target` in it")
    cells = without_row_names(cells, options.get("ignore", []), warnings)
    options = resolve_columns(options, list(cells.text.columns))
    return Reading(typed_columns(cells, has_classes, options, warnings), options, warnings)


def _declared(relation: Relation, options: Mapping[str, Any]) -> Reading:
    for key in sorted(options.keys() & {"missing", "decimal"}):
        raise InputError(f"`{key}` does not apply to ARFF and KEEL files")
    options = {"target": relation.outputs or 1, **options}
    return Reading(relation.frame, resolve_columns(options, list(relation.frame.columns)), [])


def _read_openml(described: Path, data: Path, source: Mapping[str, Any]) -> Reading:
    raw = _stored(data, source)
    with about(f"delete {data.parent} to fetch it again"):
        description = parse_description(read_stored(described))
        description.verify(raw)
    options = {"target": description.targets, **source["options"]}
    if not options["target"]:
        raise InputError("OpenML names no target for it; set `target`")
    relation = read_arff(decode(raw, options.get("encoding")))
    asked_for = [] if isinstance(options["target"], int) else options["target"]
    ignored = set(map(plain, description.ignored)) - set(map(plain, asked_for))
    dropped = [name for name in relation.frame if plain(name) in ignored]
    reading = _declared(relation, options | {"ignore": [*options.get("ignore", []), *dropped]})
    if not description.active:
        reading.warnings.append("OpenML has deactivated this data set, so it may have faults.")
    return reading


def _read_keel_folds(paths: list[Path], encoding: str | None) -> Relation:
    """The test files' rows one after the other. `paths` has each fold's training and test file."""
    tests: list[pd.DataFrame] = []
    for path in paths[1::2]:
        with about(path):
            frame, outputs = _read_like(path, encoding, tests, paths[1])
            tests.append(frame)
            check_shape(sum(map(len, tests)), frame.shape[1])
    everything = pd.concat(tests, ignore_index=True)
    all_rows = _count_rows(everything)
    for path, test in zip(paths[::2], tests, strict=True):
        with about(path):
            train = _read_like(path, encoding, tests, paths[1]).frame
            if _count_rows(train) + _count_rows(test) != all_rows:
                raise InputError("its rows are not those of the other folds' test files")
    everything[KEEL_FOLD] = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    everything.index = pd.RangeIndex(1, len(everything) + 1, name="test row")
    return Relation(everything, outputs)


def _read_like(path: Path, encoding: str | None, read: list[pd.DataFrame], first: Path) -> Relation:
    relation = read_arff(decode(read_stored(path), encoding))
    if read and not relation.frame.dtypes.equals(read[0].dtypes):
        raise InputError(f"its attributes are not those of {first}")
    return relation


def _count_rows(frame: pd.DataFrame) -> Counter[int]:
    return Counter(pd.util.hash_pandas_object(frame, index=False))
