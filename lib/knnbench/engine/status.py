"""Finding which folds of a study are done, pending and failed, from its files alone."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from knnbench.core.errors import InputError
from knnbench.data.splits import tested_parts
from knnbench.engine.failures import error_in, summarise
from knnbench.engine.staleness import report_is_current
from knnbench.plan.data_collections import advice_on_failures
from knnbench.plan.runs import Run
from knnbench.plan.study import Study
from knnbench.store import layout
from knnbench.store.fits import load_fits
from knnbench.store.origins import MERGED_FROM, origin_warnings
from knnbench.store.scores import load_index
from knnbench.store.spans import span_of
from knnbench.store.versions import mixed, releases

STATES = ("done", "pending", "failed")
_SPAN_LOG = re.compile(r"(repeat\d+-[a-z]+)(\d+-\d+)(\.\w+\.log)")
Failure = tuple[str, str, Path]  # title, error, log


class RunStatus(NamedTuple):
    folds: Counter[str]  # by state
    failures: list[Failure]
    versions: list[dict[str, str]]
    warnings: set[str]
    origins: set[str | None]


def run_status(run: Run) -> RunStatus:
    """A fold has failed if a log has an error for it, or for a job that it waits for."""
    data, status = run.dataset, RunStatus(Counter(), [], [], set(), set())
    states: dict[tuple[int, int], str] = {}  # by repeat, and fold or stratum
    for job in run.jobs(1, data.repeats):
        errors, is_stored = [], Path(job.file).exists()
        if is_stored:
            try:
                stored = load_fits(Path(job.file))
                status.versions.append(stored["versions"])
                status.origins.add(stored.get(MERGED_FROM))
                said = (each["warning"] for each in stored["records"] if "warning" in each)
                status.warnings.update(f"{run.variant.name} {warning}" for warning in said)
            except FileNotFoundError:  # a running job has just joined it to its others
                pass
            except InputError as error:
                errors = [(run.title, str(error), Path(layout.log_of(job.file)))]
        else:
            table = data.rows.table_file
            downloads = [] if table.exists() else data.downloads
            errors = _errors(data.name, [*downloads, str(table), data.parts_file(job.repeat)])
            for leader in run.leaders:
                awaited = leader.files(1, job.repeat, job.numbers)
                errors += _errors(leader.title, awaited)
            errors += _errors(run.title, [job.file])
        state = "failed" if errors else "done" if is_stored else "pending"
        states |= {(job.repeat, number): state for number in job.numbers}
        status.failures.extend(errors)
    for repeat in range(data.repeats):
        for fold in range(data.split["folds"]):
            strata = set(range(data.split.get("strata", 0))) - set(tested_parts(data.split, fold))
            needed = (states[repeat, number] for number in strata or [fold])
            status.folds[max(needed, key=STATES.index)] += 1
    return status


def _scoring_status(study: Study) -> RunStatus:
    """Return the status of the scoring. Its `folds` field counts jobs, and not folds."""
    status = RunStatus(Counter(), [], [], set(), set())
    for batch in study.batches:
        for job in study.score_jobs(batch):
            errors, is_stored = _errors(batch.title, [job.file]), Path(job.file).exists()
            if is_stored:
                try:
                    status.versions.extend(each for _, each in load_index(Path(job.file)).values())
                except InputError as error:
                    errors = [(batch.title, str(error), Path(layout.log_of(job.file)))]
            status.folds["failed" if errors else "done" if is_stored else "pending"] += 1
            status.failures.extend(errors)
    return status


def _errors(title: str, outputs: list[str]) -> list[Failure]:
    logs = [_last_log(output) for output in outputs if not Path(output).exists()]
    return [(title, error, log) for log, number in logs if (error := error_in(log, number))]


def _last_log(output: str) -> tuple[Path, int | None]:
    """Return the log of the last job that was to write `output`, and the fold that it holds.

    That job may have had other folds too.
    """
    log = Path(layout.log_of(output))
    if not (named := _SPAN_LOG.fullmatch(log.name)):
        return log, None
    number = span_of(named[2])[0]
    logs = [
        other
        for other in log.parent.glob(f"{named[1]}*{named[3]}")
        if (found := _SPAN_LOG.fullmatch(other.name)) and number in span_of(found[2])
    ]
    return max(logs, key=lambda each: each.stat().st_mtime, default=log), number


def describe_status(study: Study) -> str:
    statuses = [run_status(run) for run in study.runs]
    total = sum((status.folds for status in statuses), Counter[str]())
    report = layout.REPORT.format(study=study.name)
    state = "current" if report_is_current(study) else "OUT OF DATE"
    lines = [
        f"{study.name}: of {total.total()} folds, {_counts(total)}",
        f"  {report} is {state}" if Path(report).exists() else "  no report yet",
    ]
    if total["pending"] < total.total():
        lines += [
            f"  {run.title}: {_counts(status.folds)}"
            for run, status in zip(study.runs, statuses, strict=True)
            if status.folds["done"] < status.folds.total()
        ]
    statuses.append(scoring := _scoring_status(study))
    if total["done"] == total.total() and scoring.folds["done"] < scoring.folds.total():
        lines.append("  every fit is stored, and scoring is not finished")
    if sentence := mixed(releases(each for status in statuses for each in status.versions)):
        lines.append(f"  {sentence}")
    lines += sorted({f"  {warning}" for status in statuses for warning in status.warnings})
    origins = (origin for status in statuses for origin in status.origins)
    lines += [f"  {warning}" for warning in origin_warnings(origins)]
    firsts: dict[Path, Failure] = {}  # of each job, the error of its first fold that failed
    for failure in (failure for status in statuses for failure in status.failures):
        firsts.setdefault(failure[2], failure)
    failures = [*firsts.values()]
    failures += _errors(study.name, [layout.COLLECTED.format(study=study.name), report])
    advice = advice_on_failures(study.datasets, {title for title, *_ in failures})
    return "\n".join([*lines, summarise(failures), *advice]).strip()


def _counts(folds: Counter[str]) -> str:
    return ", ".join(f"{folds[state]} {state}" for state in STATES)
