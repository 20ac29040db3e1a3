"""Write the report."""

from gwcensus.pipeline.job import Job
from gwcensus.report.page import write_report
from gwcensus.result import Result


def run(job: Job) -> None:
    results = [Result.load(job.folder, name) for name in job.settings["analyses"]]
    write_report(results, job.output.parent)
