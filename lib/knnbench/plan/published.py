"""The tables under a study's `published`: others' scores, matched to its data sets."""

import math
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knnbench.core.errors import InputError, about, unknown_name
from knnbench.measures.columns import SECONDS
from knnbench.measures.measure import Measure, by_column
from knnbench.plan.datasets import Dataset
from knnbench.store import layout
from knnbench.tasks.common.task import Task

if TYPE_CHECKING:  # these import pandas, which only a study with such tables should wait for
    from knnbench.scores import ScoreTable

_AS_KEYS = "(In a config, such a flag is a key beside `path`: --ignore NAME is `ignore: NAME`.)"


def resolve_published(
    study: dict[str, Any],
    task: Task,
    datasets: list[Dataset],
    measures: list[str],
    noise: list[float],
    shipped: Path,
    stored_as: str | None = None,
) -> list[dict[str, Any]]:
    """Read each table. An absent file is sought in `shipped`, then in `stored_as`'s results."""
    usual = next(iter(task.measures))
    chosen = (task.measures[name] for name in [*measures, usual])
    known = by_column(*chosen, *(each for each in task.report.measures if each != SECONDS))
    tables = []
    for name, item in study.get("published", {}).items():
        item = {"path": item} if isinstance(item, str) else item
        path, level = Path(item["path"]).expanduser(), float(item.get("noise", 0))
        if is_shipped := not path.exists() and (shipped / path).is_file():
            path = shipped / path
        with about(f"published table {name}"):
            if level not in noise:
                raise InputError(f"it is taken to be at `noise: {level:g}`, which the study lacks")
            if (measure := item.get("measure", measures[0])) not in known:
                raise unknown_name("measure of this study", measure, known)
            if not path.exists() and stored_as and (stored := _as_stored(stored_as, name)):
                tables.append(stored)
                continue
            if not path.is_file():
                raise InputError(f"{path} is not a file")
            with about(path):
                table = _read(path, item)
                if "measure" not in item:
                    _require_measure(table, path, item, known[measure], measure == usual, known)
                _require_level(table, path, item, level)
                found = _matched(table, datasets, item, known[measure])
        source = {"name": name, "file": item["path"], "is_shipped": is_shipped}
        source |= {"citation": item["citation"]} if "citation" in item else {}
        tables.append(source | {"measure": measure, "noise": level} | found)
    return tables


def _as_stored(study: str, name: str) -> dict[str, Any] | None:
    from knnbench.store.results import load_study

    if not Path(layout.COLLECTED.format(study=study)).exists():
        return None
    stored = load_study(study).study.get("published", [])
    return next((table for table in stored if table["name"] == name), None)


def _read(path: Path, item: dict[str, Any]) -> "ScoreTable":
    """Read the table as `knnbench compare` does."""
    from knnbench.scores import Choices, read_score_table

    choices = Choices(
        **{each.name: item[each.name] for each in fields(Choices) if each.name in item}
    )
    options: dict[str, Any] = {
        key: item[key] for key in ("decimal", "encoding", "sheet") if key in item
    }
    try:
        return read_score_table(path, options, choices)
    except InputError as error:
        if " --" not in str(error):
            raise
        raise InputError(*error.args, f" {_AS_KEYS}") from None


def _require_measure(
    table: "ScoreTable",
    path: Path,
    item: dict[str, Any],
    measure: Measure,
    is_usual: bool,
    known: dict[str, Measure],
) -> None:
    """Refuse a table that may hold error rates, or a measure other than the study's first."""
    from knnbench.plan.published_measure import doubt_of

    if doubt := doubt_of(table, path, measure, is_usual, "score" in item):
        raise InputError(
            f"{doubt}, and it is taken to hold {measure.name}; state its `measure`, one of: "
            f"{', '.join(known)}"
        )


def _require_level(table: "ScoreTable", path: Path, item: dict[str, Any], level: float) -> None:
    """Refuse a table whose level of noise may differ from the one that it is compared at."""
    from knnbench.scores.noise_levels import is_level, mentions_noise

    stated = {name: value for name, value in table.conditions.items() if mentions_noise(name)}
    verdicts = {f"{name!r} is {value}": is_level(value, level) for name, value in stated.items()}
    texts = [path.stem, table.measure or "", table.prose, *item.get("names", {})]
    taken = f"it is taken to be at `noise: {level:g}`"
    for said in (said for said, agrees in verdicts.items() if agrees is False):
        raise InputError(f"its {said}, and {taken}; make `noise` agree with it")
    is_doubted = stated or any(map(mentions_noise, texts))
    if is_doubted and "noise" not in item and not any(verdicts.values()):
        raise InputError(f"it mentions noise, and {taken}; state its `noise`")


def _matched(
    table: "ScoreTable", datasets: list[Dataset], item: dict[str, Any], measure: Measure
) -> dict[str, Any]:
    from knnbench.plan.published_measure import on_our_scale

    rows = _rows_of(list(table.scores.index), datasets, item.get("names", {}))
    scores, notes = on_our_scale(table.scores, measure, item.get("unmarked"))
    scores = scores.loc[list(rows.values())].set_axis(list(rows))
    # Such a column would leave no data set for the tests.
    empty = dict.fromkeys(scores.columns[scores.isna().all()], "it has none of these data sets")
    if len(empty) == len(scores.columns):
        raise InputError(f"it has no score for {', '.join(rows.values())}")
    scores = scores.drop(columns=list(empty))
    notes += [f"Its scores are those where {k} is {v}." for k, v in table.conditions.items()]
    notes += [f"Skipped {name!r} as {what}." for name, what in table.ignored.items()]
    notes += [f"{name!r} is left out, as {why}." for name, why in empty.items()]
    notes += [
        f"{name!r} counts, though it may be {what}."
        for name, what in table.suspects.items()
        if name in scores
    ]
    if unused := [name for name in table.scores.index if name not in rows.values()]:
        notes.append(f"The study has no data set for these rows: {', '.join(unused)}.")
    return {
        "scores": {
            method: {name: value for name, value in column.items() if not math.isnan(value)}
            for method, column in scores.to_dict().items()
        },
        "notes": notes,
    }


def _rows_of(theirs: list[str], datasets: list[Dataset], names: dict[str, str]) -> dict[str, str]:
    """Match the study's data sets with the table's rows, ignoring case and punctuation."""
    from knnbench.scores.names import key_of

    ours = [data.name for data in datasets]
    for their, our in names.items():
        if their not in theirs:
            raise unknown_name("data set in the table", their, theirs)
        if our not in ours:
            raise unknown_name("data set of this study", our, ours)
    rows, free = {}, [their for their in theirs if their not in names]
    for data in datasets:
        found = [their for their, our in names.items() if our == data.name]
        # Scores on a catalogue's set say nothing about one of its classes against the rest.
        for name in filter(None, (data.name, None if data.positive else data.catalogue_name)):
            found = found or [their for their in free if their == name]
            found = found or [their for their in free if key_of(their) == key_of(name)]
        if len(found) > 1:
            raise InputError(f"{found[0]!r} and {found[1]!r} both fit {data.name}; `ignore` one")
        if found:
            rows[data.name] = found[0]
    if not rows:
        raise InputError(
            f"none of its data sets is in the study; pair them, as in `names: {{{theirs[0]}: "
            f"{ours[0]}}}`"
        )
    return rows
