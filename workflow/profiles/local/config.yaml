# Defaults for every run. Alone, they run the workflow on one machine.
cores: all
keep-going: true  # so that one run reports every bad file
nolock: true  # the workflow holds a lock of its own, which a kill cannot leave behind
ignore-incomplete: true  # a job that did not finish leaves no receipt, and so runs again
max-checksum-file-size: 0  # the receipts hold checksums, so Snakemake need not take its own
scheduler: greedy
logger: gwcensus
