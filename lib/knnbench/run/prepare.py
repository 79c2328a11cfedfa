"""The jobs that make a table and a split."""

from pathlib import Path
from typing import Any

from knnbench.core.fingerprint import require_same_code, require_unchanged
from knnbench.data.splits import partition
from knnbench.data.table import Table, load_table, save_parts

READER, SPLITTER = "knnbench.data.sources", "knnbench.data.splits:partition"


def read_as_planned(spec: dict[str, Any]) -> Table:
    from knnbench.data.sources import read_source  # with pandas, which a split can do without

    paths = list(map(Path, spec["paths"]))
    require_same_code(spec["code"], READER)
    table = read_source(spec["has_classes"], spec["source"], paths)
    require_unchanged(paths, spec["checksums"])
    return table


def make_split(spec: dict[str, Any], repeat: int, table: Path, output: Path) -> None:
    require_same_code(spec["code"], SPLITTER)
    save_parts(partition(load_table(table), spec["split"], repeat), output)
