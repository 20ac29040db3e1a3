"""Everything that touches Snakemake. No other part of gwcensus imports it.

`command` starts Snakemake, `rules` is what the Snakefile calls, `steering` makes Snakemake run
just the jobs that are not current, and `log` translates what it reports.
"""
