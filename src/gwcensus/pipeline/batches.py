"""Events are prepared in batches, yet each has a digest and a file of its own.

A batch's job skips every event whose file is sound and has the right digest. The stamps of later
jobs hold their events' digests and not the batches', so no result depends on the division.
"""

import json
import math
import zlib
from collections import defaultdict
from pathlib import Path

from gwcensus.catalog.event import Event
from gwcensus.errors import InputError
from gwcensus.files import write_text
from gwcensus.pipeline import layout
from gwcensus.pipeline.job import Job
from gwcensus.sources.packs import Pack, read_pack
from gwcensus.sources.samples import Samples

FEW, FEW_DOWNLOADS = 64, 9
"""So many events make one batch, and four times as many make two: starting a job costs as much as
preparing a hundred events. Downloads gain more from running side by side."""


def divide(events: list[Event], downloaded: bool) -> dict[str, list[Event]]:
    """The events in batches, by name. Catalogs are apart, so an analysis awaits only its own."""
    catalogs: dict[str, list[Event]] = defaultdict(list)
    for event in sorted(events, key=lambda event: event.name):
        catalogs[layout.slug(event.catalog.casefold() or "events")].append(event)
    batches: dict[str, list[Event]] = defaultdict(list)
    for catalog, held in catalogs.items():
        few = FEW_DOWNLOADS if downloaded and any(event.is_remote for event in held) else FEW
        count = math.ceil(math.sqrt(len(held) / few))
        for event in held:  # by name, so that another event's coming or going moves none
            batches[f"{catalog}.{zlib.crc32(event.name.encode()) % count}"].append(event)
    return dict(sorted(batches.items()))


def write_listing(job: Job) -> None:
    """Write a batch's main output, which names its events' files.

    It is the only output that Snakemake knows of, since Snakemake deletes those before each job.
    """
    files = {name: layout.event_file(name) for name in job.settings["events"]}
    write_text(job.output, json.dumps(files, indent=1) + "\n")


def save_event(folder: Path, name: str, digest: str, samples: Samples) -> None:
    about = {"digest": digest, "drawn": samples.drawn, "info": samples.info}
    columns = dict(sorted(samples.columns.items())) | {"weight": samples.weight}
    Pack(about, columns).save(folder / layout.event_file(name))


def find_event(folder: Path, name: str, digest: str) -> Samples | None:
    """An event's prepared samples, or None unless they are sound and have this digest."""
    pack = read_pack(folder / layout.event_file(name))
    if not pack or pack.about["digest"] != digest:
        return None
    weight = pack.columns.pop("weight")
    return Samples(pack.columns, weight, pack.about["drawn"], pack.about["info"])


def load_event(folder: Path, name: str, digest: str) -> Samples:
    """An event's prepared samples, which must be sound and have this digest."""
    if (samples := find_event(folder, name, digest)) is None:
        raise InputError(
            f"{folder / layout.event_file(name)} is missing, damaged or from a run with other "
            f"settings. Bring it up to date with `gwcensus run -d {folder}`."
        )
    return samples
