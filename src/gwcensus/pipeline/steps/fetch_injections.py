"""Bring a file of injections into the shared cache, where the job that reads it will find it."""

import json
from pathlib import Path
from typing import Any

from gwcensus.catalog.injection_files import fetch_injections
from gwcensus.files import write_text
from gwcensus.pipeline.job import Job


def mirror_folder(surroundings: dict[str, Any]) -> Path | None:
    """The project's `mirror`, if it has one."""
    folder = surroundings.get("mirror")
    return Path(folder) if folder else None


def run(job: Job) -> None:
    fetch_injections(job.settings["url"], job.settings["md5"], mirror_folder(job.surroundings))
    write_text(job.output, json.dumps(job.settings, indent=1) + "\n")
