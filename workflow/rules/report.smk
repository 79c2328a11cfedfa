rule collect_folds:
    input:
        project.study_files,
    output:
        # So that the last tables outlive a failure.
        update(layout.COLLECTED),
        update(layout.SCORES),
    log:
        layout.log_of(layout.COLLECTED),
    priority: 1
    localrule: True
    shell:
        "{PYTHON:q} {SCRIPTS:q}/collect.py {input[0]:q} {output[0]:q} >{log:q} 2>&1"


rule write_report:
    input:
        layout.COLLECTED,
    output:
        layout.REPORT,
    log:
        layout.log_of(layout.REPORT),
    priority: 1
    localrule: True
    params:
        published=lambda wildcards: project.published,
    shell:
        "{PYTHON:q} {SCRIPTS:q}/write_report.py {input:q} {params.published:q} {output:q}"
        " >{log:q} 2>&1"
