"""Usage: collect.py PLAN OUTPUT"""

import json
import sys
from pathlib import Path

from knnbench.run.startup import shared_imports

with shared_imports():
    from knnbench.core.errors import exit_on_input_error
    from knnbench.run.collect import collect

plan, output = json.loads(Path(sys.argv[1]).read_bytes()), Path(sys.argv[2])
with exit_on_input_error():
    collect(plan["study"], plan["fingerprint"], output)
