"""Reading archives of earlier formats, whose files stay as they were packed."""

import json
from pathlib import Path
from typing import Any

from gwcensus.config.project import Config, load_config
from gwcensus.pipeline.archive import format as form

IMPLIED_IN_FORMAT_1: dict[str, Any] = {
    "free_counts": "none",
    "max_refits": 0,
    "sampler": {"method": "nested"},
}
"""The settings of an analysis that did not exist then, at the values that say what was done."""
KINDS_IN_FORMAT_1 = {"sample": "sample_population", "update": "update_events"}


def archived_config(unpacked: Path) -> Config:
    """An unpacked archive's configuration, with the meaning that it had when it ran."""
    path = unpacked.absolute() / form.CONFIG
    config = load_config(path, {}, unpacked)
    if json.loads((unpacked / form.RECORD).read_bytes())["format_version"] > 1:
        return config
    implied = dict.fromkeys(config.analyses, IMPLIED_IN_FORMAT_1)
    return load_config(path, {"analyses": implied}, unpacked)


def archived_jobs(record: dict[str, Any]) -> dict[str, Any]:
    """The software and machine of each job in an archive's record, under today's names."""
    jobs = ((*key.split("/", 1), job) for key, job in record["jobs"].items())
    return {f"{KINDS_IN_FORMAT_1.get(kind, kind)}/{name}": job for kind, name, job in jobs}
