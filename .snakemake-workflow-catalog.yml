usage:
  mandatory-flags:
    desc: >-
      No flag is needed, but knnbench must be installed beside Snakemake: run `pip install .` in a
      clone of this repository. Jobs run in that same environment.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
