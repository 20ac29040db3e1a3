# Population inference for gravitational-wave catalogs: fetch, reweight, select, sample, update.

from snakemake.utils import min_version

from gwcensus.pipeline import plan
from gwcensus.pipeline.rules import RUN, RUN_MPI, Jobs

min_version("9.27")

# Loads and checks the configuration, and plans every job.
jobs = Jobs(workflow)
OUTPUTS = {kind: paths[0] for kind, paths in plan.OUTPUTS.items()}


onstart:
    jobs.stop_on_signals()


wildcard_constraints:
    name=r"[\w.-]+",


include: "rules/events.smk"
include: "rules/selection.smk"
include: "rules/inference.smk"
include: "rules/report.smk"
include: "rules/calibration.smk"


rule all:
    """Every result, figure and the report."""
    default_target: True
    input:
        jobs.outputs("cosmology", "reweight", "selection", "sample", "figures"),
        expand(rules.update_events.output, name=jobs.names("update")),
        rules.write_report.output,


rule inputs:
    """Everything that the likelihood needs; stops before sampling."""
    input:
        jobs.outputs("reweight", "selection"),
