"""Write the report."""

from gwcensus.pipeline.job import Job


def run(job: Job) -> None:
    job.output.touch()
