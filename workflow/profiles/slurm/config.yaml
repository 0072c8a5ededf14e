# The account, the partitions and the GPU model are set under `resources` in the studies' config.
executor: slurm
jobs: 200
retries: 2
latency-wait: 60
local-cores: 2
