"""Mock catalogs: signals from a known population, mixed with noise triggers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gwcensus.config.calibration import Calibration
from gwcensus.config.selection import Range
from gwcensus.errors import InputError
from gwcensus.population.checks import check_user_models
from gwcensus.population.fixed import fixed_population
from gwcensus.population.prior import Prior
from gwcensus.population.reach import mass_reach
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.samples import Columns, FloatArray, effective_count
from gwcensus.updates.draws import pick
from gwcensus.validation.injections import SLOPE, Found, find_injections
from gwcensus.validation.measurement import MockDetector, observe
from gwcensus.validation.search import Search, draw_noise

POOL, POOL_PER_SIGNAL = 50_000, 1000
"""Signals are resampled from at least this many found injections, made for that purpose alone."""


@dataclass(frozen=True)
class MockCatalog:
    """The published triggers, in order of observed SNR, loudest first."""

    data: FloatArray
    real: NDArray[np.bool_]
    sources: Columns
    """The true θ, which is NaN for a noise trigger."""
    p_astro: FloatArray
    """As published."""
    samples: list[Columns]
    """Each trigger's posterior samples, with their `prior`."""
    vt: float
    """Of the true population, in Gpc³ yr."""


@dataclass(frozen=True)
class Simulator:
    """Makes catalogs from any population of a prior."""

    prior: Prior
    search: Search

    @classmethod
    def of(cls, settings: Calibration, max_redshift: float) -> Self:
        """The simulator of these models, with the search that the settings describe."""
        prior = Prior.of(settings)
        check_user_models(prior)
        detector = MockDetector(Cosmology.tabulate("Planck15"), max_redshift)
        reference = fixed_population(settings.reference)
        return cls(prior, Search(detector, reference, settings.noise, settings.fainter))

    @property
    def detector(self) -> MockDetector:
        return self.search.detector

    @cached_property
    def masses(self) -> Range:
        """What injections must cover: the prior and the reference, and a margin."""
        lows, highs = zip(mass_reach(self.prior), self.search.masses, strict=True)
        return round(min(lows) / 1.03, 2), round(max(highs) * 1.03, 2)

    def injections(self, count: int, rng: np.random.Generator) -> Found:
        """This many injections that are loud enough for the catalog."""
        return find_injections(self.detector, self.masses, count, rng)

    def catalog(
        self, truth: Mapping[str, float], expected: float, counts: tuple[int, int],
        samples: int, rng: np.random.Generator,
    ) -> MockCatalog:  # fmt: skip
        """A catalog with these `counts` of signals and noise triggers, and `samples` for each.

        `expected` is the Poisson mean of its signals. A search that expects no noise publishes
        every p_astro as 1.
        """
        search, (signals, noise) = self.search, counts
        sources, loudness, vt = self._signals(truth, expected, signals, rng)
        data = observe(self.detector.readings(sources), loudness, rng)
        faint = draw_noise(rng.poisson(search.fainter) if search.floor else 0, rng, search.floor)
        data = np.hstack([data, draw_noise(noise, rng), faint])
        order = np.argsort(-data[0])[: signals + noise]
        tables = [self.detector.posterior(d, rng.random((7, samples))) for d in data.T[order]]
        p_astro = np.ones(signals)
        if search.noise:
            # The likelihood refuses a marginal event that has no sample inside the reference.
            held = (self.detector.integral(table).columns for table in tables)
            p_astro = search.p_astro(data)[order] * [search.reference(c).any() for c in held]
        missing = np.full(noise, np.nan)
        sources = {name: np.append(values, missing)[order] for name, values in sources.items()}
        return MockCatalog(data[:, order], order < signals, sources, p_astro, tables, vt)

    def _signals(
        self, truth: Mapping[str, Any], expected: float, count: int, rng: np.random.Generator
    ) -> tuple[Columns, FloatArray, float]:
        """The sources that the search sees, their observed loudness, and the catalog's VT.

        The first `count` are loud enough for the catalog.
        """
        floor = self.search.floor
        size = round(max(POOL, POOL_PER_SIGNAL * count) * np.exp(-SLOPE * floor))
        found = find_injections(self.detector, self.masses, size, rng, floor)
        pool = self.detector.integral(found.table, found.drawn)
        weights = pool.weight * self.prior.population.density(pool.columns, truth)
        loud, faint = weights * (found.loudness > 0), weights * (found.loudness <= 0)
        if not (effective := effective_count(loud)) >= 5 * max(count, 10):
            raise InputError(
                f"the true population is too narrow to draw from: {len(pool):,} sources stand for "
                f"only {effective:.0f} of it. Widen its narrowest feature."
            )
        fainter = rng.poisson(expected * faint.sum() / loud.sum())
        index = np.append(pick(loud, count, rng), pick(faint, fainter, rng))
        return pool.subset(index).columns, found.loudness[index], float(loud.sum())
