"""Tuning: the values that each search chose, and how long it took."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from knnbench.report.document import Block, Cell, Table, Text, collapsed
from knnbench.report.full_study import FullStudy, mixes_units
from knnbench.report.score_tables import number_cell
from knnbench.report.wording import listed

_INNER_FOLDS = {
    "grouped": "keep groups whole",
    "time": "follow time order",
    "given": "keep given folds whole",
}


def _tuned(full: FullStudy) -> dict[str, dict[str, Any]]:
    return {name: method for name, method in full.methods.items() if method.get("tuning")}


def _as_written(value: Any) -> str:
    """Format a value as in the config. A parameter that can be a share stores counts as floats."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def describe(full: FullStudy) -> list[str]:
    if not (tuned := _tuned(full)):
        return []
    sentences = [f"For {name}, {_how(full, method)}." for name, method in tuned.items()]
    kinds = {dataset["split"]["kind"] for dataset in full.study["datasets"]}
    if cuts := [words for kind, words in _INNER_FOLDS.items() if kind in kinds]:
        sentences.append(f"Inner folds {listed(cuts)} wherever the outer folds do.")
    return [*sentences, "The test rows played no part in tuning. Times include the search."]


def _how(full: FullStudy, method: dict[str, Any]) -> str:
    tuning = method["tuning"]
    measure = full.task.measures[tuning["measure"]]
    written = {key: ", ".join(map(_as_written, each)) for key, each in tuning["values"].items()}
    choices = listed(f"{key} from {{{values}}}" for key, values in written.items())
    scorer = f" with {method['classifiers'][0]}" if method["classifiers"] else ""
    return (
        f"we chose {choices} by {tuning['inner_folds']}-fold cross-validation within the training "
        f"rows, optimising {measure.name}{scorer}"
    )


def section(full: FullStudy) -> list[Block]:
    blocks: list[Block] = [Text(" ".join(describe(full)))] if _tuned(full) else []
    for number, (name, method) in enumerate(_tuned(full).items(), 1):
        runs = {
            (dataset, level): summary.runs[dataset, name]
            for level in full.levels
            for summary in [full.summary(level, [name])]
            for dataset in summary.datasets
            if (dataset, name) in summary.runs
        }
        if runs:
            blocks.append(collapsed(_chosen_table(full, method, runs, f"chosen-{number}")))
            blocks += [Text(each, "note") for each in _edges(method, pd.concat(runs.values()))]
    return blocks


def _shares(folds: pd.DataFrame, key: str, values: list[Any]) -> np.ndarray:
    """Return the percentage of searches that chose each value.

    Values are compared as JSON, because Python treats 1 and True as equal.
    """
    stored = map(json.loads, folds["chosen"])
    searches = [each for fold in stored for each in (fold if isinstance(fold, list) else [fold])]
    chosen = [json.dumps(search[key], sort_keys=True) for search in searches]
    counts = [chosen.count(json.dumps(value, sort_keys=True)) for value in values]
    return 100 * np.array(counts) / len(chosen)


def _chosen_table(
    full: FullStudy, method: dict[str, Any], runs: dict[tuple[str, float], pd.DataFrame], name: str
) -> Table:
    values, rows = method["tuning"]["values"], []
    for (dataset, level), folds in runs.items():
        row = [Cell(dataset), *full.noise_cells(level)]
        for key in values:
            shares = _shares(folds, key, values[key])
            row += [Cell(f"{each:.0f}", float(each), bold=each == shares.max()) for each in shares]
        rows.append(
            row + [number_cell(folds[each].mean(), 3) for each in ("search_seconds", "seconds")]
        )
    keys = ["Data set", *full.noise_header]
    header = keys + [f"{key}={_as_written(value)}" for key in values for value in values[key]]
    note = (
        "The most frequent value is bold. If values tie, the search chooses the one listed first. "
        "Times are CPU seconds per fold."
    )
    title = f"Values chosen for {method['name']}, as a percentage of the searches"
    header += ["Seconds of search", "Seconds in all"]
    return Table(name, title, header, rows, note, key_columns=len(keys))


def _edges(method: dict[str, Any], folds: pd.DataFrame) -> Iterator[str]:
    """Note each parameter whose chosen value was usually at one end of the range searched."""
    for key, values in method["tuning"]["values"].items():
        is_numeric = all(type(value) in (int, float) for value in values)
        if len(values) > 2 and is_numeric and not mixes_units(key, values):
            for word, edge in [("lowest", min(values)), ("highest", max(values))]:
                if (share := _shares(folds, key, [edge])[0]) > 50:
                    yield (
                        f"{method['name']} chose its {word} {key}, {_as_written(edge)}, in "
                        f"{share:.0f} % of the searches. If the range can be widened, it might "
                        "score better."
                    )
