import gc
import json
import os
import re
import sys
from pathlib import Path

from knnbench.core.errors import exit_on_input_error
from knnbench.store import layout
from knnbench.engine.console import Console
from knnbench.engine.project import Project

HOME = Path(str(workflow.current_basedir)).parents[1]
SCRIPTS = HOME / "workflow" / "scripts"
# Every rule uses `shell:`. With `script:`, Snakemake does not quote this path.
PYTHON = sys.executable

# Snakemake keeps what it builds while it plans, so looking for garbage often finds none. At
# Python's default, that is a third of the time to plan 10,000 jobs.
gc.set_threshold(100_000)

with exit_on_input_error():
    project = Project(config, HOME)
console = Console(project)
# Not rules' parameters: neither is a reason to run a job again, and a mirror's URL can hold a
# password, which logs should not.
os.environ["KNNBENCH_MIRROR"] = project.mirror
os.environ["_KNNBENCH_TIME_LIMIT"] = json.dumps(project.time_limit)


wildcard_constraints:
    study="|".join(map(re.escape, config["studies"])),
    table="[^/]+",
    split="[^/]+",
    run="[^/]+",
    reading="[0-9a-f-]+",
    scorer="scored-[^/]+",
    batch="[0-9a-f]+",
    repeat=r"\d+",
    numbers=r"\d+-\d+",


def reports(target):
    with exit_on_input_error():
        return project.reports(target)


# Snakemake's limit on jobs a second, which no study reaches, leaves a timer running for every job
# that has finished. After some hundred jobs they take up a core. A limit of the user's own stays.
def drop_default_rate_limit():
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def start_console():
    settings = workflow.output_settings
    with exit_on_input_error():
        console.start(logger, settings.verbose or settings.printshellcmds, bool(settings.quiet))


def inputs_of(output):
    def files(wildcards):
        with exit_on_input_error():
            paths, finished = project.inputs(output, wildcards)
        # A fingerprint in the output's path says when to rerun, so dates do not count. An
        # unfinished job's inputs are not ancient, or redoing one of them would not lead on to it.
        return [ancient(path) for path in paths] if finished else paths

    return files


# `input` is asked for so that Snakemake waits for the table, whose shape decides.
def declared(resource, output):
    def amount(wildcards, input, attempt):
        return attempt * getattr(project.needs(output, wildcards), resource)

    return amount
