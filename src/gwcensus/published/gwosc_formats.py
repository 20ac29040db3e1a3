"""GWOSC's lists of events: the JSON of both versions of its API, and their CSV exports."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from gwcensus.catalog.delimited import squash
from gwcensus.catalog.event import Significance
from gwcensus.published.entry import Entry, SampleFile, figure, merger_time
from gwcensus.sources.searches import search_key

PUBLISHER = "GWOSC"
_EVENT_NAME = re.compile(r"_?(GW)?\d{6}(_\d{6})?")


def from_fields(fields: Mapping[str, Any]) -> Entry:
    """An event from one row of a CSV export, or from its JSON in either version."""
    flat = {squash(key): value for key, value in fields.items()}
    for each in fields.get("default_parameters") or ():  # version 2 nests what version 1 has flat
        for suffix, key in ("", "best"), ("lower", "lower_error"), ("upper", "upper_error"):
            flat[squash(each["name"]) + suffix] = each.get(key)
    name = flat.get("commonname") or flat["name"]
    entry = Entry(
        name,
        merger_time(flat["gps"]),
        PUBLISHER,
        flat.get("catalogshortname") or flat["catalog"],
        int(figure("version", flat["version"]) or 1),
        figure("far", flat.get("far")),
        figure("p_astro", flat.get("pastro")),
        _masses(flat),
        page=urlsplit(flat["jsonurl"]).path if flat.get("jsonurl") else None,
    )
    if isinstance(results := fields.get("parameters"), Mapping):
        return replace(entry, searches=_searches(results, entry.catalog), files=_files(results))
    return entry


def listed(document: Any) -> list[Mapping[str, Any]] | None:
    """The events of a JSON document, or None if it is not one of GWOSC's."""
    if isinstance(document, Mapping):
        key = next((key for key in ("events", "data", "results") if key in document), None)
        document = document[key] if key else [document]
    events = list(document.values() if isinstance(document, Mapping) else document)
    is_event = ("version" in each and ("GPS" in each or "gps" in each) for each in events)
    return events if not events or any(is_event) else None


def _masses(flat: Mapping[str, Any]) -> tuple[float, float] | None:
    """The ends of the two bodies' 90% intervals, which GWOSC gives as offsets from the medians."""
    light, below, heavy, above = (
        figure(column, flat.get(squash(column)))
        for column in (
            "mass_2_source",
            "mass_2_source_lower",
            "mass_1_source",
            "mass_1_source_upper",
        )
    )
    if light is None or heavy is None:
        return None
    return round(light - abs(below or 0), 6), round(heavy + (above or 0), 6)


def _of_type(results: Mapping[str, Any], kind: str) -> Iterator[tuple[str, Any]]:
    return ((key, each) for key, each in results.items() if each.get("pipeline_type") == kind)


def _searches(results: Mapping[str, Any], catalog: str) -> tuple[Significance, ...]:
    """Each search's figures. Its name is only in a key such as GWTC-4.1_gstlal_GW240109_050431."""
    found = {}
    for key, result in _of_type(results, "search"):
        name = _EVENT_NAME.sub("", re.sub(rf"(?i)^({re.escape(catalog)}|gwtc[^_]*)_", "", key))
        values = figure("p_astro", result.get("p_astro")), figure("far", result.get("far"))
        found[search_key(name)] = Significance(search_key(name), *values)
    return tuple(found[name] for name in sorted(found))


def _files(results: Mapping[str, Any]) -> tuple[SampleFile, ...]:
    """The sample files, the preferred first and then the newest. Archives cannot be read."""
    runs = sorted(
        (run for _, run in _of_type(results, "pe")),
        key=lambda run: (bool(run.get("is_preferred")), run.get("date_added") or ""),
        reverse=True,
    )
    return tuple(
        SampleFile(_address(run), None if label in (None, "", "na") else label)
        for run in runs
        if re.match(
            r"https?://.*\.(h5|hdf5?|json|dat|feather)(/content)?$", run.get("data_url") or ""
        )
        for label in [run.get("waveform_family")]
    )


def _address(run: Mapping[str, Any]) -> str:
    """A run's address. One in Zenodo's former form, which names no record, is rewritten."""
    former = re.fullmatch(r"(.+)/api/files/[-0-9a-f]+/([^/]+)", run["data_url"])
    record = re.search(r"10\.5281/zenodo\.(\d+)", str(run.get("links")))
    if former and record:
        return f"{former[1]}/api/records/{record[1]}/files/{former[2]}/content"
    return run["data_url"]
