"""Draw every figure."""

from gwcensus.pipeline.job import Job
from gwcensus.report.figures.gallery import save_figures
from gwcensus.result import Result


def run(job: Job) -> None:
    results = [Result.load(job.folder, name) for name in job.settings["analyses"]]
    save_figures(results, job.output, job.threads)
