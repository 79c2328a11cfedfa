"""Reading a user's own data: choosing the reader for its format, and finding its targets."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from knnbench.core.errors import Fix, InputError, Message, Setting, about
from knnbench.data.checksum import verified_content
from knnbench.data.column_warnings import column_warnings
from knnbench.data.list_columns import (
    ListColumn,
    is_list_of_words,
    lists_as_json,
    split_lists,
    with_element_names,
)
from knnbench.data.positive_class import against_the_rest
from knnbench.data.readers.arff import Relation, read_arff
from knnbench.data.readers.array_columns import Columns, join_arrays, usable
from knnbench.data.readers.array_files import read_arrays
from knnbench.data.readers.cells import (
    is_arff,
    is_arrays,
    is_parquet,
    read_cells,
    read_grid,
    text_of,
)
from knnbench.data.readers.column_types import (
    typed_arrays,
    typed_columns,
    with_missing_codes,
    without_row_names,
)
from knnbench.data.readers.grid import TEXT, Cells, cells_of
from knnbench.data.readers.header_check import check_header, headerless_warnings
from knnbench.data.readers.keel_folds import KEEL_FOLD, read_keel_folds
from knnbench.data.readers.libsvm import LABEL, QUERY, is_libsvm, read_libsvm
from knnbench.data.readers.mulan_labels import labels_in_archive
from knnbench.data.readers.text import decode
from knnbench.data.roles import (
    find_name,
    input_names,
    listed,
    plain,
    reject_settings,
    resolve_columns,
    split_columns,
)
from knnbench.data.summary_rows import summary_warnings
from knnbench.data.tabulate import with_declared_types
from knnbench.data.targets.kind import TargetKind
from knnbench.data.unpack import read_stored, unpacked


class ParsedData(NamedTuple):
    frame: pd.DataFrame
    # With the file's own spellings, and the targets by name. For a model file, the readers add the
    # `notation` of numbers, the `spellings` of classes, and the columns stored as `strings`.
    options: dict[str, Any]
    warnings: list[Message]
    lists: Mapping[str, ListColumn] = {}  # the list columns that were split into numeric ones


def read_own(
    target_kind: TargetKind,
    source: Mapping[str, Any],
    paths: list[Path],
    guess_target: bool = False,
) -> ParsedData:
    """Read the files of a source. After a plain file, `paths` may have the file of its labels.

    The option `outputs` lists the labels of Mulan's XML file. With `guess_target`, the last
    column is the default target in every format.
    """
    options, labels = source["options"], None
    if "label_separator" in options and not target_kind.parses_cells:
        raise InputError(Setting("label_separator"), " needs ", Setting("task", "multi-label"))
    if source["format"] == "keel-folds":
        relation = read_keel_folds(paths, options.get("encoding"))
    elif source["format"] == "file" and len(paths) > 1:
        with about(paths[1]):
            labels = _read_labels(unpacked(read_stored(paths[1])), options)
    with about(path_for_messages(source, paths)):
        if source["format"] == "keel-folds":
            parsed = _from_arff(relation, target_kind, options | {"fold_column": KEEL_FOLD})
        elif source["format"] == "openml":
            parsed = _read_openml(paths[0], paths[1], target_kind, source)
        else:
            parsed = _read_file(paths[0], source, labels, target_kind, guess_target)
        frame, options, warnings, lists = parsed
        frame = against_the_rest(with_declared_types(frame, options), options)
    pa.default_memory_pool().release_unused()  # otherwise Arrow keeps the memory of the text
    return ParsedData(
        frame, options, [*column_warnings(frame, target_kind, options), *warnings], lists
    )


def rows_as_read(frame: pd.DataFrame, rows: Any) -> pd.DataFrame:
    """Return the rows, without the column that was added for KEEL's folds."""
    return frame.iloc[rows].drop(columns=KEEL_FOLD, errors="ignore")


