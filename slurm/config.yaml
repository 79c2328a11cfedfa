# snakemake --profile slurm. docs/cluster.md says what to set for your cluster.
executor: slurm
jobs: 200
local-cores: 2
latency-wait: 30
# A job that was killed for its memory or time gets twice as much, then three times.
retries: 2
# Unlike sacct, squeue also works on a cluster that keeps no accounts. Either will do, however
# soon the cluster forgets a finished job.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10

# Without these, SLURM uses your default account and partition.
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
