"""How a run's SLURM jobs stand, also where SLURM's status commands no longer say."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from knnbench.core.errors import InputError

LONGEST_SILENCE = 3600  # seconds
_BETWEEN_AUDITS = 600  # the accounts can go on listing as running a job that is long gone
_ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "BOOT_FAIL", "DEADLINE"}
# Not listed, or stopped in a way after which only some clusters start a job again.
_IN_DOUBT = {None, "PREEMPTED", "NODE_FAIL", "REVOKED"}


class Submitted(NamedTuple):
    mark: Path  # made by the job as its last step, if all went well
    cluster: str | None = None


def refuse_unquotable(paths: Iterable[object]) -> None:
    """The plugin hands a job's command to `sbatch` within double quotes, through a shell."""
    for path in map(str, paths):
        if found := sorted(set(path) & set('$`\\"')):
            raise InputError(
                f"Snakemake cannot pass the {found[0]} in {path} on to a SLURM job; "
                "use a path without it"
            )


class Watch:
    def __init__(
        self,
        job_name: str,
        latency: float,
        warn: Callable[[str], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`latency` is how long a node's file may take to appear here."""
        self._job_name, self._latency, self._warn, self._clock = job_name, latency, warn, clock
        self._audited = clock()
        self._gone_since: dict[str, float] = {}
        self._silent_since: float | None = None

    def states(self, listed: dict[str, str], jobs: dict[str, Submitted]) -> dict[str, str]:
        """What `sacct` or `squeue` has `listed`, corrected. Both are by SLURM's job id."""
        # sacct says "CANCELLED by 123".
        states = {key: state.partition(" ")[0] for key, state in listed.items()}
        # Listing a folder sees past what a network file system remembers of absent files.
        folders = {job.mark.parent for job in jobs.values()}
        marks = {mark for folder in folders for mark in folder.iterdir()}
        states |= {key: "COMPLETED" for key, job in jobs.items() if job.mark in marks}
        unended = {key: job for key, job in jobs.items() if states.get(key) not in _ENDED}
        in_doubt = any(states.get(key) in _IN_DOUBT or key in self._gone_since for key in unended)
        now, queue = self._clock(), None
        if unended and (in_doubt or now - self._audited >= _BETWEEN_AUDITS):
            self._audited, queue = now, self._queue({job.cluster for job in unended.values()})
        self._note_silence(in_doubt and queue is None, now)
        if queue is not None:
            for key in unended:
                if queue.get(key) not in _IN_DOUBT:
                    self._gone_since.pop(key, None)
                    states[key] = queue[key]
                elif now - self._gone_since.setdefault(key, now) > self._latency:
                    states[key] = "FAILED"
        return states

    def _queue(self, clusters: set[str | None]) -> dict[str, str] | None:
        """Every job of this run that the controller still knows, or None if it does not answer."""
        # A hidden partition, or a filter of the user's, must not make a running job seem gone.
        command = ["squeue", "--all", "--states=all", "--noheader", "--format=%i|%T"]
        command.append(f"--name={self._job_name}")
        unfiltered = {k: v for k, v in os.environ.items() if not k.startswith("SQUEUE_")}
        lines = []
        for cluster in {each or os.environ.get("SBATCH_CLUSTERS") for each in clusters}:
            try:
                lines += subprocess.run(
                    [*command, f"--clusters={cluster}"] if cluster else command,
                    env=unfiltered, capture_output=True, text=True, timeout=60, check=True,
                ).stdout.splitlines()  # fmt: skip
            except (OSError, subprocess.SubprocessError):
                return None
        return dict(line.strip().split("|", 1) for line in lines if "|" in line)

    def _note_silence(self, is_silent: bool, now: float) -> None:
        if not is_silent:
            self._silent_since = None
        elif self._silent_since is None:
            self._silent_since = now
            self._warn("SLURM does not answer. The run waits for it, for an hour at most.")
        elif now - self._silent_since >= LONGEST_SILENCE:
            raise InputError(
                "SLURM has not answered for an hour. The submitted jobs may go on, and their "
                "results count: wait for them, or `scancel` them, and run again"
            )
