"""Measuring a study's predictions, and writing folds.parquet and scores.parquet."""

import json
from collections import Counter
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knnbench.core.fingerprint import fingerprint
from knnbench.data.copies import row_identities
from knnbench.data.shared_rows import Signature, share_rows, signature_of
from knnbench.data.table import Shape, load_description, load_table
from knnbench.run.fold_results import FoldResult, FoldResults, table_file
from knnbench.run.provenance import installed_from, own_code
from knnbench.store.origins import origin_warnings
from knnbench.store.results import folds_schema, noise_levels, save_results, scores_schema
from knnbench.store.versions import releases
from knnbench.tasks.common.fit import Record
from knnbench.tasks.common.lookup import find_task
from knnbench.tasks.common.packed import unpacked
from knnbench.tasks.common.task import Task

_REPORTING = ("knnbench", "scipy", "scikit-learn", "statsmodels", "snakemake")


def collect(study: dict[str, Any], plan: str, output: Path) -> None:
    """`study` and `plan` are a `Study`'s description and fingerprint. Missing runs are skipped."""
    gathered = _Gathered(study)
    datasets = [dataset | gathered.add(dataset) for dataset in study["datasets"]]
    of_statistics = {name: metadata.version(name) for name in _REPORTING}
    versions = releases([of_statistics, *gathered.versions])
    fields = ("dataset", "method", "classifier", "noise", "error")
    found = {
        "datasets": datasets,
        "versions": {name: ", ".join(each) for name, each in versions.items()},
        "warnings": [*gathered.warnings, *origin_warnings(gathered.origins)],
        "releases": releases(gathered.versions),
        "installed_from": installed_from(),
        "own_code": own_code(study),
        "refusals": [
            dict(zip(fields, key, strict=True), folds=n) for key, n in gathered.refusals.items()
        ],
    }
    table = pa.Table.from_batches(gathered.folds).combine_chunks()
    save_results(output, study | found, plan, table, pa.concat_tables(gathered.scores))


class _Gathered:
    def __init__(self, study: dict[str, Any]) -> None:
        self._study, self._task = study, find_task(study["task"])
        self._missing = {(run["dataset"], run["method"], run["noise"]) for run in study["missing"]}
        self.folds: list[pa.RecordBatch] = []
        self.scores: list[pa.Table] = []
        self.versions: list[dict[str, str]] = []
        self.origins: set[str | None] = set()
        self.refusals: Counter[tuple[str, str, str | None, float, str]] = Counter()
        self.warnings: dict[str, None] = {}
        self._signatures: dict[str, Signature] = {}

    def add(self, dataset: dict[str, Any]) -> dict[str, Any]:
        """Add a data set's rows, and return the facts about it that the report needs."""
        found = _describe_table(table_file(dataset))
        if related := self._related(dataset):
            found["shares_rows_with"] = related
        for noise in noise_levels(self._study):
            names = [each["name"] for each in self._study["methods"]]
            if names := [n for n in names if (dataset["name"], n, noise) not in self._missing]:
                facts, fits = self._add_level(dataset, names, noise)
                found = facts | found  # those of the lowest level, as in the report's opening
                found.setdefault("fits", {})[str(noise)] = fits
        return found

    def _related(self, dataset: dict[str, Any]) -> list[str]:
        """Return the names of the earlier data sets that were made from the same rows."""
        if not (path := table_file(dataset)).exists():
            return []
        own = signature_of(load_table(path))
        related = [name for name, other in self._signatures.items() if share_rows(own, other)]
        self._signatures[dataset["name"]] = own
        return related

    def _add_level(
        self, dataset: dict[str, Any], names: list[str], noise: float
    ) -> tuple[dict[str, Any], dict[str, str]]:
        """Returns what the report warns of, and each method's fits as a fingerprint."""
        task, name, measures = self._task, dataset["name"], self._study["measures"]
        results, identities = FoldResults(self._study, name, names, noise), _identities(dataset)
        schema = folds_schema(task, self._study)
        rows: dict[str, list[pa.RecordBatch]] = {method: [] for method in names}
        measured: dict[str, list[Record]] = {method: [] for method in names}
        keys: dict[str, list[str]] = {method: [] for method in names}
        tested = copied = 0
        unseen, between = Counter[str](), set[str]()
        for result in results():
            fold, method = result.fold, result.method
            place = {"dataset": name, "method": method, "noise": noise}
            place |= {"repeat": fold.data.repeat, "fold": fold.number}
            scores = list(_scores(task, measures, result))
            row = _by_first_classifier(scores) | _row(task, result) | place
            rows[method].append(pa.RecordBatch.from_pylist([row], schema))
            measured[method] += [place | each for each in scores]
            keys[method].append(result.key)
            if result.fit.warning:
                self.warnings[f"{method} {result.fit.warning}"] = None
            self.warnings |= dict.fromkeys(_undefined_measures(task, measures, result))
            for classifier, scored in result.scored.items():
                if "refusal" in scored:
                    self.refusals[name, method, classifier, noise, str(scored["refusal"])] += 1
            if method not in between and _lies_between_levels(result):
                between.add(method)
            if method == names[0]:
                labels = task.target_kind.unseen(fold.y_train, fold.y_test)
                unseen.update(fold.data.table.output_names[label] for label in labels)
                tested += len(fold.test)
                copied += int(np.isin(identities[fold.test], identities[fold.train]).sum())
        self.folds += [batch for method in names for batch in rows[method]]
        self.scores += [pa.Table.from_pylist(measured[each], scores_schema(task)) for each in names]
        self.versions += results.versions
        self.origins |= results.origins
        facts = {
            "copied_share": copied / tested,
            "unseen_classes": {label: count / tested for label, count in unseen.items()},
            "between_levels": [method for method in names if method in between],
        }
        return facts, {method: fingerprint(keys[method]) for method in names}


