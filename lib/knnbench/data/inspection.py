"""What `knnbench inspect` prints of a data set."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from knnbench.core.errors import Fix, InputError, Message
from knnbench.data.copies import row_identities
from knnbench.data.roles import SPLIT_COLUMNS, input_names
from knnbench.data.table import Table
from knnbench.data.tabulate import is_nominal
from knnbench.data.targets.kind import Summary, TargetKind

_MOST_LEVELS, _MOST_TARGETS, _MOST_CLASSES = 6, 20, 50


def describe_reading(
    frame: pd.DataFrame, task: str, target_kind: TargetKind, options: Mapping[str, Any]
) -> str:
    """Return the text to print. `options` come from `resolve_columns`."""
    inputs, targets = input_names(options, list(frame.columns)), options["target"]
    roles = dict.fromkeys(inputs, "input") | dict.fromkeys(targets, "target")
    roles |= {options[key]: key.removesuffix("_column") for key in SPLIT_COLUMNS if key in options}
    gaps = frame[[*inputs, *targets]].isna()
    repeats = frame[[*inputs, *targets]].duplicated().sum()
    same_inputs = frame[inputs].duplicated().sum() if inputs else repeats
    nominal = sum(is_nominal(frame[name]) for name in inputs)
    summary = Summary()
    with suppress(InputError):  # the columns are shown first, and `tabulate` raises it again
        summary = target_kind.summary(frame[targets], options)
    facts = [
        ["Rows", f"{len(frame):,}"],
        ["Inputs", f"{len(inputs):,} ({nominal:,} nominal)"],
        ["Task", f"{task}, of {_listed(targets, _MOST_TARGETS)}"],
        *map(list, summary.facts.items()),
        [
            "Missing values",
            f"{gaps.to_numpy().sum():,} (rows with one: {gaps.any(axis=1).sum():,})",
        ],
        [
            "Repeated rows",
            f"{repeats:,} (more that repeat the inputs with another target: "
            f"{same_inputs - repeats:,})",
        ],
    ]
    columns = [["Column", "Role", "Type", "Missing", "Values"]]
    for name, column in frame.items():
        details = _details(column) if name in roles else []
        columns.append([_shown(name), roles.get(name, "ignored"), *details])
    blocks = [facts, columns]
    if summary.counts:
        blocks.append(_counts(summary, len(frame)))
    return "\n\n".join(map(_aligned, blocks))


def copies_warning(table: Table) -> Message | None:
    """Warn of rows with the same inputs, unless they share a given fold, a group or a time."""
    identities = row_identities(table)
    rows, different = len(identities), int(identities.max()) + 1
    keys = {"fold": table.given_folds, "group": table.groups, "time": table.times}
    unit, parts = next(((u, key) for u, key in keys.items() if len(key)), ("", np.arange(rows)))
    part_of_first = parts[np.unique(identities, return_index=True)[1]]
    repeats = int((parts != part_of_first[identities]).sum())
    if not repeats or different == 1:  # among rows that are all alike, a copy is no help
        return None
    return Message(
        f"{repeats:,} of the {rows:,} rows ({100 * repeats / rows:.3g} %) repeat the inputs of an "
        f"earlier row{unit and ' of another ' + unit}, so test rows can have copies among the "
        "training rows, which flatters nearest neighbours. If they are the same cases, remove "
        "them",
        Fix("To keep them in one fold", "group_column"),
    )


def _details(column: pd.Series) -> list[str]:
    missing = f"{column.isna().sum():,}"
    if is_nominal(column):
        levels = column.cat.categories
        return ["nominal", missing, f"{len(levels):,}: {_listed(levels, _MOST_LEVELS)}"]
    if not pd.api.types.is_numeric_dtype(column):
        return ["date", missing, f"{column.nunique():,} different"]
    if column.isna().all():
        return ["numeric", missing, "none"]
    return ["numeric", missing, f"{column.min():.10g} to {column.max():.10g}"]


def _counts(summary: Summary, total: int) -> list[list[str]]:
    counts = sorted(summary.counts.items(), key=lambda each: -each[1])
    rows = [
        [_shown(name), f"{count:,}", f"{100 * count / total:.1f} %"]
        for name, count in counts[:_MOST_CLASSES]
    ]
    more = [[f"and {len(counts) - len(rows):,} more"]] if len(counts) > len(rows) else []
    return [[summary.heading, "Rows", "Share"], *rows, *more]


def _listed(names: Sequence[object], most: int) -> str:
    return ", ".join(map(_shown, names[:most])) + ", ..." * (len(names) > most)


def _shown(name: object) -> str:
    """Write a name on one line, without characters that a terminal would act on."""
    text = f"{name:.15g}" if isinstance(name, float) else str(name)
    return text if text and text.isprintable() else repr(text)


def _aligned(rows: list[list[str]]) -> str:
    places = range(max(map(len, rows)))
    widths = [max(len(row[place]) for row in rows if place < len(row)) for place in places]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
