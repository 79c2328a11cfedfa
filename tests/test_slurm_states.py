"""How jobs stand when SLURM's commands say too little, with a stand-in for `squeue`."""

import os

import pytest

from knnbench.core.errors import InputError
from knnbench.engine.slurm import LONGEST_SILENCE, Submitted, Watch, refuse_unquotable

LATENCY = 30
SQUEUE = """#!/bin/sh
cd "$(dirname "$0")"
echo "$* $SQUEUE_PARTITION" >>calls
cat queue
"""


class Cluster:
    """It has one job, number 7."""

    def __init__(self, path):
        self.path, self.now, self.warnings = path, 0, []
        self.job = Submitted(path / "7.finished")
        self.watch = Watch("run", LATENCY, self.warnings.append, lambda: self.now)

    def state(self, listed, queue, after=0):
        """With None for `queue`, the controller does not answer."""
        self.now += after
        (self.path / "queue").unlink(missing_ok=True)
        if queue is not None:
            (self.path / "queue").write_text(f"7|{queue}\n" if queue else "")
        return self.watch.states({"7": listed} if listed else {}, {"7": self.job}).get("7")

    @property
    def calls(self):
        return (self.path / "calls").read_text().splitlines()


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    (tmp_path / "calls").touch()
    (tmp_path / "squeue").write_text(SQUEUE)
    (tmp_path / "squeue").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.delenv("SBATCH_CLUSTERS", raising=False)
    return Cluster(tmp_path)


@pytest.mark.parametrize("listed", ["CANCELLED by 123", "TIMEOUT", "PENDING", "RUNNING"])
def test_a_plain_state_costs_no_second_query(cluster, listed):
    assert cluster.state(listed, None) == listed.split()[0]
    assert not cluster.calls


@pytest.mark.parametrize("listed", [None, "RUNNING"])
@pytest.mark.parametrize("queue", ["", None])
def test_a_job_that_left_its_mark_is_finished(cluster, listed, queue):
    cluster.job.mark.touch()
    assert cluster.state(listed, queue) == "COMPLETED"


@pytest.mark.parametrize(
    ("listed", "queue"),
    [(None, ""), ("PREEMPTED", ""), ("PREEMPTED", "PREEMPTED"), ("NODE_FAIL", "")],
)
def test_a_job_that_is_gone_without_a_mark_has_failed(cluster, listed, queue):
    assert cluster.state(listed, queue) == listed
    assert cluster.state(listed, queue, after=LATENCY) == listed
    assert cluster.state(listed, queue, after=1) == "FAILED"


def test_a_mark_may_be_slow_to_appear(cluster):
    assert cluster.state(None, "") is None
    cluster.job.mark.touch()
    assert cluster.state(None, "", after=2 * LATENCY) == "COMPLETED"


@pytest.mark.parametrize("listed", [None, "PREEMPTED"])
def test_a_job_that_the_controller_still_has_is_waited_for(cluster, listed):
    cluster.state(listed, "PREEMPTED")
    assert cluster.state(listed, "PENDING", after=10**5) == "PENDING"
    assert cluster.state(listed, "PREEMPTED", after=10**5) == listed


def test_the_accounts_are_not_believed_for_ever(cluster):
    assert cluster.state("RUNNING", "", after=600) == "RUNNING"
    assert cluster.state("RUNNING", "", after=LATENCY + 1) == "FAILED"


def test_a_silent_controller_fails_no_job_and_ends_the_run_at_last(cluster):
    assert cluster.state(None, None) is None
    assert cluster.state(None, "RUNNING", after=LONGEST_SILENCE) == "RUNNING"
    assert cluster.state(None, None, after=1) is None
    assert cluster.state(None, None, after=LONGEST_SILENCE - 1) is None
    assert len(cluster.warnings) == 2
    with pytest.raises(InputError, match="has not answered for an hour"):
        cluster.state(None, None, after=1)


def test_no_filter_hides_a_job(cluster, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "other")
    cluster.job = cluster.job._replace(cluster="east")
    cluster.state(None, "RUNNING")
    (call,) = cluster.calls
    assert {"--all", "--states=all", "--name=run", "--clusters=east"} <= set(call.split())
    assert "other" not in call


@pytest.mark.parametrize("character", '$`\\"')
def test_paths_that_the_shell_would_change_are_refused(character):
    with pytest.raises(InputError, match=" in /b"):
        refuse_unquotable(["/it's my étude (2)", f"/b{character}c"])
