# Population inference for gravitational-wave catalogs: fetch, reweight, select, sample, update.
#
# Each rule's `params.stamp` is a file with its slice of the settings. A job runs again when that
# changes or its outputs are damaged, and never because of time stamps; see docs/reruns.md.

from snakemake.utils import min_version

from gwcensus.pipeline.adapter.rules import RUN, RUN_MPI, Jobs

min_version("9.27")

# Loads and checks the configuration, and plans every job.
jobs = Jobs(workflow)


onstart:
    jobs.stop_on_signals()


wildcard_constraints:
    name=r"[\w.-]+",


include: "rules/events.smk"
include: "rules/selection.smk"
include: "rules/inference.smk"
include: "rules/report.smk"
include: "rules/calibration.smk"


rule inputs:
    """Everything that the likelihood needs; stops before sampling."""
    input:
        "work/cosmology/table.npz",
        expand("work/batches/{batch}.json", batch=jobs.names("prepare_events")),
        expand("work/selections/{selection}.h5", selection=jobs.names("gather_injections")),


rule all:
    """Every result, figure and the report, and the work files that `score` and `archive` read."""
    default_target: True
    input:
        jobs.results(without="score_calibration"),
        expand("work/posteriors/{fit}.npz", fit=jobs.names("sample_population")),
        rules.inputs.input,
