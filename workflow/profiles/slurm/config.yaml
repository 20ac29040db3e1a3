# Runs the workflow on Slurm. docs/clusters.md gives the lines that a site adds.
executor: slurm
jobs: 100
local-cores: 4  # downloads and reweighting stay on the login node
retries: 2  # sampling resumes after a time limit, and each attempt asks for more memory
latency-wait: 60
slurm-status-command: squeue  # sacct needs accounting, which not every site has
default-resources:  # for rules that name none of their own
  mem_mb: 4000 * attempt
  runtime: 60
