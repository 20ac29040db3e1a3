"""Bring one batch of events into the standard form, skipping those that are in it already."""

from pathlib import Path
from typing import Any

from gwcensus.catalog.download import verify
from gwcensus.catalog.event import Event
from gwcensus.catalog.extracts import Remote
from gwcensus.catalog.reweight import prepare
from gwcensus.errors import InputError, collecting
from gwcensus.pipeline import layout
from gwcensus.pipeline.batches import find_event, save_event, write_listing
from gwcensus.pipeline.job import Job
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.samples import Samples


def run(job: Job) -> None:
    cosmology = Cosmology.load(job.input("tabulate_cosmology"))
    problems: list[str] = []
    for name, settings in job.settings["events"].items():
        if find_event(job.folder, name, settings["digest"]) is not None:
            continue
        print(name, flush=True)
        with collecting(problems):
            save_event(job.folder, name, settings["digest"], _prepare(job, settings, cosmology))
    if problems:
        raise InputError(*problems)
    write_listing(job)


def remote(folder: Path, event: Event, surroundings: dict[str, Any]) -> Remote:
    """An event whose source is a URL, with the mirror folder that the plan chose for it."""
    mirror = surroundings["mirrors"].get(event.name)
    own_copy = folder / layout.EXTRACT.format(name=layout.slug(event.name))
    return Remote(event, mirror and Path(mirror), surroundings["keep_downloads"], own_copy)


def _prepare(job: Job, settings: dict[str, Any], cosmology: Cosmology) -> Samples:
    event, seed = Event(**settings["event"]), settings["seed"]
    if "summary" in settings:
        from gwcensus.catalog.summary import draw  # it imports scipy, which takes as long as a job

        return draw(job.locate(settings["summary"]), event, cosmology, seed)
    if "file" in settings:
        verify(event, path := job.locate(settings["file"]))
        return prepare(path, event, cosmology, seed)
    return remote(job.folder, event, job.surroundings).prepare(cosmology, seed)
