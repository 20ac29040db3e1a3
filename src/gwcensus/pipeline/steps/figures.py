"""Draw every figure."""

from gwcensus.pipeline.job import Job


def run(job: Job) -> None:
    job.output.mkdir(exist_ok=True)
