from pathlib import Path

from snakemake.utils import min_version, update_config

from knnbench.home import config_files
from knnbench.plan.config import read_configs

min_version("9.27")


for path in config_files(Path(str(workflow.current_basedir))):

    configfile: path


# Snakemake skips those for a module that is given a `config:`.
if workflow.modifier.skip_configfile:
    given, config = config, read_configs(config_files(Path(str(workflow.current_basedir)))[:1])
    update_config(config, given)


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
