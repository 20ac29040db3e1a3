"""Which events an analysis holds, and which search gives each its p_astro."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gwcensus.catalog.event import Event, Significance
from gwcensus.config.analysis import AnalysisSettings, SearchSettings
from gwcensus.sources.searches import search_key


def candidates(analysis: AnalysisSettings, events: list[Event]) -> list[Event]:
    """The events of an analysis's catalogs before its thresholds, each with one search's p_astro.

    They are in order of name, so that the order of the table's rows changes nothing.
    """
    chosen = (e for e in events if analysis.catalogs is None or e.catalog in analysis.catalogs)
    rated = (_rated(e, analysis.search_order) for e in chosen if e.name not in analysis.exclude)
    return sorted(rated, key=lambda event: event.name)


def members(analysis: AnalysisSettings, events: list[Event]) -> list[Event]:
    """The `candidates` that pass the analysis's thresholds."""
    return [event for event in candidates(analysis, events) if not _is_below(event, analysis)]


def _rated(event: Event, order: list[str]) -> Event:
    """The event with the p_astro of the first of these searches that has one, or else its own."""
    for name in [*order, *filter(None, [event.search])]:
        if event.p_astro is not None and search_key(name) == search_key(event.search or ""):
            break
        if (found := event.significance(name)) and found.p_astro is not None:
            # The row's own figure stays, since the thresholds look at every search's.
            own = Significance(search_key(event.search or ""), event.p_astro)
            return replace(
                event, search=name, p_astro=found.p_astro, p_astro_bound=False,
                searches=(*event.searches, own),
            )  # fmt: skip
    return event


def _is_below(event: Event, analysis: AnalysisSettings) -> bool:
    """Whether it fails a threshold in every search. A missing figure is refused elsewhere."""
    far, p_astro = event.lowest_far, event.highest_p_astro
    most, least = analysis.far_threshold, analysis.p_astro_threshold
    if far is not None and most is not None and far >= most:
        return True
    return p_astro is not None and least is not None and p_astro <= least


def search_of(event: Event, searches: Mapping[str, SearchSettings]) -> str:
    """The name under which an event's search is listed in `searches`, or "" if it is not."""
    key = search_key(event.search or "")
    return next((name for name in searches if search_key(name) == key), "")


def origins(
    analysis: AnalysisSettings, events: list[Event], searches: Mapping[str, SearchSettings]
) -> dict[str, tuple[str, float | None]]:
    """By event, its search and its GPS time; or nothing, if no search makes a difference."""
    found = {event.name: (search_of(event, searches), event.gps) for event in events}
    return found if analysis.marginal_events and any(s for s, _ in found.values()) else {}


def threshold_facts(analysis: AnalysisSettings, events: list[Event]) -> dict[str, Any]:
    """What a result needs to know about the thresholds: see the fields of `Inputs`."""
    if analysis.far_threshold is None and analysis.p_astro_threshold is None:
        return {"significance": {}, "below": []}
    every = candidates(analysis, events)
    kept = {e.name: (e.lowest_far, e.highest_p_astro) for e in every if not _is_below(e, analysis)}
    return {"significance": kept, "below": [e.name for e in every if e.name not in kept]}
