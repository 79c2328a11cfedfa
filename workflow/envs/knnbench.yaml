# One environment for Snakemake and all of its jobs. From a checkout:
#   conda env create --file workflow/envs/knnbench.yaml
name: knnbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint ../../requirements.txt
      - ../..
