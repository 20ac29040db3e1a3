"""Draw every figure."""

from gwcensus.outputs.figures.gallery import save_figures
from gwcensus.outputs.result import Result
from gwcensus.pipeline.job import Job


def run(job: Job) -> None:
    results = [Result.load(job.folder, name) for name in job.settings["analyses"]]
    save_figures(results, job.output, job.threads)