def path_for_messages(source: Mapping[str, Any], paths: list[Path]) -> Path:
    """Return the file or folder that a message about the rows should name."""
    if source["format"] == "keel-folds":
        return paths[0].parent
    return paths[0] if source["format"] == "file" else paths[-1]


def _stored(path: Path, source: Mapping[str, Any]) -> bytes:
    raw = read_stored(path)
    if "sha256" in source:
        with about("correct `sha256`, or delete the file to fetch it again"):
            verified_content("", raw, source["sha256"])
    return raw


def _read_file(
    path: Path,
    source: Mapping[str, Any],
    labels: np.ndarray | None,
    target_kind: TargetKind,
    guess_target: bool,
) -> ParsedData:
    content, options = _stored(path, source), source["options"]
    if "outputs" not in options and (outputs := labels_in_archive(content)):
        options = options | {"outputs": outputs}
    content = unpacked(content)
    if is_arrays(content) and "outputs" not in options:
        _reject_settings(options, "NumPy and MATLAB files", False, "sheet", "separator")
        columns = join_arrays(read_arrays(content), labels, options)
        if labels is None:  # a file of labels may be plain text, which has no types
            strings = [name for name, kind in columns.frame.dtypes.items() if kind == TEXT]
            options = {**options, "strings": strings}
        return _from_arrays(columns, target_kind, options, guess_target)
    if labels is not None or "arrays" in options:
        key, note = ("arrays", "") if labels is None else ("labels", ", or must name an .xml file")
        raise InputError(Setting(key), f" applies only to NumPy and MATLAB files{note}")
    text = text_of(content, options)
    if text is not None and (not text or text.isspace()):
        raise InputError("it is empty")
    content = b"" if text else content  # it is as large as the text, which is all that is needed
    if text and is_arff(text):
        return _from_arff(read_arff(text, options.get("time_column")), target_kind, options)
    if "outputs" in options:
        raise InputError("an XML file of ", Setting("labels"), " applies only to ARFF files")
    if text and "separator" not in options and is_libsvm(text):
        return _read_libsvm(text, target_kind, options)
    cells, warnings = _read_cells(content, text, options)
    del content, text  # each is as large as the file
    if not _named_targets(options) and not guess_target:
        raise _needs_target(list(cells.arrays))
    return _typed_cells(cells, target_kind, options, warnings)


def _typed_cells(
    cells: Cells, target_kind: TargetKind, options: Mapping[str, Any], warnings: list[Message]
) -> ParsedData:
    """Type the columns of text, and split each list column that is not ignored into numbers."""
    ignored = set(map(plain, options.get("ignore", [])))
    as_text = set(map(plain, _named_targets(options) or list(cells.arrays)[-1:]))
    blocks, lists = {}, {}
    for name, column in cells.nested.items():
        kind = column.dtype.pyarrow_dtype
        if plain(name) in ignored:
            blocks[name] = column.to_frame(name)
        elif plain(name) in as_text and target_kind.parses_cells:
            cells = cells._replace(arrays={**cells.arrays, name: lists_as_json(column)})
            lists[name] = ListColumn([name], kind)
        elif is_list_of_words(kind):
            fix = Fix("To predict its labels", "task", "multi-label")
            fix = fix if plain(name) in as_text else Fix("To leave it out", "ignore")
            raise InputError(f"column {name!r} holds {kind}", fix)
        else:
            numbers = split_lists(name, column)
            blocks[name] = with_missing_codes(numbers, options)
            lists[name] = ListColumn(list(numbers.columns), kind)
    names = [each for name in cells.arrays for each in blocks.get(name, [name])]
    for name in pd.Index(names)[pd.Index(names).duplicated()]:
        raise InputError(f"a column and an element of a list are both called {name!r}; rename one")
    options = resolve_columns(with_element_names(options, lists), names)
    frame, notation = typed_columns(cells.without(blocks), target_kind, options, warnings)
    options |= {"notation": notation} if notation else {}
    words = cells.as_frame(frame.columns[frame.dtypes != np.float64])
    options |= {"strings": cells.strings} if cells.strings else {}
    for name in words.columns.intersection(target_kind.label_columns(options["target"])):
        options |= {"spellings": _spellings(frame[name], words[name])}
    warnings = [*summary_warnings(words, frame), *warnings]
    if blocks:
        frame = pd.concat([frame, *blocks.values()], axis=1)[names]
    return ParsedData(frame, options, warnings, lists)


