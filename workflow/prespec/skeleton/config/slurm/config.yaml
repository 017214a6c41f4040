# snakemake --profile config/slurm
# Needs the `slurm` extra, and the study and its Python environment on a file system that the nodes share.
executor: slurm
jobs: 50
local-cores: 2
latency-wait: 60
# default-resources:
#   slurm_account: statistics
#   slurm_partition: short
# set-resources:
#   resample: {runtime: 30, mem_mb: 4000}
