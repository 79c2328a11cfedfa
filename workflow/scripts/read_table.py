"""Usage: read_table.py SPEC OUTPUT"""

import json
import sys
from pathlib import Path

from knnbench.core.errors import exit_on_input_error
from knnbench.core.fingerprint import require_same_code, require_unchanged
from knnbench.data.openml import require_same_table
from knnbench.data.sources import read_source
from knnbench.data.table import checksum_of, save_table

spec, output = json.loads(sys.argv[1]), Path(sys.argv[2])
paths = list(map(Path, spec["paths"]))
with exit_on_input_error():
    require_same_code(spec["code"], "knnbench.data.sources")
    table = read_source(spec["has_classes"], spec["source"], paths)
    require_unchanged(paths, spec["checksums"])
    if spec["source"]["format"] == "openml":
        require_same_table(checksum_of(table), output.parent)
    save_table(table, output)
