"""Write one event's samples in the standard form."""

import json
from dataclasses import replace

from gwcensus.catalog.download import verify
from gwcensus.catalog.event import Event
from gwcensus.catalog.reweight import prepare
from gwcensus.pipeline.job import Job
from gwcensus.pipeline.steps.fetch_event import fetched
from gwcensus.sources.cosmology import Cosmology


def run(job: Job) -> None:
    settings, cosmology = job.settings, Cosmology.load(job.input("tabulate_cosmology"))
    event, seed = Event(**settings["event"]), settings["seed"]
    if "summary" in settings:
        from gwcensus.catalog.summary import draw  # it imports scipy, which takes as long as a job

        samples = draw(job.locate(settings["summary"]), event, cosmology, seed)
    elif "file" in settings:
        verify(event, path := job.locate(settings["file"]))
        samples = prepare(path, event, cosmology, seed)
    else:
        seen = json.loads(job.input("fetch_event").read_bytes())["sha256"]
        samples = prepare(fetched(job, replace(event, sha256=seen)), event, cosmology, seed)
    samples.save(job.output)
