"""folds.parquet: a study's stored results, one row for each fold."""

import json
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from knnbench.core.errors import InputError
from knnbench.core.files import reading_stored, write_whole
from knnbench.data.table import Shape, load_description
from knnbench.store import layout
from knnbench.store.fits import load_run, require_known_version

# Every version that was ever released must keep opening: see docs/stored-results.md.
FORMAT_VERSION = 1

_REPORTING = ("knnbench", "scipy", "statsmodels", "snakemake")
_NUMBER, _COUNT = pa.float64(), pa.int64()
_KEYS = {"dataset": pa.string(), "method": pa.string(), "repeat": _COUNT, "fold": _COUNT}
_SIZES = {"train_rows": _COUNT, "test_rows": _COUNT}
_COLUMNS = {
    "selection": {
        **_KEYS, "seconds": _NUMBER, "reduction": _NUMBER, "train_accuracy": _NUMBER,
        "test_accuracy": _NUMBER, "balanced_accuracy": _NUMBER, "kappa": _NUMBER,
        "balance": _NUMBER, "evaluations": _NUMBER, **_SIZES, "selected_rows": pa.list_(pa.int32()),
        "convergence": pa.list_(pa.list_(_NUMBER)),
    },
    "multi-target": {
        **_KEYS, "seconds": _NUMBER, "arrmse": _NUMBER, "k": _COUNT, **_SIZES,
        "sse": pa.list_(_NUMBER), "baseline_sse": pa.list_(_NUMBER),
        "undefined_targets": pa.list_(pa.string()), "k_by_target": pa.list_(_COUNT),
        "validation_arrmse_by_k": pa.list_(_NUMBER), "test_arrmse_by_k": pa.list_(_NUMBER),
    },
}  # fmt: skip


class Results(NamedTuple):
    study: dict[str, Any]
    folds: pd.DataFrame


def collect(
    study: dict[str, Any], jobs: list[tuple[str, str, list[str]]], plan: str, output: Path
) -> None:
    """Gather the jobs' files. The arguments are a `Study`'s description, jobs and fingerprint."""
    schema = pa.schema(_COLUMNS[study["task"]])
    # Stored folds outlive upgrades, so a study can rest on several releases of a library.
    used = {name: {metadata.version(name)} for name in _REPORTING}
    tables = []
    for dataset, method, files in jobs:
        for run in map(load_run, map(Path, files)):
            keys = {"dataset": dataset, "method": method}
            tables.append(pa.Table.from_pylist([keys | each for each in run["records"]], schema))
            for name, version in run["versions"].items():
                used.setdefault("scikit-learn" if name == "sklearn" else name, set()).add(version)
    datasets = [data | _describe_table(data["table"]) for data in study["datasets"]]
    versions = {name: ", ".join(sorted(found)) for name, found in used.items()}
    stored = {
        "format_version": str(FORMAT_VERSION),
        "plan": plan,
        "study": json.dumps(study | {"datasets": datasets, "versions": versions}),
    }
    with write_whole(output) as file:
        pq.write_table(
            pa.concat_tables(tables).replace_schema_metadata(stored), file, write_page_checksum=True
        )


def _describe_table(table: str) -> dict[str, Any]:
    path = Path(layout.TABLE.format(table=table))
    if not path.exists():  # in a partial study, a data set may not have been read
        return dict.fromkeys([*Shape._fields, "output_names", "checksum"])
    description = load_description(path)
    kept = {key: description[key] for key in ("output_names", "checksum")}
    if description["groups"]:
        kept["groups"] = description["groups"]
    if description["warnings"]:
        kept["warning"] = " ".join(description["warnings"])
    return Shape(*description["shape"])._asdict() | kept


def load_results(path: Path) -> Results:
    with reading_stored(path):
        table = pq.read_table(path, page_checksum_verification=True)
        stored = table.schema.metadata or {}
        if b"format_version" not in stored:
            raise InputError(f"{path} does not hold a study's results: it has no format version")
        require_known_version(path, int(stored[b"format_version"]), FORMAT_VERSION)
        return Results(json.loads(stored[b"study"]), table.to_pandas())
