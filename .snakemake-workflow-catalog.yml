usage:
  mandatory-flags:
    desc: Install the gwcensus package beside Snakemake first, since the Snakefile imports it.
  software-stack-deployment:
    conda: true
  report: true
