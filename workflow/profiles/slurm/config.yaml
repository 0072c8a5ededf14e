# The account, the partitions and the GPU model are set under `resources` in the studies' config.
executor: slurm
jobs: 200
retries: 2
latency-wait: 60
local-cores: 2
# squeue works with or without Slurm's accounting. Where it is on, sacct puts less load on the controller.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
