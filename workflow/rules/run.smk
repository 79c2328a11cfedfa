# -P keeps our scripts from standing in for a user's modules of the same name.
rule select_in_strata:
    input:
        inputs_of(layout.STRATA),
    output:
        layout.STRATA,
    log:
        layout.log_of(layout.STRATA),
    resources:
        mem_mb=declared("mem_mb", layout.STRATA),
        runtime=declared("runtime", layout.STRATA),
    params:
        spec=lambda wildcards: project.run(wildcards).spec,
        data=lambda wildcards: project.data_files(layout.STRATA, wildcards),
    shell:
        "{PYTHON:q} -P {SCRIPTS:q}/fit.py {params.spec:q} {wildcards.repeat}"
        " {wildcards.numbers} {output:q} {params.data:q} >{log:q} 2>&1"


rule run_folds:
    input:
        inputs_of(layout.FOLDS),
    output:
        layout.FOLDS,
    log:
        layout.log_of(layout.FOLDS),
    resources:
        mem_mb=declared("mem_mb", layout.FOLDS),
        runtime=declared("runtime", layout.FOLDS),
    params:
        spec=lambda wildcards: project.run(wildcards).spec,
        data=lambda wildcards: project.data_files(layout.FOLDS, wildcards),
    shell:
        "{PYTHON:q} -P {SCRIPTS:q}/fit.py {params.spec:q} {wildcards.repeat}"
        " {wildcards.numbers} {output:q} {params.data:q} >{log:q} 2>&1"


rule score_fits:
    input:
        inputs_of(layout.SCORED),
        project.scored_fits,
    output:
        layout.SCORED,
    log:
        layout.log_of(layout.SCORED),
    resources:
        mem_mb=declared("mem_mb", layout.SCORED),
        runtime=declared("runtime", layout.SCORED),
    params:
        spec=lambda wildcards: project.batch(wildcards).spec,
        data=lambda wildcards: project.data_files(layout.SCORED, wildcards),
    shell:
        "{PYTHON:q} -P {SCRIPTS:q}/score.py {params.spec:q} {wildcards.repeat}"
        " {wildcards.numbers} {output:q} {params.data:q} >{log:q} 2>&1"
