"""The console output of a run: occasional progress, and a final list of the jobs that failed.

Snakemake's own messages about each job are hidden from the console, except with --verbose or
--printshellcmds. They are always written to Snakemake's log.
"""

import logging
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from itertools import chain
from pathlib import Path
from typing import Any

from knnbench.core.errors import InputError
from knnbench.engine.failures import (
    DISK_FULL,
    Ending,
    disk_is_full,
    ending_of_status,
    error_in,
    record_failure,
    summarise,
)
from knnbench.engine.project import Project
from knnbench.engine.slurm import ending_in
from knnbench.engine.staleness import flag_if_outdated
from knnbench.plan.data_collections import advice_on_failures
from knnbench.report.pages import write_index
from knnbench.store import layout

SECONDS_BETWEEN_LINES = 10
_JOB_EVENTS = {"job_info", "job_started", "job_finished", "job_error", "progress"}
_JOB_MESSAGES = (
    "Select jobs to execute", "Job rate limit", "Trying to restart", "Removing output files",
    "RuleException", "Storing output", "Exiting because a job execution failed",
    "Job failed, going on", "Restoring ", "Falling back to 'sacct'",
    "Failed to retrieve jobstep reason", "Exception in run_job",
)  # fmt: skip


def _event(record: logging.LogRecord) -> str | None:
    return getattr(getattr(record, "event", None), "value", None)


def _is_not_about_one_job(record: logging.LogRecord) -> bool:
    message = str(record.msg).lstrip()
    submitted = message.startswith("Job ") and "has been submitted" in message
    return not (_event(record) in _JOB_EVENTS or message.startswith(_JOB_MESSAGES) or submitted)


def _logs(details: dict[str, Any]) -> list[Path]:
    """Return a job's logs, without the remarks in brackets that Snakemake appends to them."""
    logs = details.get("log") or []
    return [Path(re.sub(r" \([^/]*\)$", "", str(log))) for log in logs]


def _exit_status() -> int | None:
    """Return the exit status of the local job whose error is being logged, if it is known.

    Snakemake logs the error while it handles the exception that the job's command raised.
    """
    error = sys.exception()
    while error and not isinstance(error, subprocess.CalledProcessError):
        error = error.__context__
    return error.returncode if isinstance(error, subprocess.CalledProcessError) else None


class Console(logging.Handler):
    """A handler for Snakemake's logger that prints progress and records why jobs failed.

    With `is_module`, knnbench is a module of another workflow. The handler then prints no progress,
    hides no messages, and ignores that workflow's own jobs.
    """

    def __init__(self, project: Project, is_module: bool = False) -> None:
        super().__init__()
        self._project, self._is_module = project, is_module
        self._failed: dict[int, list[tuple[str, str, Path]]] = {}  # (title, error, log), by job
        self._interrupted: dict[int, str] = {}  # the reason, by job
        self._attempted: set[int] = set()
        self._printed_errors: set[tuple[str, str]] = set()
        self._silent = True
        self._started = self._last_line = time.monotonic()

    def start(self, logger: logging.Logger, verbose: bool, quiet: bool) -> None:
        if disk_is_full(Path(layout.RESULTS)):
            raise InputError(DISK_FULL)
        verbose = verbose or self._is_module
        self._silent = verbose or quiet
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler" and not verbose:
                handler.addFilter(_is_not_about_one_job)
        logger.addHandler(self)
        self._project.remember_files()
        self._update_index()

    def emit(self, record: logging.LogRecord) -> None:
        event, details = _event(record), vars(record)
        if event in ("job_info", "job_error"):
            logs = _logs(details)
            if not logs or (self._is_module and not logs[0].is_relative_to(layout.LOGS)):
                return
            if event == "job_info":
                self._note_start(details["jobid"], logs[0])
            else:
                ending = ending_in(details.get("rule_msg") or "", logs[1:])
                self._note_failed_attempt(
                    details["jobid"], logs[0], ending or ending_of_status(_exit_status())
                )
        elif event == "job_finished":  # a retry may succeed after a failed attempt
            self._failed.pop(details["job_id"], None)
            self._interrupted.pop(details["job_id"], None)
        elif event == "progress":
            done, total = details["done"], details["total"]
            if done == total or time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
                failed = f", {len(self._failed)} failed" if self._failed else ""
                self._print(f"{done} of {total} jobs done ({100 * done // total} %){failed}")

    def _note_start(self, job: int, log: Path) -> None:
        """Delete an earlier run's logs, or their errors would be blamed on this job."""
        if job not in self._attempted:
            self._attempted.add(job)
            for each in (log, *self._project.unfinished_logs(log)):
                with suppress(OSError):
                    each.unlink()

    def _note_failed_attempt(self, job: int, log: Path, ending: Ending) -> None:
        """Record why the job's latest attempt failed or was interrupted."""
        logs = self._project.unfinished_logs(log) or [log]
        if started := [*filter(Path.exists, logs)]:
            logs = started  # a bundle's runs that have no log did not start, so they did not fail
        elif error := error_in(log):
            ending = Ending(error)  # the bundle failed before it started its first run
        self._failed.pop(job, None)
        self._interrupted.pop(job, None)
        if failures := [failure for each in logs if (failure := self._failure(each, ending))]:
            self._failed[job] = failures
        else:
            self._interrupted[job] = ending.reason

    def _failure(self, log: Path, ending: Ending) -> tuple[str, str, Path] | None:
        """Record and print a log's error. Return None if the job was only interrupted."""
        title = self._project.job_title(log)
        try:
            error = record_failure(log, ending)
        except OSError as problem:
            error = f"its log cannot be written: {problem.strerror}"
        if error is None:
            return None
        first_line = error.splitlines()[0]
        if (title, first_line) not in self._printed_errors:
            self._printed_errors.add((title, first_line))
            self._print(f"failed: {title}: {first_line}")
        return title, error, log

    def _print(self, line: str) -> None:
        self._last_line = time.monotonic()
        if not self._silent:
            elapsed = timedelta(seconds=round(self._last_line - self._started))
            print(f"[{elapsed}] {line}", file=sys.stderr, flush=True)

    def _update_index(self) -> list[str]:
        """Rewrite the index page, and return the names of the studies with outdated reports."""
        outdated = [study.name for study in self._project.collected if flag_if_outdated(study)]
        write_index(Path(layout.RESULTS))
        return outdated

    def finish(self) -> str:
        """Update the index page, and return the message that ends the run."""
        lines = []
        if self._failed:
            failures = [*chain(*self._failed.values())]
            lines += ["What failed:", summarise(failures)]
            lines += advice_on_failures(self._project.planned_datasets, {f[0] for f in failures})
        for reason, count in Counter(self._interrupted.values()).items():
            lines.append(f"{count} {'job was' if count == 1 else 'jobs were'} {reason}.")
        if lines:
            lines += [
                "Finished jobs are kept, and the same command does the rest. `knnbench status` "
                "shows where each study stands, and `knnbench partial` reports on what is there."
            ]
        try:
            lines += [f"The report of {name} is OUT OF DATE." for name in self._update_index()]
        except InputError as error:
            return "\n".join([*lines, str(error)])
        return "\n".join([*lines, f"The reports are linked from {layout.RESULTS}/index.html"])
