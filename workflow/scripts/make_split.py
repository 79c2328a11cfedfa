"""Usage: make_split.py SPEC REPEAT OUTPUT TABLE"""

import json
import sys
from pathlib import Path

from knnbench.run.startup import shared_imports, whole_job

with shared_imports():
    from knnbench.run.prepare import make_split

spec, repeat, output, table = sys.argv[1:]
with whole_job():
    make_split(json.loads(spec), int(repeat), Path(table), Path(output))
