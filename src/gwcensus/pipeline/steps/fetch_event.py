"""Bring one event's file into the shared cache, and record the checksum seen."""

import json
from pathlib import Path

from gwcensus.catalog.download import fetch
from gwcensus.catalog.event import Event
from gwcensus.files import checksum, write_text
from gwcensus.pipeline.job import Job


def fetched(job: Job, event: Event) -> Path:
    """An event's file, from the mirror folder that the plan chose for it or else from the cache."""
    mirror = job.surroundings["mirrors"].get(event.name)
    return fetch(event, mirror and Path(mirror))


def run(job: Job) -> None:
    event = Event(**job.settings["event"])
    record = {"source": event.source, "sha256": checksum(fetched(job, event))}
    write_text(job.output, json.dumps(record, indent=1) + "\n")
