"""Usage: collect.py PLAN OUTPUT"""

import json
import sys
from pathlib import Path

from knnbench.run.startup import shared_imports, whole_job

with shared_imports():
    from knnbench.run.collect import collect

plan, output = json.loads(Path(sys.argv[1]).read_bytes()), Path(sys.argv[2])
with whole_job():
    collect(plan["study"], plan["fingerprint"], output)
