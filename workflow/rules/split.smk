rule make_split:
    input:
        inputs_of(layout.PARTS),
    output:
        layout.PARTS,
    log:
        layout.log_of(layout.PARTS),
    priority: data_priority
    localrule: True
    threads: data_threads
    params:
        spec=lambda wildcards: project.dataset(wildcards).split_spec,
        table=lambda wildcards: project.dataset(wildcards).rows.table_file,
    shell:
        "{PYTHON:q} {SCRIPTS:q}/make_split.py {params.spec:q} {wildcards.repeat} {output:q}"
        " {params.table:q} >{log:q} 2>&1"
