"""Write the report."""

from gwcensus.outputs.report.page import write_report
from gwcensus.outputs.result import Result
from gwcensus.pipeline.job import Job


def run(job: Job) -> None:
    results = [Result.load(job.folder, name) for name in job.settings["analyses"]]
    write_report(results, job.output.parent)
