"""Gather a selection's found injections, from its shards or from the user's files."""

from gwcensus.catalog.injection_files import with_local_files
from gwcensus.config.selection import Selection
from gwcensus.pipeline.job import Job
from gwcensus.pipeline.steps.fetch_injections import mirror_folder
from gwcensus.selection.injections import read_injections
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.samples import Samples


def run(job: Job) -> None:
    selection = Selection.model_validate(job.located(job.settings["selection"]))
    if selection.simulate:
        from gwcensus.selection.simulation import merge  # it imports scipy

        shards = (f"{job.stamp.name}.{i}" for i in range(selection.simulate.shards))
        found = merge([Samples.load(job.input("simulate_injections", name)) for name in shards])
    else:
        selection = with_local_files(selection, mirror_folder(job.surroundings))
        found = read_injections(selection, Cosmology.load(job.input("tabulate_cosmology")))
    found.save(job.output)
