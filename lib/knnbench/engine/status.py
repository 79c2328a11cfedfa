"""Where a study stands, from its files alone."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from knnbench.core.errors import InputError
from knnbench.engine.failures import error_in, summarise
from knnbench.engine.staleness import report_is_current
from knnbench.plan.study import Run, Study
from knnbench.store import layout
from knnbench.store.fits import load_run

STATES = ("done", "pending", "failed")


class RunStatus(NamedTuple):
    folds: Counter[str]  # by state
    failures: list[tuple[str, str, Path]]  # (subject, error, log)


def run_status(study: Study, run: Run) -> RunStatus:
    """A fold has failed if its own job did, or one that it waits for."""
    folds: Counter[str] = Counter()
    failures = []
    both = f"{run.variant.name} on {run.dataset.name}"
    for job in study.fold_jobs(run):
        if Path(job.file).exists():
            errors = _damage(both, job.file)
            folds["failed" if errors else "done"] += len(job.folds)
        else:
            table, parts = (
                each.format(**run.wildcards, repeat=job.repeat)
                for each in (layout.TABLE, layout.PARTS)
            )
            downloads = run.dataset.downloads if not Path(table).exists() else []
            errors = _errors(run.dataset.name, [*downloads, table, parts])
            errors += _errors(both, [*run.strata_files(job.repeat), job.file])
            folds["failed" if errors else "pending"] += len(job.folds)
        failures += errors
    return RunStatus(folds, failures)


def _damage(subject: str, file: str) -> list[tuple[str, str, Path]]:
    try:
        load_run(Path(file))
    except InputError as error:
        return [(subject, str(error), Path(layout.log_of(file)))]
    return []


def _errors(subject: str, outputs: list[str]) -> list[tuple[str, str, Path]]:
    logs = [Path(layout.log_of(output)) for output in outputs if not Path(output).exists()]
    return [(subject, error, log) for log in logs if (error := error_in(log))]


def describe_status(study: Study) -> str:
    statuses = [run_status(study, run) for run in study.runs]
    total = sum((status.folds for status in statuses), Counter[str]())
    report = layout.REPORT.format(study=study.name)
    state = "current" if report_is_current(study) else "OUT OF DATE"
    lines = [
        f"{study.name}: of {total.total()} folds, {_counts(total)}",
        f"  {report} is {state}" if Path(report).exists() else "  no report yet",
    ]
    if total["pending"] < total.total():
        lines += [
            f"  {run.variant.name} on {run.dataset.name}: {_counts(status.folds)}"
            for run, status in zip(study.runs, statuses, strict=True)
            if status.folds["done"] < status.folds.total()
        ]
    failures = list(dict.fromkeys(failure for status in statuses for failure in status.failures))
    failures += _errors(study.name, [layout.COLLECTED.format(study=study.name), report])
    return "\n".join([*lines, summarise(failures)]).strip()


def _counts(folds: Counter[str]) -> str:
    return ", ".join(f"{folds[state]} {state}" for state in STATES)
