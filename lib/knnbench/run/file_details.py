"""What a model keeps of its training file, in order to read and write new rows in the same way."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knnbench.data.readers.keel_folds import KEEL_FOLD
from knnbench.data.readers.label_cells import list_separator
from knnbench.data.user_files import ParsedData
from knnbench.models.named import NamedModel

_INTEGER = re.compile(r"[+-]?(0|[1-9][0-9]{0,17})")
_FLOAT = re.compile(r"[+-]?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


def with_file_details(named: NamedModel, data: ParsedData) -> NamedModel:
    """Add the file's columns, its marks for gaps and decimals, and the form of its targets."""
    options, columns = data.options, tuple(name for name in data.frame if name != KEEL_FOLD)
    named = replace(
        named,
        missing=tuple(options["missing"]) if "missing" in options else None,
        columns=() if columns == (*named.input_names, *named.target_names) else columns,
        notation=tuple(options.get("notation", ())),
    )
    if named.labels:
        separator = list_separator(data.frame[options["target"]], options)
        return replace(named, label_separator=separator or "")
    if named.classes is None:
        return named
    (target,), written = named.target_names, options.get("spellings", {})
    spellings = tuple(written.get(name, name) for name in named.class_names)
    if data.frame[target].dtype == float:  # a numeric attribute of an ARFF file
        spellings = tuple(name.removesuffix(".0") for name in spellings)
    if target in options.get("strings", ()):
        return replace(named, classes=np.array(spellings))
    classes = _typed(spellings, decimal=named.notation[0] if named.notation else ".")
    is_as_in_python = spellings == tuple(map(str, classes))
    return replace(named, classes=classes, spellings=() if is_as_in_python else spellings)


def _typed(labels: Sequence[str], decimal: str) -> np.ndarray:
    """Give labels the type that pandas reads them as, except that a code such as 007 stays text."""
    words = [label.lower().replace(decimal, ".") for label in labels]
    typed = text = np.array(labels)
    if sorted(words) == ["false", "true"]:
        typed = np.array(words) == "true"
    elif all(map(_INTEGER.fullmatch, words)):
        typed = np.array(list(map(int, words)))
    elif all(map(_FLOAT.fullmatch, words)):
        typed = np.array(list(map(float, words)))
    return typed if len(np.unique(typed)) == len(labels) else text
