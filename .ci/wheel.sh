#!/usr/bin/env bash
# The route of a user without a checkout: a wheel, a fresh environment, `init`, the quickstart.
# Run `make install` first.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

python=$checkout/.venv/bin/python
"$python" -m venv --without-pip "my venv"
"$python" "$checkout/.ci/link_dependencies.py" "my venv"/lib/python*/site-packages
"$python" -m pip wheel --quiet --no-deps "$checkout"
"$python" -m zipfile --list knnbench-*.whl | grep knnbench/py.typed
pip=("$python" -m pip --python "$work/my venv/bin/python")
"${pip[@]}" install --quiet --no-deps --constraint "$checkout/requirements.txt" \
    snakemake knnbench-*.whl
"${pip[@]}" check
PATH="$work/my venv/bin:$PATH"
# The installed package compiles its own kernels, and optimising them takes longer than they run.
export NUMBA_CACHE_DIR=$work/kernels NUMBA_OPT=0

knnbench init "my étude"
cd "my étude"
# On one data set each, and with methods that have few kernels to compile.
# All that the wheel must hold is still used.
cat >config/config.yaml <<'YAML'
run: [quickstart]
studies:
  quickstart-selection: {datasets: [iris-sklearn], methods: [1nn, enn]}
  quickstart-multi-target: {datasets: [grunfeld], methods: [ibkmtr, ibkmtrcv]}
YAML
snakemake --cores 2 quickstart
test -s results/quickstart-selection/report.html
test -s results/quickstart-multi-target/report.html
knnbench status quickstart | grep --count "is current" | grep --line-regexp --quiet 2
snakemake --profile slurm --dry-run --quiet all
