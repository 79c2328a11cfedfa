"""What a run prints: a line of progress now and then, and at the end what failed and why.

Snakemake's screen of text for each job still goes to its own log, and to the console under
--verbose or --printshellcmds.
"""

import logging
import sys
import time
from datetime import timedelta
from itertools import chain
from pathlib import Path

from knnbench.core.errors import InputError
from knnbench.engine.failures import DISK_FULL, disk_is_full, record_failure, summarise
from knnbench.engine.project import Project
from knnbench.engine.staleness import flag_if_outdated
from knnbench.report.index import write_index
from knnbench.store import layout

SECONDS_BETWEEN_LINES = 10
_JOB_EVENTS = {"job_info", "job_started", "job_finished", "job_error", "progress"}
_JOB_MESSAGES = (
    "Select jobs to execute", "Job rate limit", "Trying to restart", "Removing output files",
    "RuleException", "Storing output", "Exiting because a job execution failed",
    "Job failed, going on", "Restoring ", "Falling back to 'sacct'",
    "Failed to retrieve jobstep reason",
)  # fmt: skip


def _event(record: logging.LogRecord) -> str | None:
    return getattr(getattr(record, "event", None), "value", None)


def _is_not_about_one_job(record: logging.LogRecord) -> bool:
    message = str(record.msg).lstrip()
    submitted = message.startswith("Job ") and "has been submitted" in message
    return not (_event(record) in _JOB_EVENTS or message.startswith(_JOB_MESSAGES) or submitted)


class Console(logging.Handler):
    """Listens to Snakemake's logger."""

    def __init__(self, project: Project, is_guest: bool = False) -> None:
        """As a guest in another workflow, it leaves that one's output and jobs alone."""
        super().__init__()
        self._project, self._is_guest = project, is_guest
        self._failed: dict[int, list[tuple[str, str, Path]]] = {}  # by job
        self._told: set[tuple[str, str]] = set()
        self._silent = True
        self._started = self._last_line = time.monotonic()

    def start(self, logger: logging.Logger, verbose: bool, quiet: bool) -> None:
        if disk_is_full(Path(layout.RESULTS)):
            raise InputError(DISK_FULL)
        verbose = verbose or self._is_guest
        self._silent = verbose or quiet
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler" and not verbose:
                handler.addFilter(_is_not_about_one_job)
        logger.addHandler(self)
        self._project.remember_files()
        self._update_index()

    def emit(self, record: logging.LogRecord) -> None:
        event, details = _event(record), vars(record)
        if event == "job_error" and details["log"]:
            # Snakemake appends remarks in brackets to the name.
            log = Path(details["log"][0].partition(" (")[0])
            if self._is_guest and not log.is_relative_to(layout.LOGS):
                return
            # A retry's failures replace the earlier ones.
            self._failed[details["jobid"]] = [*map(self._failure, self._project.failed_logs(log))]
        elif event == "job_finished":
            self._failed.pop(details["job_id"], None)  # a retry that worked
        elif event == "progress":
            done, total = details["done"], details["total"]
            if done == total or time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
                failed = f", {len(self._failed)} failed" if self._failed else ""
                self._print(f"{done} of {total} jobs done ({100 * done // total} %){failed}")

    def _failure(self, log: Path) -> tuple[str, str, Path]:
        subject = self._project.subject_of(log)
        try:
            error = record_failure(log)
        except OSError as problem:
            error = f"its log cannot be written: {problem.strerror}"
        if (subject, error) not in self._told:
            self._told.add((subject, error))
            self._print(f"failed: {subject}: {error.splitlines()[0]}")
        return subject, error, log

    def _print(self, line: str) -> None:
        self._last_line = time.monotonic()
        if not self._silent:
            elapsed = timedelta(seconds=round(self._last_line - self._started))
            print(f"[{elapsed}] {line}", file=sys.stderr, flush=True)

    def _update_index(self) -> list[str]:
        outdated = [study.name for study in self._project.collected if flag_if_outdated(study)]
        write_index(Path(layout.RESULTS))
        return outdated

    def finish(self) -> str:
        lines = []
        if self._failed:
            lines += ["What failed:", summarise([*chain(*self._failed.values())])]
            lines += [
                "Finished jobs are kept, and the same command does the rest. `knnbench status` "
                "shows where each study stands, and `knnbench partial` reports on what is there."
            ]
        try:
            lines += [f"The report of {name} is OUT OF DATE." for name in self._update_index()]
        except InputError as error:
            return "\n".join([*lines, str(error)])
        return "\n".join([*lines, f"The reports are linked from {layout.RESULTS}/index.html"])
