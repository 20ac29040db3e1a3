"""Mock catalogs: signals from a known population, mixed with noise triggers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gwcensus.config.analysis import AnalysisSettings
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
from gwcensus.validation.injections import Found, find_injections
from gwcensus.validation.measurement import MockDetector, observe
from gwcensus.validation.search import Search, draw_noise

POOL, POOL_PER_SIGNAL = 50_000, 1000
"""Signals are resampled from at least this many found injections, made for that purpose alone."""


@dataclass(frozen=True)
class MockCatalog:
    """Triggers are in order of observed SNR, loudest first."""

    data: FloatArray
    real: NDArray[np.bool_]
    sources: Columns
    """The true θ, which is NaN for a noise trigger."""
    p_astro: FloatArray
    """As published."""
    share: float
    """The share of signals among the triggers, as the search estimated it."""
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
    def of(cls, settings: AnalysisSettings | Calibration, max_redshift: float) -> Self:
        prior = Prior.of(settings)
        check_user_models(prior)
        detector = MockDetector(Cosmology.tabulate("Planck15"), max_redshift)
        return cls(prior, Search(detector, fixed_population(settings.reference or "flat")))

    @property
    def detector(self) -> MockDetector:
        return self.search.detector

    @cached_property
    def masses(self) -> Range:
        """What injections must cover: the prior and the reference, and a margin."""
        lows, highs = zip(mass_reach(self.prior), self.search.masses, strict=True)
        return round(min(lows) / 1.03, 2), round(max(highs) * 1.03, 2)

    def injections(self, count: int, rng: np.random.Generator) -> Found:
        return find_injections(self.detector, self.masses, count, rng)

    def catalog(
        self,
        truth: Mapping[str, float],
        signals: int,
        noise: int | None,
        samples: int,
        rng: np.random.Generator,
    ) -> MockCatalog:
        """These numbers of triggers. With None for `noise`, the search knows that all are real."""
        sources, loudness, vt = self._signals(truth, signals, rng)
        data = observe(self.detector.readings(sources), loudness, rng)
        data = np.hstack([data, draw_noise(noise or 0, rng)])
        order = np.argsort(-data[0])
        data, missing = data[:, order], np.full(noise or 0, np.nan)
        tables = [self.detector.posterior(d, rng.random((7, samples))) for d in data.T]
        p_astro, share = np.ones(signals), 1.0
        if noise is not None:
            p_astro, share = self.search.p_astro(data)
            # The likelihood refuses a marginal event that has no sample inside the reference.
            held = (self.detector.integral(table).columns for table in tables)
            p_astro *= [self.search.reference(c).any() for c in held]
        sources = {name: np.append(values, missing)[order] for name, values in sources.items()}
        return MockCatalog(data, order < signals, sources, p_astro, share, tables, vt)

    def _signals(
        self, truth: Mapping[str, Any], count: int, rng: np.random.Generator
    ) -> tuple[Columns, FloatArray, float]:
        """Detected sources, their observed loudness, and the population's VT."""
        found = self.injections(max(POOL, POOL_PER_SIGNAL * count), rng)
        pool = self.detector.integral(found.table, found.drawn)
        weights = pool.weight * self.prior.population.density(pool.columns, truth)
        if not (effective := effective_count(weights)) >= 5 * max(count, 10):
            raise InputError(
                f"the true population is too narrow to draw from: {len(pool):,} sources stand for "
                f"only {effective:.0f} of it. Widen its narrowest feature."
            )
        index = pick(weights, count, rng)
        return pool.subset(index).columns, found.loudness[index], float(weights.sum())
