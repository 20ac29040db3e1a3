"""Score the mock catalogs, and draw their P-P and reliability plots."""

import json

import numpy as np

from gwcensus.files import write_text
from gwcensus.pipeline.job import Job
from gwcensus.report.figures.style import save_figure
from gwcensus.validation.plots import calibration_figure
from gwcensus.validation.scores import score
from gwcensus.validation.trials import join


def run(job: Job) -> None:
    batches = sorted(job.stamp.needs["analyse_mocks"])
    record = join([dict(np.load(job.input("analyse_mocks", name))) for name in batches])
    scores = score(record)
    save_figure(calibration_figure(record, scores), job.output.with_suffix(""))
    write_text(job.output, json.dumps(scores | {"settings": job.settings}, indent=1) + "\n")