def _row(task: Task, result: FoldResult) -> Record:
    fold, fit = result.fold, result.fit
    row = task.row(fold, fit, next(iter(result.scored.values())))
    row |= {"train_rows": len(fold.train), "test_rows": len(fold.test)}
    row["corrupted_rows"] = result.corrupted.tolist()
    if result.noise and (model := result.model) and (kept := model.rows) is not None:
        row["corrupted_kept"] = int(np.isin(result.corrupted, kept).sum())
    if result.chosen:
        row["chosen"] = json.dumps(result.chosen)
        row["search_seconds"] = sum(search["seconds"] for search in fit.searches or [])
    return row


def _lies_between_levels(result: FoldResult) -> bool:
    """Whether rounding its nominal inputs to levels would move a generated prototype."""
    fold, generated = result.fold, getattr(result.fit, "prototypes", None)
    # Prototypes from strata are rounded already, and projected ones have no inputs to round.
    if not (generated and generated.X and fold.data.table.levels.any()) or generated.projection:
        return False
    X, preprocessor, metric = unpacked(generated.X), fold.preprocessor, fold.data.metric
    rounded = preprocessor.transform_to_matrix(preprocessor.inverse_transform(X))
    if metric.distance == "cosine":  # a direction has no length, so look for a second level
        is_lost = (np.abs(rounded) < 1e-9) & (np.abs(X) > 1e-6)
        return metric.nominal == "overlap" and bool(is_lost.any())
    return not np.allclose(rounded, X, atol=1e-6)


def _identities(dataset: dict[str, Any]) -> np.ndarray:
    path = table_file(dataset)
    return row_identities(load_table(path)) if path.exists() else np.empty(0)


def _scores(task: Task, measures: list[str], result: FoldResult) -> Iterator[Record]:
    """A measure that has a value for each target also gets their mean, without a `target`."""
    for classifier, scored in result.scored.items():
        outcome = task.outcome(result.fold, result.fit, scored)
        for name in measures:
            function = task.measures[name].score_func
            keys = {"classifier": classifier, "measure": name}
            if function:
                value: Any = np.nan if outcome is None else function(outcome)
            else:
                value = task.row(result.fold, result.fit, scored)[name]
            yield keys | {"value": float(np.mean(value))}
            if np.ndim(value):
                for target, each in zip(result.fold.data.table.output_names, value, strict=True):
                    yield keys | {"target": target, "value": float(each)}


def _undefined_measures(task: Task, measures: list[str], result: FoldResult) -> Iterator[str]:
    for measure in map(task.measures.__getitem__, measures):
        for classifier, scored in result.scored.items() if measure.lacking else ():
            outcome = task.outcome(result.fold, result.fit, scored)
            if outcome and measure.lacking and (lacks := measure.lacking(outcome)):
                name = classifier or result.method
                yield f"{name} gives no {lacks}, so it is not ranked by {measure.name}."


def _by_first_classifier(scores: list[Record]) -> Record:
    """Return the measures as columns of folds.parquet, which is then enough for a report."""
    first = scores[0]["classifier"]
    means = (each for each in scores if each["classifier"] == first and "target" not in each)
    return {each["measure"]: each["value"] for each in means}


def _describe_table(path: Path) -> dict[str, Any]:
    if not path.exists():  # in a partial study, a data set may not have been read
        return dict.fromkeys([*Shape._fields, "output_names", "checksum"])
    description = load_description(path)
    kept = {key: description[key] for key in ("output_names", "checksum")}
    if description["groups"]:
        kept["groups"] = description["groups"]
    if description.get("positive_class") is not None:
        kept["positive_class"] = description["positive_class"]
    if description["warnings"]:
        kept["warning"] = " ".join(description["warnings"])
    return Shape(*description["shape"])._asdict() | kept
