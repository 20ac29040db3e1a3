"""The candidate lists of single searches: the Open Gravitational-wave Catalogs and IAS's."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gwcensus.catalog.delimited import squash
from gwcensus.catalog.event import Significance
from gwcensus.config.selection import RUNS
from gwcensus.published.entry import Entry, SampleFile, figure, merger_time
from gwcensus.sources.searches import search_key

COLUMNS = {
    "name": ("Name", "Event"),
    "gps": ("GpsTime", "GPS", "tgps"),
    "p_astro": ("Pastro",),
    "ifar": ("IFAR", "IFAR_yr", "IFAR_years"),
    "far": ("FAR",),
}
"""The names of each quantity, whatever their case and punctuation. Times are in years."""

_GITHUB = "https://raw.githubusercontent.com"
ADDRESSES = {
    "3-OGC": _GITHUB + "/gwastro/3-ogc/master/posterior/{}-PYCBC-POSTERIOR-XPHM.hdf",
    "4-OGC": _GITHUB + "/gwastro/4-ogc/master/posterior/{}-PYCBC-POSTERIOR-IMRPhenomXPHM.hdf",
    "IAS-O3a": _GITHUB
    + "/seth-olsen/new_BBH_mergers_O3a_IAS_pipeline/main/IASPriorComovingVT"
    + "/{}_posterior_samples.feather",
}
"""Where each release keeps a binary black hole's samples, by the event's name."""


def from_fields(fields: Mapping[str, Any]) -> Entry:
    """An event from one row of a table, before it is known whose table that is."""
    flat = {squash(key): value for key, value in fields.items()}
    cells = {
        column: next((flat[squash(name)] for name in names if squash(name) in flat), None)
        for column, names in COLUMNS.items()
    }
    # OGC writes -1 for a figure that it did not compute.
    p_astro, ifar, far = (
        None
        if re.fullmatch(r"[-−]1([.,]0*)?", str(cells[column]))
        else figure(column, cells[column])
        for column in ("p_astro", "ifar", "far")
    )
    if far is None and ifar:
        far = float(f"{1 / ifar:.6g}")
    name = str(cells["name"] or "")
    return Entry(name, merger_time(cells["gps"]), "table", "table", far=far, p_astro=p_astro)


def attributed(entries: list[Entry], file_name: str, columns: set[str]) -> list[Entry]:
    """The events with their search, catalog and samples, judged by the file's name and columns."""
    last = max(entry.gps for entry in entries)
    if "ifaryears" in columns or re.search(r"(?<![a-z])ias(?![a-z])", file_name, re.I):
        in_o3a = all(RUNS["O3a"][0] <= entry.gps <= RUNS["O3a"][1] for entry in entries)
        search, catalog = "IAS", "IAS-O3a" if in_o3a and "ifaryears" in columns else "IAS"
    elif named := re.search(r"(\d)[-_]?OGC", file_name, re.I):
        search, catalog = "OGC", f"{named[1]}-OGC"
    elif {"obs", "triggered"} <= columns:  # only 4-OGC reaches O3b
        search, catalog = "OGC", "4-OGC" if last > RUNS["O3b"][0] else "OGC"
    else:
        search = catalog = re.sub(r"\W+", "_", file_name.rsplit(".", 1)[0])
    return [
        replace(
            entry,
            publisher=search,
            catalog=catalog,
            searches=(Significance(search_key(search), entry.p_astro, entry.far),),
            files=_files(entry, catalog),
        )
        for entry in entries
    ]


def _files(entry: Entry, catalog: str) -> tuple[SampleFile, ...] | None:
    """An event's samples, where its release's naming is known to hold for it.

    OGC computes p_astro for binary black holes only, and names the other files differently.
    """
    if catalog not in ADDRESSES:
        return None
    if not entry.name.startswith("GW") or entry.p_astro is None:
        return ()
    return (SampleFile(ADDRESSES[catalog].format(entry.name)),)
