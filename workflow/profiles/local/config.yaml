# Defaults for every run. Alone, they run the workflow on one machine.
cores: all
keep-going: true  # so that one run reports every bad file
nolock: true  # the workflow holds a lock of its own, which a kill cannot leave behind
ignore-incomplete: true  # a job that did not finish leaves no receipt, and so runs again
rerun-triggers: mtime  # the stamps cover settings, inputs and code
max-checksum-file-size: 0  # Snakemake's own checksums must not overrule the receipts
scheduler: greedy
logger: gwcensus
