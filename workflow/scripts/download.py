"""Usage: download.py SPEC OUTPUT"""

import json
import os
import sys
from pathlib import Path

from knnbench.core.errors import exit_on_input_error
from knnbench.data.catalogue import RemoteFile
from knnbench.data.download import download

remote, output = RemoteFile(**json.loads(sys.argv[1])), Path(sys.argv[2])
with exit_on_input_error():
    download(remote, os.environ.get("KNNBENCH_MIRROR"), output)
