"""Usage: read_table.py SPEC OUTPUT"""

import json
import sys
from pathlib import Path

from knnbench.run.startup import shared_imports, whole_job

with shared_imports():
    from knnbench.data import loading  # noqa: F401  # with pandas
    from knnbench.run.prepare import read_as_planned
    from knnbench.store.tables import store_table

with whole_job():
    store_table(read_as_planned(json.loads(sys.argv[1])), Path(sys.argv[2]))
