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
    conda:
        ENVIRONMENT
    threads: data_threads
    params:
        command=command("download.py"),
        spec=untracked(project.download_spec),
    shell:
        "{params.command:q} {params.spec:q} {output:q} >{log:q} 2>&1"


rule read_table:
    input:
        inputs_of(layout.TABLE),
    output:
        layout.TABLE,
    log:
        layout.log_of(layout.TABLE),
    priority: data_priority
    localrule: True
    conda:
        ENVIRONMENT
    threads: data_threads
    resources:
        mem_mb=declared("mem_mb", layout.TABLE),
        runtime=declared("runtime", layout.TABLE),
    params:
        command=command("read_table.py"),
        libraries=untracked(lambda wildcards: project.dataset(wildcards).reading_libraries),
        spec=untracked(lambda wildcards: project.dataset(wildcards).reading_spec),
    shell:
        "_KNNBENCH_LIBRARIES={params.libraries:q}"
        " {params.command:q} {params.spec:q} {output:q} >{log:q} 2>&1"