def _spellings(classes: pd.Series, cells: pd.Series) -> dict[str, str]:
    """Return the first cell of each class that was renamed in reading, as 1.0 is to 1."""
    firsts = classes.dropna().drop_duplicates().astype(TEXT)
    renamed = firsts[firsts != cells.loc[firsts.index]]
    return dict(zip(renamed, cells.loc[renamed.index], strict=True))


def _named_targets(options: Mapping[str, Any]) -> list[str]:
    return options["target"] if isinstance(options.get("target"), list) else []


def _read_cells(
    content: bytes, text: str | None, options: Mapping[str, Any]
) -> tuple[Cells, list[Message]]:
    """Return the cells of a text file, a workbook or a Parquet file, and any warnings."""
    wanted, warnings = _named_targets(options), []
    if is_parquet(content):
        _reject_settings(options, "Parquet files", True, "separator")
        cells = read_cells(content, text, wanted, options)
    else:
        grid = read_grid(content, text, wanted, options)
        if "header" not in options:
            warnings = check_header(grid, wanted, options.get("missing", []))
        elif not options["header"]:
            warnings = headerless_warnings(grid)
        cells = cells_of(grid)
    return without_row_names(cells, options.get("ignore", []), warnings), warnings


def _read_libsvm(text: str, target_kind: TargetKind, options: Mapping[str, Any]) -> ParsedData:
    _reject_settings(options, "LIBSVM files", False, "decimal")
    frame, warnings = read_libsvm(text, as_lists=target_kind.parses_cells), []
    options = {"label_separator": ",", **options} if target_kind.parses_cells else options
    named = map(plain, [*options.get("ignore", []), *split_columns(options)])
    if QUERY in frame and QUERY not in named:
        options = {**options, "ignore": [*options.get("ignore", []), QUERY]}
        fix = Fix("To keep the rows of a query together", "group_column", QUERY)
        warnings.append(Message(f"The {QUERY} was left out", fix))
    return _from_arrays(Columns(frame, [LABEL], warnings), target_kind, options, guess_target=False)


def _read_labels(content: bytes, options: Mapping[str, Any]) -> np.ndarray:
    """Read a file of labels: one array, or text with a label on each line."""
    if is_arrays(content):
        if len(arrays := read_arrays(content)) != 1:
            raise InputError(f"a file of labels must hold one array, not {len(arrays)}")
        return usable(arrays, next(iter(arrays)))
    if (text := text_of(content, options)) is None:
        raise InputError("a file of labels must hold an array, or text with one on each line")
    return np.array(text.rstrip().split("\n"), np.dtypes.StringDType())


def _from_arrays(
    columns: Columns, target_kind: TargetKind, options: Mapping[str, Any], guess_target: bool
) -> ParsedData:
    frame, outputs, warnings = columns
    if "target" not in options and outputs:
        options = {**options, "target": outputs}
    if not isinstance(options.get("target"), list) and not guess_target:
        raise _needs_target(list(frame.columns))
    options, warnings = _resolved(options, list(frame.columns), outputs, target_kind, warnings)
    return ParsedData(typed_arrays(frame, target_kind, options, warnings), options, warnings)


def _needs_target(names: list[str]) -> InputError:
    choices = f": a column's name, from {names[0]!r} to {names[-1]!r}"
    return InputError("it needs ", Setting("target"), choices)


