# Own data comes first and takes every core, so that its faults are known before a fold starts. As
# an input of every fold, a bad file would instead stop the work on the good ones.
def data_priority(wildcards):
    return 3 if project.is_own_data(wildcards) else 2


def data_threads(wildcards):
    alone = workflow.local_exec and project.is_own_data(wildcards)
    return alone and workflow.resource_settings.cores or 1


# These stay on the submitting host: nodes often have no network, and a short job would wait
# longer than it runs.
rule download_file:
    input:
        inputs_of(layout.DOWNLOAD),
    output:
        layout.DOWNLOAD,
    log:
        layout.log_of(layout.DOWNLOAD),
    priority: data_priority
    localrule: True
    threads: data_threads
    params:
        spec=project.download_spec,
    shell:
        "{PYTHON:q} {SCRIPTS:q}/download.py {params.spec:q} {output:q} >{log:q} 2>&1"


rule read_table:
    input:
        inputs_of(layout.TABLE),
    output:
        layout.TABLE,
    log:
        layout.log_of(layout.TABLE),
    priority: data_priority
    localrule: True
    threads: data_threads
    resources:
        mem_mb=declared("mem_mb", layout.TABLE),
        runtime=declared("runtime", layout.TABLE),
    params:
        spec=lambda wildcards: project.dataset(wildcards).reading_spec,
    shell:
        "{PYTHON:q} {SCRIPTS:q}/read_table.py {params.spec:q} {output:q} >{log:q} 2>&1"
