"""An event as a catalog lists it, and how several versions of one event are settled."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gwcensus.catalog.cells import parse_cell, parse_number, shown
from gwcensus.catalog.event import Significance
from gwcensus.catalog.repeats import SAME_EVENT_SECONDS


class SampleFile(NamedTuple):
    """One set of posterior samples that a catalog points to."""

    source: str
    label: str | None = None
    md5: str | None = None
    size: int | None = None


@dataclass(frozen=True)
class Entry:
    """One version of one event. None means that the catalog does not say."""

    name: str
    gps: float
    publisher: str
    """Who lists it, in one word, such as GWOSC."""
    catalog: str
    version: int = 1
    far: float | None = None
    """The lowest false-alarm rate of any search, per year."""
    p_astro: float | None = None
    """The highest p_astro of any search."""
    masses: tuple[float, float] | None = None
    """The 5% quantile of the lighter body and the 95% one of the heavier, in source-frame solar
    masses."""
    searches: tuple[Significance, ...] = ()
    files: tuple[SampleFile, ...] | None = None
    """Its samples, the catalog's preferred ones first. None if they have not been looked up."""
    page: str | None = None
    """The path, on GWOSC's server, of the page that has its searches and samples."""

    def __post_init__(self) -> None:
        for text in self.name, self.catalog:  # these become cells, and names of files
            if not re.fullmatch(r"\w[\w.+ -]*", text):
                raise ValueError(f"{text!r} cannot be the name of an event or a catalog.")


def figure(column: str, value: Any) -> float | None:
    """A catalog's number, or None if it is blank. A ValueError names the column."""
    if (text := "" if value is None else str(value).strip().replace("−", "-")) in (
        "",
        "-",
        "--",
        "NA",
        "null",
    ):
        return None
    try:
        if column in ("gps", "far", "p_astro"):
            return parse_cell(column, text)
        return float(parse_number(text, "1.5"))
    except ValueError as error:
        raise ValueError(f"{column} is {shown(text)}; {error}") from None


def merger_time(value: Any) -> float:
    """An event's GPS time, without which its versions could not be told from other events."""
    if (gps := figure("gps", value)) is None:
        raise ValueError("it has no GPS time; fill that in.")
    return gps


def by_event(entries: Iterable[Entry]) -> list[list[Entry]]:
    """The versions of each event, newest first, and the events in order of time.

    Versions are matched by time, since an event may be renamed from one catalog to the next.
    """
    events: list[list[Entry]] = []
    for entry in sorted(entries, key=lambda entry: entry.gps):
        if not events or entry.gps - events[-1][-1].gps >= SAME_EVENT_SECONDS:
            events.append([])
        events[-1].append(entry)
    return [sorted(each, key=lambda entry: -entry.version) for each in events]


def contributors(versions: list[Entry]) -> tuple[Entry, Entry]:
    """The versions that give an event its significance and its samples: the newest with each.

    They differ where a catalog measured an event again without searching for it again, as
    GWTC-2.1 did for O1 and O2.
    """
    searched = (each for each in versions if (each.far, each.p_astro) != (None, None))
    measured = (each for each in versions if each.masses or each.files)
    return next(searched, versions[0]), next(measured, versions[0])


def settled(versions: list[Entry]) -> Entry:
    """An event's newest version, with what it lacks taken from the one before."""
    searched, measured = contributors(versions)
    return replace(
        versions[0],
        far=searched.far,
        p_astro=searched.p_astro,
        searches=searched.searches,
        masses=measured.masses,
        files=measured.files,
    )
