"""Draw every figure."""

import os

from gwcensus.outputs.figures.gallery import save_figures
from gwcensus.outputs.result import Result
from gwcensus.pipeline.job import Job


def run(job: Job) -> None:
    results = [Result.load(job.folder, name) for name in job.settings["analyses"]]
    threads = int(os.environ["NUMBA_NUM_THREADS"])  # the rule's, as `--threads` set it
    save_figures(results, job.output, threads)
