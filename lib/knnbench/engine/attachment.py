"""Joining a project to the Snakemake workflow that runs it, as its main Snakefile or a module."""

import copy
import json
import os
import re
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from knnbench.core.errors import InputError, exit_on_input_error
from knnbench.engine import internals
from knnbench.engine.console import Console
from knnbench.engine.job_server import JobServer
from knnbench.engine.leftovers import delete_leftovers, delete_markers
from knnbench.engine.project import Project
from knnbench.engine.staleness import report_is_current
from knnbench.plan.batching import Capacity, on_cluster, on_cores
from knnbench.run.handover import SERVER_VARIABLE
from knnbench.store import layout

_PATTERNS = (
    layout.DOWNLOAD, layout.TABLE, layout.PARTS, layout.STRATA, layout.FOLDS, layout.SCORED,
    layout.COLLECTED, layout.SCORES, layout.REPORT, layout.PLAN_MARKER,
)  # fmt: skip


def attach(workflow: Any, config: dict[str, Any], home: Path) -> "Attachment":
    """Attach only once, although Snakemake reads a module again for each `use rule`."""
    if any(internals.is_prefixed(workflow, pattern) for pattern in _PATTERNS):
        raise InputError(
            "the module cannot take a `prefix` or `replace_prefix`: its jobs and the knnbench "
            f"command find their files under {layout.RESULTS}/ and resources/. To have them "
            "elsewhere, run with --directory"
        )
    if not hasattr(workflow, "knnbench"):
        workflow.knnbench = Attachment(workflow, config, home)
    attachment: Attachment = workflow.knnbench
    if attachment.config != config:
        raise InputError(
            "the module is used with two configs, whose rules would claim the same files; "
            "put all the studies in one"
        )
    return attachment


def refuse_passwords(config: dict[str, Any]) -> None:
    if found := re.search(r'https?://[^/"@\s]+@([^/"\s]+)', json.dumps(config)):
        raise InputError(
            f"--report would pack the config, which holds a password for {found[1]}. Remove it "
            "from that URL; a mirror's URL can go in KNNBENCH_MIRROR instead"
        )


def _capacity(workflow: Any) -> Capacity:
    """Ask this once planning has begun, since Snakemake chooses its executor only then."""
    settings = workflow.resource_settings
    # A dry run has no executor of its own, and `--jobs` mostly means a cluster.
    if settings.nodes and workflow.non_local_exec_or_dryrun:
        return on_cluster(settings.nodes)
    return on_cores(settings.nodes or settings.cores or 1)  # given both, Snakemake heeds `--jobs`


class Attachment:
    def __init__(self, workflow: Any, config: dict[str, Any], home: Path) -> None:
        self.config = copy.deepcopy(config)
        is_node = not workflow.is_main_process
        self.project = Project(config, home, capacity=partial(_capacity, workflow), is_node=is_node)
        self._workflow, self._is_module = workflow, internals.is_module(workflow)
        self._running = ExitStack()
        self._console = Console(self.project, is_module=self._is_module)
        # These are not parameters of rules, since a change should rerun no job, and since a
        # mirror's URL can hold a password, which must stay out of the logs.
        os.environ["KNNBENCH_MIRROR"] = self.project.mirror
        os.environ["_KNNBENCH_TIME_LIMIT"] = json.dumps(self.project.time_limit)
        os.environ.pop(SERVER_VARIABLE, None)  # a cluster's node must run its jobs itself
        internals.replace_slurm_executors(workflow)
        internals.reveal_bundled_files(workflow, self.project.markers, self._reads_fits)
        internals.after_deleting_all(workflow, self._delete_leftovers)
        if self._is_module:
            internals.add_handlers(
                workflow, onstart=self.on_start, onsuccess=self.on_success, onerror=self.on_error
            )

    @property
    def _takes_part(self) -> bool:
        return not self._is_module or self.project.is_planned

    def _reads_fits(self, output: str) -> bool:
        return output.startswith(f"{layout.CACHE}/") or any(
            output == table.format(study=study.name)
            for study in self.project.collected
            for table in (layout.COLLECTED, layout.SCORES)
        )

    def on_start(self) -> None:
        if self._takes_part:
            internals.drop_default_rate_limit(self._workflow)
            settings = self._workflow.output_settings
            verbose = settings.verbose or settings.printshellcmds
            with exit_on_input_error():
                self._console.start(logger, verbose, bool(settings.quiet))
            if sys.platform == "linux" and self._workflow.is_main_process:
                self._running.callback(JobServer().close)

    def on_success(self) -> None:
        self._running.close()
        if self._takes_part:
            delete_markers(self.project.markers.values())
            logger.info(self._console.finish())

    def on_error(self) -> None:
        self._running.close()
        if self._takes_part:
            delete_markers(self.project.markers.values())
            logger.error(self._console.finish())

    def report_category(self, wildcards: Any) -> str:
        """Mark stale files for `--report`, which would show them beside the present config."""
        with exit_on_input_error():
            refuse_passwords(self.config)
        is_current = report_is_current(self.project.study(wildcards.study))
        return "Studies" if is_current else "OUT OF DATE"

    def _delete_leftovers(self, outputs: set[str], dry_run: bool) -> None:
        names = [study.name for study in self.project.collected]
        studies = [name for name in names if layout.REPORT.format(study=name) in outputs]
        with exit_on_input_error():
            for path in delete_leftovers(studies, dry_run):
                logger.info(f"{'Would delete' if dry_run else 'Deleting'} {path}")
