from pathlib import Path

from snakemake.utils import min_version

from knnbench.core.errors import exit_on_input_error
from knnbench.engine.internals import workflow_config
from knnbench.home import config_files

min_version("9.27")

# Not `configfile:`, to which `010` is 8 and `1e-3` is text.
with exit_on_input_error():
    config = workflow_config(workflow, config_files(Path(str(workflow.current_basedir))))


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/split.smk"
include: "workflow/rules/run.smk"
include: "workflow/rules/report.smk"


# The default as this file's first. Marking it so would override a workflow that uses this module.
rule all:
    input:
        lambda wildcards: reports("all"),


for target in [*config["groups"], *config["studies"]]:

    rule:
        name:
            target
        input:
            lambda wildcards, target=target: reports(target),


onstart:
    attachment.on_start()


onsuccess:
    attachment.on_success()


onerror:
    attachment.on_error()
