"""Checking that an analysis's events were chosen as its found injections were.

An event that the injections would have missed adds to the count of signals but not to VT, and so
raises the rate.
"""

from collections.abc import Iterator, Sequence

from gwcensus.catalog.event import Event
from gwcensus.config.analysis import AnalysisSettings
from gwcensus.config.selection import RUNS, Period
from gwcensus.selection.periods import periods_at

USUAL = 0.5
"""The p_astro above which catalogs usually list events."""
MOST_NAMED = 8


def threshold_problems(
    analysis: AnalysisSettings, events: list[Event], periods: Sequence[Period]
) -> Iterator[str]:
    """Yield the ways in which these members of an analysis may not match its selection."""
    yield from _short_tables(analysis, periods)
    runs = [period.spans for period in periods]
    faults: dict[str, list[tuple[str, str]]] = {}
    for event in events:
        possible = [periods[i] for i in periods_at(event.gps, runs)]
        if fault := _fault(analysis, event, possible):
            faults.setdefault(fault[0], []).append((event.name, fault[1]))
    for (first, words), *others in faults.values():
        names = ", ".join(name for name, _ in others[:MOST_NAMED])
        more = f" and {len(others) - MOST_NAMED} more" if others[MOST_NAMED:] else ""
        yield f"{first} {words}" + (f" The same goes for {names}{more}." if others else "")


def _fault(
    analysis: AnalysisSettings, event: Event, periods: Sequence[Period]
) -> tuple[str, str] | None:
    """The kind of an event's fault and words for it, given the periods in which it may lie."""
    if analysis.far_threshold is not None and event.lowest_far is None:
        return "far", "has no `far` for `far_threshold` to cut on; fill it in."
    if analysis.p_astro_threshold is not None and event.highest_p_astro is None:
        return "p_astro", "has no p_astro for `p_astro_threshold` to cut on; fill it in."
    verdicts = [_shortfall(event, period) for period in periods]
    if verdicts and all(verdicts):
        return "below", str(verdicts[0])
    if set(verdicts) - {""} and _is_faint(event) and not analysis.thresholds_match:
        return "unchecked", (
            f"has a p_astro below {USUAL}, and nothing shows that the selection counts sources so "
            "faint as found. If it does not, the rate comes out too high. Cut events and "
            "injections together with `far_threshold` or `p_astro_threshold`, or set "
            "`thresholds_match: true` if both were made with the same threshold."
        )
    return None


def _is_faint(event: Event) -> bool:
    return event.highest_p_astro is not None and event.highest_p_astro < USUAL


def _shortfall(event: Event, period: Period) -> str | None:
    """Words for how an event fails a period's thresholds; "" if it passes, and None if unknown."""
    if period.unsearched and event.gps and event.gps <= RUNS["O2"][1]:
        return None
    far, p_astro = event.lowest_far, event.highest_p_astro
    most, least = period.far_threshold, period.p_astro_threshold
    remedy = "Set the analysis's `{}`, which cuts both, or list the event under `exclude`."
    if far is not None and most is not None and far > most:
        return (
            f"has a FAR of {far:.3g} per year, but the injections of {period.label} count as found "
            f"only below {most:g}. {remedy.format('far_threshold')}"
        )
    if p_astro is not None and least is not None and p_astro < least:
        return (
            f"has a p_astro of {p_astro:.3g}, but the injections of {period.label} count as found "
            f"only above {least:g}. {remedy.format('p_astro_threshold')}"
        )
    compared = [value for value, limit in ((far, most), (p_astro, least)) if limit is not None]
    return "" if compared and None not in compared else None


def _short_tables(analysis: AnalysisSettings, periods: Sequence[Period]) -> Iterator[str]:
    """Yield a message for each table of found injections that ends well before a threshold."""
    most, least = analysis.far_threshold, analysis.p_astro_threshold
    for period in periods:
        far, p_astro = period.highest_far, period.lowest_p_astro
        for setting, value, end, is_short in (
            ("far_threshold", most, far, most is not None and 2 * far < most),
            ("p_astro_threshold", least, p_astro, least is not None and p_astro > least + 0.1),
        ):
            if is_short:
                yield (
                    f"{setting} is {value:g}, but the injections of {period.label} end at "
                    f"{end:.2g}, so the fainter ones are missing. Tighten it, or give them all."
                )
