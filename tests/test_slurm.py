"""The SLURM profile, against a real SLURM."""

import hashlib
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from direct import fits_run
from knnbench.cli import main
from knnbench.neighbours.compiled import cache_folder
from scratch import HOME, SHORT, Folder, assert_same_results, selection

# Not whenever there is an sbatch: on a login node, tests must not submit to a shared cluster.
pytestmark = pytest.mark.skipif(
    not (os.environ.get("KNNBENCH_TEST_SLURM") and shutil.which("sbatch")),
    reason="needs a SLURM: start one with .ci/local-slurm.sh and set KNNBENCH_TEST_SLURM=1",
)
ONCE = """
from pathlib import Path


def select(train, rng):
    if not Path("tried").exists():
        Path("tried").touch()
        raise MemoryError
    return [0]
"""
# As where MinJobAge is shorter than the time between two looks.
FORGETFUL_SQUEUE = '{squeue} "$@" | grep -v COMPLETED; true'
# The local SLURM keeps no accounts. These are down at first, and give every failure as a cancel.
SACCT = """
[ "$1" = -X ] || exit 0
[ -e asked ] || {{ touch asked; exit 1; }}
{squeue} --noheader --states=all --format='%i|%T' | sed 's/FAILED/CANCELLED by 123/'
"""
FULL_AT_FIRST = """
mkdir refused 2>/dev/null || exec {sbatch} "$@"
echo "sbatch: error: AssocMaxSubmitJobLimit" >&2
exit 1
"""
PROFILE = ("--profile", "slurm", "--slurm-init-seconds-before-status-checks", "5")


def stand_in(folder, name, script):
    path = folder.path.with_name("bin") / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        "#!/bin/sh\n" + script.format(squeue=shutil.which("squeue"), sbatch=shutil.which("sbatch"))
    )
    path.chmod(0o755)
    folder.env["PATH"] = f"{path.parent}:{os.environ['PATH']}"


def submitted(folder):
    """Each job's rule, memory and minutes, as SLURM has them."""
    fields = "--format=%i|%Z|%k|%m|%l"
    queue = subprocess.check_output(
        ["squeue", "--noheader", "--states=all", "--sort=i", fields], text=True
    )
    jobs = [line.split("|") for line in queue.splitlines()]
    return [
        (re.match(r"rule_(\w+?)_wildcards", comment)[1], int(memory[:-1]), int(limit.split(":")[0]))
        for _, place, comment, memory, limit in jobs
        if place == str(folder.path)
    ]


def test_slurm_gives_the_results_of_a_local_run(tmp_path, server):
    cluster, local = Folder(tmp_path / "cluster"), Folder(tmp_path / "local")
    server.answers["/data.csv"] = [content := cluster.data.read_bytes()]
    remote = {"name": "remote", "url": f"{server.url}/data.csv", "target": "kind"}
    remote["sha256"] = hashlib.sha256(content).hexdigest()
    strata = cluster.own | {"name": "cut", "split": {"kind": "stratified"}}
    tuned = {"name": "enn", "tune": {"k": [1, 3]}}
    chain = {"name": "chain", "steps": ["enn", "sklearn.decomposition.PCA", "knn"]}
    methods = [tuned, {"name": "random", "size_of": "enn"}, chain]
    settings = {"task": "classification", "folds_per_job": 2, "noise": {"labels": [0.2]}}
    studies = {
        "mine": selection([remote], methods, **settings),
        "bundled": selection([strata], [{"name": "ssma", "params": SHORT}, "enn"]),
    }
    fits_run(local, studies["mine"] | {"datasets": [local.own | {"name": "remote"}]})
    fits_run(local, studies["bundled"], "bundled")
    shutil.copytree(HOME / "slurm", cluster.path / "slurm")
    stand_in(cluster, "squeue", FORGETFUL_SQUEUE)
    stand_in(cluster, "sbatch", FULL_AT_FIRST)
    (tmp_path / "it's my env").symlink_to(sys.prefix)
    cluster.python = tmp_path / "it's my env/bin/python"
    assert "download_file" in cluster.run(studies, *PROFILE, cores=None)
    assert "the run waits: AssocMaxSubmitJobLimit" in cluster.output
    for name in studies:
        assert_same_results(cluster.folds(name), local.folds(name))
    rules = sorted(rule for rule, *_ in submitted(cluster))
    # The small steps stayed here, and no job ran twice.
    assert rules == ["run_folds"] * 3 + ["score_fits"] * 2 + ["select_in_strata"]


def test_memory_and_time_grow_on_a_retry_in_a_study_folder(tmp_path, server):
    folder = Folder(tmp_path / "mon étude")
    main(["init", str(folder.path)])
    (folder.path / "once.py").write_text(ONCE)
    study = selection([folder.own], ["once.py"], folds_per_job=2)
    config = {"run": ["mine"], "studies": {"mine": study}}
    (folder.path / "config/config.yaml").write_text(yaml.safe_dump(config))
    stand_in(folder, "sacct", SACCT)
    # The nodes have no home folder to write in.
    folder.env |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(folder.data))
    folder.env["NUMBA_CACHE_DIR"] = str(cache_folder().parents[1])
    folder.execute([sys.executable, "-m", "snakemake", *PROFILE, "--slurm-status-command", "sacct"])
    (_, memory, minutes), second, third = submitted(folder)
    assert third[0] == "score_fits"
    (log,) = folder.path.glob(".snakemake/log/*")
    assert "SLURM status is: 'CANCELLED'" in log.read_text()
    assert second == ("run_folds", 2 * memory, 2 * minutes)
    assert "What failed" not in folder.output
    assert "once" in folder.report()


def test_a_path_that_a_job_would_misread_is_refused_before_any_job(folder, tmp_path):
    (tmp_path / "$env").symlink_to(sys.prefix)
    folder.python = tmp_path / "$env/bin/python"
    studies = {"mine": selection([folder.own], ["1nn"])}
    assert not folder.run(studies, "--profile", HOME / "slurm", cores=None, fails=True)
    assert f"cannot pass the $ in {folder.python} on to a SLURM job" in folder.output
    assert not submitted(folder)