def _from_arff(
    relation: Relation, target_kind: TargetKind, options: Mapping[str, Any]
) -> ParsedData:
    _reject_settings(options, "ARFF and KEEL files", True, "missing", "decimal", "separator")
    frame, outputs = relation.frame, relation.outputs
    names, count = list(frame.columns), options.get("target")
    if "outputs" in options:
        in_xml = options["outputs"]
        if count is not None and not target_kind.guards_inputs:  # the XML file is not needed
            present = set(map(plain, names))
            in_xml = [name for name in in_xml if plain(name) in present]
        with about("for a label of its XML file"):
            named = {find_name(name, names, "attribute") for name in in_xml}
        outputs = [name for name in names if name in named]
    elif target_kind.guards_inputs and (relation.is_rearranged or not outputs):
        outputs, cause = [], "it does not say which attributes are labels"
        if relation.is_rearranged:
            cause = "Weka has removed or moved attributes, so its -C may not point at the labels"
        if count is None:
            raise InputError(
                cause,
                Fix("To name Mulan's XML file", "labels"),
                Fix("To name the labels", "target"),
            )
    options = {"target": outputs or 1, **options}
    if isinstance(count, int) and outputs:
        others = resolve_columns(options | {"target": []}, names)
        remaining = input_names(others, names)
        kept = [name for name in remaining if name in outputs]
        if kept and kept != remaining[-len(kept) :]:  # so the last columns are inputs
            if count != len(kept):
                raise InputError(
                    f"the file declares the targets {listed(kept)}, but ",
                    Setting("target"),
                    f" counts {count}. Leave that setting out, or name the columns",
                )
            options["target"] = kept
    options, warnings = _resolved(options, names, outputs, target_kind, [])
    warnings += [
        Message(f"Sparse rows that leave out the string {name!r} were read as missing it.")
        for name in input_names(options, names)
        if name in relation.omitted
    ]
    return ParsedData(frame, options, warnings)


def _resolved(
    options: Mapping[str, Any],
    names: list[str],
    outputs: list[str],
    target_kind: TargetKind,
    warnings: list[Message],
) -> tuple[dict[str, Any], list[Message]]:
    """Resolve the columns, and deal with the file's `outputs` that would count as inputs."""
    options = resolve_columns(options, names)
    inputs = set(input_names(options, names))
    leaked = [name for name in outputs if name in inputs]
    if not leaked or target_kind.guards_inputs:
        return options | {"ignore": options["ignore"] + leaked}, warnings
    warning = Message(
        f"What the file marks as a target counts as an input: {listed(leaked)}",
        Fix("To predict it", "target"),
        Fix("To leave it out", "ignore"),
    )
    return options, [*warnings, warning]


def _reject_settings(options: Mapping[str, Any], files: str, has_names: bool, *keys: str) -> None:
    """Refuse the `keys`, and a `header` that contradicts whether the format names its columns."""
    is_contradicted = options.get("header", has_names) != has_names
    reject_settings(options, files, *keys, *["header"] * is_contradicted)


def _read_openml(
    described: Path, data: Path, target_kind: TargetKind, source: Mapping[str, Any]
) -> ParsedData:
    from knnbench.data.openml import parse_description  # slow to import, with the catalogue

    raw = _stored(data, source)
    with about(f"delete {data.parent} to fetch it again"):
        description = parse_description(read_stored(described))
        description.verify(raw)
    options = {"target": source["options"].get("outputs", description.targets), **source["options"]}
    if not options["target"]:
        raise InputError("OpenML names no target for it", Fix("To name one", "target"))
    relation = read_arff(decode(raw, options.get("encoding")), options.get("time_column"))
    asked_for = [] if isinstance(options["target"], int) else options["target"]
    ignored = set(map(plain, description.ignored)) - set(map(plain, asked_for))
    dropped = [name for name in relation.frame if plain(name) in ignored]
    options["ignore"] = [*options.get("ignore", []), *dropped]
    parsed = _from_arff(relation, target_kind, options)
    if not description.active:
        parsed.warnings.append(
            Message("OpenML has deactivated this data set, so it may have faults.")
        )
    return parsed
