"""Resolving a study's data set entry into its rows, its split and its distance."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from knnbench.core.errors import InputError
from knnbench.core.fingerprint import code_fingerprint, fingerprint, qualified_name
from knnbench.data.catalogue import Catalogue
from knnbench.data.splits import Split
from knnbench.data.table import Shape
from knnbench.data.targets.kind import TargetKind
from knnbench.plan.absent_files import entry_key, recall
from knnbench.plan.data_entries import ORIGINS, is_absent, reader_options
from knnbench.plan.data_sources import Rows, catalogue_rows, users_rows
from knnbench.preprocessing.preprocessor import Metric, resolve_metric
from knnbench.run.prepare import SPLITTER
from knnbench.store import layout
from knnbench.store.fit_records import parts_file
from knnbench.tasks.common.lookup import find_task

_SPLIT_KEYS = {
    "classic": {"folds"},
    "stratified": {"folds", "strata"},
    "holdout": {"train_rows", "test_share"},
    "given": {"folds"},
    "grouped": {"folds"},
    "time": {"folds", "test_share"},
}


@dataclass(frozen=True)
class Dataset:
    name: str
    rows: Rows
    target_kind: TargetKind
    split: Split
    repeats: int
    metric: Metric
    catalogue_name: str | None
    shape: Shape | None  # known in advance only in the catalogue
    entry: str | None  # the fingerprint of an entry with a `path`
    positive: list[str]  # the labels that are set against the rest, if any
    collection: dict[str, Any] | None = None  # the pattern or the suite that it is a member of

    @property
    def paths(self) -> list[str]:
        return self.rows.paths

    @property
    def reading(self) -> dict[str, Any]:
        return self.rows.reading

    @property
    def downloads(self) -> list[str]:
        return self.paths if self.rows.remote else []

    @property
    def table(self) -> str:
        """The name of the cache folder that holds everything computed from these rows."""
        return self.rows.table_file.parent.name

    @property
    def reading_spec(self) -> str:
        """The argument of the job that reads the files."""
        return json.dumps({**self.reading, "paths": self.paths})

    @property
    def reading_libraries(self) -> str:
        """What that job may import before it forks. All bundled data sets share these imports."""
        is_bundled = self.reading["source"]["format"] == "bundled"
        names = ["sklearn.datasets", "statsmodels.datasets"]
        return json.dumps({"names": names} if is_bundled else {})

    @cached_property
    def split_spec(self) -> str:
        stratify_by = qualified_name(self.target_kind.stratify_by)
        spec = {"split": self.split, "stratify_by": stratify_by}
        return json.dumps(spec | {"code": code_fingerprint(SPLITTER, stratify_by)}, sort_keys=True)

    @cached_property
    def folder(self) -> str:
        """The folder of its split, relative to the cache."""
        return f"{self.table}/{self.split['kind']}-{fingerprint(self.split_spec)}"

    def parts_file(self, repeat: int) -> str:
        return str(parts_file(self.folder, repeat))

    @property
    def protocol(self) -> dict[str, Any]:
        return {"split": self.split, **self.metric._asdict()}

    @property
    def description(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "catalogue_name": self.catalogue_name,
            "table": self.table,
            "table_file": self.rows.table_file.name,
            "sample": self.rows.sample,
            **self.protocol,
            "split": self.split | {"repeats": self.repeats},
            **self.rows.attribution,
            **({"positive": self.positive} if self.positive else {}),
            **({"collection": self.collection} if self.collection else {}),
        }


def resolve_dataset(
    item: str | dict[str, Any],
    study: dict[str, Any],
    catalogue: Catalogue,
    stored_as: str | None = None,
) -> Dataset:
    """If a data file is absent, the stored results of the study `stored_as` may stand in for it."""
    item = {"name": item} if isinstance(item, str) else item
    task, entry, key = find_task(study["task"]), {}, None
    levels = [study.get("split", {}), item.get("split", {})]
    kind = (levels[0] | levels[1]).get("kind", "classic")
    metric = resolve_metric(study | item)
    if metric.distance == "hvdm" and "hvdm" not in task.target_kind.features:
        raise InputError(f"`distance: hvdm` needs classes, and a {task.name} study has none")
    positive = reader_options(item).get("positive", [])
    if positive and "positive" not in task.target_kind.features:
        raise InputError(f"`positive` needs classes, and a {task.name} study has none")
    if kind == "stratified" and not task.unite:
        raise InputError(
            f"`kind: stratified` unites the rows that are kept in each stratum, which a "
            f"{task.name} study cannot do; `classic` folds keep any class proportions too"
        )

    own_entry = entry_key(item, task.target_kind, kind) if "path" in item else None
    if not item.keys() & ORIGINS:
        key = item.get("dataset", item["name"])
        entry = catalogue.entry(key)
        # Shuffled folds of rows in time order would train on the future of the test rows.
        if "train_rows" in entry and not (levels[0] | levels[1]).keys() & {"kind", "folds"}:
            levels[1] = levels[1] | {"kind": "holdout"}
        rows = catalogue_rows(item, key, catalogue, task, kind, bool(stored_as))
    elif (
        stored_as
        and own_entry
        and is_absent(Path(item["path"]).expanduser())
        and (last := recall(own_entry, stored_as, item["name"]))
    ):
        table_file = Path(layout.CACHE, last["table"], last["table_file"])
        folds = last["split"]["folds"] if kind == "given" and "fold_column" not in item else None
        rows = Rows(table_file, last["sample"], [], {}, folds, {}, [])
    else:
        rows = users_rows(item, task, kind, bool(stored_as))

    split, repeats = _resolve_split(levels, entry.get("train_rows"), rows.given_folds)
    shape = Shape(**entry["shape"] | ({"outputs": 2} if positive else {})) if entry else None
    if shape and (parts := split.get("strata") or split["folds"]) > shape.rows:
        raise InputError(f"its {shape.rows} rows cannot be cut into {parts} parts")
    return Dataset(
        item["name"],
        rows,
        task.target_kind,
        split,
        repeats,
        metric,
        key,
        shape,
        own_entry,
        positive,
    )


def _resolve_split(
    levels: list[dict[str, Any]], published_train_rows: int | None, given_folds: int | None
) -> tuple[Split, int]:
    """Merge the study's split with the data set's, which overrides it. Also return the repeats."""
    kind = "classic"
    for level in levels:
        kind = level.get("kind", kind)
        for key in sorted(level.keys() - _SPLIT_KEYS[kind] - {"kind", "seed", "repeats"}):
            if (key, level[key]) != ("folds", 1):
                raise InputError(f"a {kind} split has no `{key}`")
    # YAML reads 10.0 as a float, and the schema accepts it as a whole number.
    merged = {
        key: value if key in ("kind", "test_share") else int(value)
        for key, value in (levels[0] | levels[1]).items()
    }
    split: Split = {
        "kind": kind,
        "seed": merged.get("seed", 0),
        "folds": given_folds or merged.get("folds", 10),
    }
    if given_folds and any(
        level.get("folds", given_folds) != given_folds
        for level in levels
        if level.get("kind") == "given"
    ):
        raise InputError(f"the files give {given_folds} folds, but `folds` is {merged['folds']}")
    if kind == "holdout":
        sizes = [{key: merged[key] for key in _SPLIT_KEYS[kind] & level.keys()} for level in levels]
        default = (
            {"train_rows": published_train_rows} if published_train_rows else {"test_share": 0.3}
        )
        size = sizes[1] or sizes[0] or default
        if len(size) > 1:
            raise InputError("a holdout split takes `train_rows` or `test_share`, not both")
        split |= {"folds": 1, **size}
    elif kind == "time":
        # A study's share counts only if it was meant for this kind, and not for a holdout.
        meant = levels if levels[0].get("kind") == "time" else levels[1:]
        if any("test_share" in level for level in meant):
            split |= {"folds": merged.get("folds", 1), "test_share": merged["test_share"]}
    elif split["folds"] < 2:
        raise InputError(f"a {kind} split needs at least 2 folds")
    if kind == "stratified":
        split["strata"] = merged.get("strata", split["folds"])
        if split["strata"] % split["folds"]:
            raise InputError(f"{split['strata']} strata do not divide into {split['folds']} folds")
    return split, merged.get("repeats", 1)
