"""What a search assumed when it gave its events their p_astro.

A search s takes signals to follow its reference population Λ0_s at the rate R0_s. Under another
population Λ at the rate R, the odds that it published for event i change by the factor

    R·Z_i(Λ) / [R0_s·Z_i(Λ0_s)]

Unless R0_s is known, it is (Σp + 1/2)/VT(Λ0_s), over the events and injections of its time.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gwcensus.population.fixed import Fixed
from gwcensus.sources.samples import FloatArray, Samples
from gwcensus.sources.searches import PERIOD


@dataclass(frozen=True)
class Search:
    """One search's reference population, its events, and the time that it covers."""

    name: str
    """It is empty for the events that name no search."""
    reference: Fixed
    events: frozenset[str]
    """The events whose p_astro it gave."""
    listed: Mapping[str, float]
    """The p_astro of every event of its time, whichever search gave it."""
    periods: tuple[int, ...] | None = None
    """Its time, as values of the injections' column `period`. None stands for all."""
    rate: float | None = None
    """R0 in Gpc⁻³ yr⁻¹, if it is known."""

    @property
    def signals(self) -> float:
        """Σp + 1/2, the number of signals that its time is taken to hold."""
        return sum(self.listed.values()) + 0.5

    def vt_terms(self, injections: Samples) -> FloatArray:
        """Each found injection's part of VT(Λ0) in its time, in Gpc³ yr."""
        terms = injections.weight * self.reference(injections.columns)
        if self.periods is None:
            return terms
        return terms * np.isin(injections.columns[PERIOD], self.periods)

    def among(self, events: Collection[str]) -> Self:
        """The search of a catalog that a higher threshold has cut down to these events."""
        return replace(self, listed={k: p for k, p in self.listed.items() if k in events})

    def covers(self, other: Self) -> bool:
        """Whether its time includes all of another search's."""
        return self.periods is None or set(other.periods or [-1]) <= set(self.periods)


def with_event(
    searches: tuple[Search, ...], found_by: str, event: str, p_astro: float
) -> tuple[Search, ...]:
    """The searches once the one named `found_by` has published one more event in its time."""
    finder = next((search for search in searches if search.name == found_by), None)
    return tuple(
        replace(
            search,
            events=search.events | {event} if search is finder else search.events,
            listed={**search.listed, event: p_astro},
        )
        if finder and search.covers(finder)
        else search
        for search in searches
    )
