"""Run the named benchmarks, or all of them, and print their tables as Markdown."""

import argparse
import importlib
import os
import platform
from importlib import metadata
from pathlib import Path

LATEST_RELEASE = "a7dbb48"
AGAINST_A_COMMIT = ("searches", "large_folds", "studies", "own_method", "first_command")
HELPERS = ("baseline", "data", "other_commit", "timing", "workspace")
PARTS = sorted({path.stem for path in Path(__file__).parent.glob("[!_]*.py")} - set(HELPERS))

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument(
    "--against",
    default=LATEST_RELEASE,
    metavar="COMMIT",
    help=f"the commit to time against in {', '.join(AGAINST_A_COMMIT)} (default: %(default)s)",
)
arguments, further = parser.parse_known_args()
if further and arguments.parts != ["classifiers"]:  # the only part with options of its own
    parser.error(f"unrecognized arguments: {' '.join(further)}")
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"no benchmark is called {min(unknown)}; the choices are {', '.join(PARTS)}")

# Both sides of a comparison get one thread. The libraries read these when they are imported.
for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{library}_NUM_THREADS"] = "1"
cpu = importlib.import_module("llvmlite.binding").get_host_cpu_name()
versions = [f"{name} {metadata.version(name)}" for name in ("numpy", "numba", "scikit-learn")]
print(f"{cpu}, {os.cpu_count()} cores, Python {platform.python_version()}, {', '.join(versions)}")

for part in arguments.parts or PARTS:
    module = importlib.import_module(f"benchmarks.{part}")
    print(f"\n## {part}\n\n{module.__doc__}\n", flush=True)
    if part in AGAINST_A_COMMIT:
        rows = module.run(arguments.against)
    else:
        rows = module.run(further) if further else module.run()
    heading: list[str] = []
    for row in rows:
        if list(row) != heading:  # other columns start another table
            print("\n" * bool(heading) + "| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
            heading = list(row)
        print("| " + " | ".join(map(str, row.values())) + " |", flush=True)
