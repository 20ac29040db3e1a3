"""Tabulate the project's cosmology."""

from gwcensus.pipeline.job import Job
from gwcensus.sources.cosmology import Cosmology


def run(job: Job) -> None:
    Cosmology.tabulate(job.settings["cosmology"]).save(job.output)
