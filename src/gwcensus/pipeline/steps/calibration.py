"""Score the mock catalogs, and draw their P-P and reliability plots."""

import json

import numpy as np

from gwcensus.files import replacing, write_text
from gwcensus.pipeline.job import Job
from gwcensus.validation.plots import calibration_figure
from gwcensus.validation.scores import score
from gwcensus.validation.trials import join


def run(job: Job) -> None:
    batches = sorted(job.stamp.needs["mocks"])
    record = join([dict(np.load(job.input("mocks", name))) for name in batches])
    scores = score(record)
    figure = calibration_figure(record, scores)
    for suffix, undated in {"pdf": {"CreationDate": None}, "png": {}}.items():
        with replacing(job.output.with_suffix(f".{suffix}")) as partial:
            figure.savefig(partial, format=suffix, metadata=undated)
    write_text(job.output, json.dumps(scores | {"settings": job.settings}, indent=1) + "\n")
