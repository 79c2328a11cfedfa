"""Usage: make_split.py SPEC REPEAT OUTPUT TABLE"""

import json
import sys
from pathlib import Path

from knnbench.core.errors import exit_on_input_error
from knnbench.core.fingerprint import require_same_code
from knnbench.data.splits import partition
from knnbench.data.table import load_table, save_parts

spec, (repeat, output, table) = json.loads(sys.argv[1]), sys.argv[2:]
with exit_on_input_error():
    require_same_code(spec["code"], "knnbench.data.splits")
    save_parts(partition(load_table(Path(table)), spec["split"], int(repeat)), Path(output))
