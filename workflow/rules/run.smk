# LOKY_MAX_CPU_COUNT makes joblib take the threads that a job declares for all that there are.
rule select_in_strata:
    input:
        inputs_of(layout.STRATA),
    output:
        layout.STRATA,
    log:
        layout.log_of(layout.STRATA),
    priority: project.fit_priority
    conda:
        ENVIRONMENT
    threads: lambda wildcards: project.threads(project.run(wildcards))
    resources:
        mem_mb=declared("mem_mb", layout.STRATA),
        runtime=declared("runtime", layout.STRATA),
    params:
        command=command("fit.py"),
        libraries=untracked(lambda wildcards: project.libraries(project.run(wildcards))),
        spec=untracked(lambda wildcards: project.run(wildcards).spec),
        data=untracked(lambda wildcards: project.data_files(layout.STRATA, wildcards)),
    shell:
        "LOKY_MAX_CPU_COUNT={threads} _KNNBENCH_LIBRARIES={params.libraries:q}"
        " {params.command:q} {params.spec:q} {wildcards.repeat} {wildcards.numbers}"
        " {output:q} {params.data:q} >{log:q} 2>&1"


rule run_folds:
    input:
        inputs_of(layout.FOLDS),
    output:
        layout.FOLDS,
    log:
        layout.log_of(layout.FOLDS),
    priority: project.fit_priority
    conda:
        ENVIRONMENT
    threads: lambda wildcards: project.threads(project.run(wildcards))
    resources:
        mem_mb=declared("mem_mb", layout.FOLDS),
        runtime=declared("runtime", layout.FOLDS),
    params:
        command=command("fit.py"),
        libraries=untracked(lambda wildcards: project.libraries(project.run(wildcards))),
        spec=untracked(lambda wildcards: project.run(wildcards).spec),
        data=untracked(lambda wildcards: project.data_files(layout.FOLDS, wildcards)),
    shell:
        "LOKY_MAX_CPU_COUNT={threads} _KNNBENCH_LIBRARIES={params.libraries:q}"
        " {params.command:q} {params.spec:q} {wildcards.repeat} {wildcards.numbers}"
        " {output:q} {params.data:q} >{log:q} 2>&1"


rule score_fits:
    input:
        inputs_of(layout.SCORED),
        project.scored_fits,
    output:
        layout.SCORED,
    log:
        layout.log_of(layout.SCORED),
    conda:
        ENVIRONMENT
    threads: lambda wildcards: project.threads(project.batch(wildcards))
    resources:
        mem_mb=declared("mem_mb", layout.SCORED),
        runtime=declared("runtime", layout.SCORED),
    params:
        command=command("score.py"),
        libraries=untracked(lambda wildcards: project.libraries(project.batch(wildcards))),
        spec=untracked(lambda wildcards: project.batch(wildcards).spec),
        data=untracked(lambda wildcards: project.data_files(layout.SCORED, wildcards)),
    shell:
        "LOKY_MAX_CPU_COUNT={threads} _KNNBENCH_LIBRARIES={params.libraries:q}"
        " {params.command:q} {params.spec:q} {wildcards.repeat} {wildcards.numbers}"
        " {output:q} {params.data:q} >{log:q} 2>&1"
