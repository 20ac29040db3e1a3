"""Which of a catalog's events to take, and which search and samples to take for each."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from gwcensus.catalog.event import Significance
from gwcensus.config.selection import RUNS
from gwcensus.errors import InputError, suggest
from gwcensus.published.entry import Entry, SampleFile
from gwcensus.sources.searches import search_key

SEARCH_ORDER = ("gstlal", "pycbc", "mbta", "pycbc_bbh", "cwb")
"""The LVK's searches, in the order in which they are asked for an event's p_astro.

Any fixed order will do, as long as it does not look at the values: the best of several is biased.
"""
_LISTS = ("runs", "searches", "labels")


@dataclass(frozen=True)
class Choices:
    """The cuts and preferences of an import. None means that there is none."""

    max_far: float | None = None
    min_p_astro: float | None = None
    min_mass: float | None = None
    max_mass: float | None = None
    runs: tuple[str, ...] | None = None
    searches: tuple[str, ...] | None = None
    labels: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        for name in self.runs or ():
            if name not in RUNS:
                raise InputError(f"'{name}' is not an observing run. {suggest(name.title(), RUNS)}")
        for key, value in self._given().items():
            if key not in _LISTS and not 0 <= value <= (1 if key == "min_p_astro" else 1e300):
                bound = "lie between 0 and 1" if key == "min_p_astro" else "be a positive number"
                raise InputError(f"--{key.replace('_', '-')} is {value:g}; it must {bound}.")

    def _given(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}

    def over(self, other: Self) -> Self:
        """A copy of `other` in which every choice that is made here takes precedence."""
        return replace(other, **self._given())

    def __str__(self) -> str:
        """The choices as the table records them, with no delimiter that a spreadsheet splits at."""
        return " ".join(
            f"{key}={'+'.join(value) if key in _LISTS else f'{value:.12g}'}"
            for key, value in self._given().items()
        )

    @classmethod
    def parse(cls, text: str) -> Self:
        """The choices that `str` has written."""
        try:
            pairs = dict(word.split("=", 1) for word in text.split())
            given: dict[str, Any] = {
                key: tuple(value.split("+")) if key in _LISTS else float(value)
                for key, value in pairs.items()
            }
            return cls(**given)
        except (TypeError, ValueError):
            names = ", ".join(field.name for field in fields(cls))
            raise InputError(
                f"the table's recorded choices, '{text}', cannot be read; write name=value, with "
                f"names from {names}."
            ) from None

    def objection(self, entry: Entry) -> str | None:
        """Why an event fails the cuts, or None if it passes.

        An event whose masses are unknown passes, so that it is reported as lacking samples.
        """
        if self.runs and not any(RUNS[run][0] <= entry.gps <= RUNS[run][1] for run in self.runs):
            return f"it lies outside the runs {', '.join(self.runs)}"
        if self.max_far is not None:
            if entry.far is None:
                return "it has no FAR"
            if entry.far >= self.max_far:
                return f"its FAR is {entry.far:.3g} per year"
        if self.min_p_astro is not None:
            if entry.p_astro is None:
                return "it has no p_astro"
            if entry.p_astro < self.min_p_astro:
                return f"its highest p_astro is {entry.p_astro:.3g}"
        if entry.masses and entry.masses[0] < (self.min_mass or 0):
            return f"its lighter body may be as light as {entry.masses[0]:g} solar masses"
        if entry.masses and self.max_mass is not None and entry.masses[1] > self.max_mass:
            return f"its heavier body may be as heavy as {entry.masses[1]:g} solar masses"
        return None

    def search(self, entry: Entry) -> Significance | None:
        """The first search, in a fixed order, that gives the event a p_astro."""
        rated = {each.search: each for each in entry.searches if each.p_astro is not None}
        order = (*map(search_key, self.searches or ()), *SEARCH_ORDER, *sorted(rated))
        return next((rated[name] for name in order if name in rated), None)

    def file(self, entry: Entry) -> SampleFile | None:
        """The samples with the first of `labels` that the event has, or else its preferred ones."""
        files = entry.files or ()
        wanted = (file for label in self.labels or () for file in files if file.label == label)
        return next(wanted, files[0] if files else None)
