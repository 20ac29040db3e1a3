"""Tabulate the project's cosmology.

Importing astropy would hold up every other job for a second, so projects share tables in the cache.
"""

from contextlib import suppress

from gwcensus.files import cache_folder
from gwcensus.pipeline.job import Job
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.packs import Pack, read_pack


def run(job: Job) -> None:
    shared = cache_folder() / "cosmologies" / f"{job.stamp.digest}.bin"
    if not (pack := read_pack(shared)):
        columns = dict(vars(Cosmology.tabulate(job.settings["cosmology"])))
        pack = Pack({"name": columns.pop("name")}, columns)
        with suppress(OSError):  # a cache that cannot be written only costs the next run time
            pack.save(shared)
    Cosmology(pack.about["name"], **pack.columns).save(job.output)
