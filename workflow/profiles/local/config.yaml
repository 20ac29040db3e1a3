# Defaults for a run on one machine.
cores: all
keep-going: true  # so that one run reports every bad file
rerun-incomplete: true
rerun-triggers: mtime  # the stamps cover settings, inputs and code
scheduler: greedy
logger: gwcensus
