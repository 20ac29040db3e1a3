"""Write the report."""

import json

from gwcensus.outputs.report.page import write_report
from gwcensus.outputs.result import Result
from gwcensus.pipeline import layout
from gwcensus.pipeline.job import Job


def run(job: Job) -> None:
    results = [Result.load(job.folder, name) for name in job.settings["analyses"]]
    # The paper's released files hold no credit, but the summaries fitted to them do.
    known = [json.loads(path.read_bytes())["info"] for path in layout.SUMMARIES.glob("*.json")]
    write_report(results, job.output.parent, {each["sha256"]: each["credit"] for each in known})
