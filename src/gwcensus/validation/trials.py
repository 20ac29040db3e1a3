"""One trial of the calibration: draw a truth, make its catalog, and see where the truth ranks."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gwcensus.compiler.sums import Sums
from gwcensus.config.calibration import Calibration
from gwcensus.config.sampler import Sampler
from gwcensus.errors import InputError
from gwcensus.likelihood.likelihood import RATE_POWER, Likelihood
from gwcensus.samplers.fit import fit
from gwcensus.samplers.posterior import Posterior
from gwcensus.seeds import derive_seed
from gwcensus.sources.samples import FloatArray
from gwcensus.updates.draws import Universe, pick
from gwcensus.updates.p_astro import p_astro_table
from gwcensus.updates.rates import draw_rates
from gwcensus.validation.catalogs import MockCatalog, Simulator

TREATMENTS = {
    "published": "Triggers weighted by p_astro",
    "fixed_counts": "The same with fixed counts (Eq. 40)",
    "all_real": "Every trigger counted as real",
}
"""The ways in which each catalog is analysed."""
CANDIDATES = 200
"""The draws from the prior among which a truth is chosen."""

Record = dict[str, Any]
"""Arrays whose first axis runs over catalogs or over triggers, so that records concatenate."""


@dataclass(frozen=True)
class Trials:
    settings: Calibration
    simulator: Simulator
    seed: int

    def _stream(self, *purpose: str) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self.seed, "calibration", *purpose))

    @cached_property
    def _volumes(self) -> Sums:
        found = self.simulator.injections(20_000, self._stream("volumes"))
        return Sums(
            [self.simulator.detector.integral(found.table, found.drawn)], self.simulator.prior
        )

    def draw_truth(self, rng: np.random.Generator) -> tuple[FloatArray, float, tuple[int, int]]:
        """Free parameters, the expected signals N = R·VT, and the signals and noise that occur.

        The prior π(Λ)·R^(a-1) is π(Λ)·VT^-a·N^(a-1). It is improper, so we keep only catalogs of a
        useful length. That is a cut on the data, which biases no posterior. A cut on R, or on how
        many triggers are real, would be one that the analysis does not know of.
        """
        prior, power = self.simulator.prior, RATE_POWER[self.settings.rate_prior]
        candidates = prior.transform(prior.draw(CANDIDATES, rng))
        volumes = np.array([self._volumes(row)[0, 0] for row in candidates])
        values = candidates[pick(volumes**-power, 1, rng)[0]]

        size = self.settings.signals
        # Uniform in ln N, each N stands for prior mass N^a.
        expected = np.exp(rng.uniform(np.log(1e-3), np.log(3 * size + 20), 10_000))
        signals, noise = rng.poisson(expected), rng.poisson(self.settings.noise, len(expected))
        useful = np.abs(signals + noise - size - self.settings.noise) <= size / 2
        chosen = pick(expected**power * useful, 1, rng)[0]
        return values, float(expected[chosen]), (int(signals[chosen]), int(noise[chosen]))

    def likelihood(self, catalog: MockCatalog, rng: np.random.Generator) -> Likelihood:
        settings, simulator = self.settings, self.simulator
        integral = simulator.detector.integral
        found = simulator.injections(settings.injections, rng)
        return Likelihood(
            {str(i): integral(table) for i, table in enumerate(catalog.samples)}, catalog.p_astro,
            integral(found.table, found.drawn), simulator.prior, simulator.search.reference,
            settings.rate_prior, settings.max_variance, free_counts=settings.free_counts,
        )  # fmt: skip

    def run(self, index: int) -> Record:
        """Analyse one catalog in every treatment. Where there is no posterior, results are NaN."""
        settings, prior, rng = self.settings, self.simulator.prior, self._stream(str(index))
        values, expected, counts = self.draw_truth(rng)
        catalog = self.simulator.catalog(
            prior.point(values), expected, counts, settings.samples, rng
        )
        likelihood = self.likelihood(catalog, rng)

        changes: list[dict[str, Any]] = [
            {}, {"free_counts": "none"}, {"p_astro": np.ones(len(catalog.real))}
        ]  # fmt: skip
        truth = dict(zip(prior.names, values, strict=True)) | {"rate": expected / catalog.vt}
        record = {
            "catalog": np.full(len(catalog.real), index),
            "real": catalog.real,
            "p_astro_published": catalog.p_astro,
        }
        sampler, seed = Sampler(effective_samples=settings.effective_samples), rng.integers(2**63)
        for name, change in zip(TREATMENTS, changes, strict=True):
            treated, posterior = likelihood.changed(**change), None
            with suppress(InputError):  # the variance cut may leave nothing, or the rate diverge
                posterior = fit(treated, sampler, int(seed))
            found = self._judge(treated, posterior, truth, rng)
            record |= {f"{name}.{key}": value for key, value in found.items()}
        return record

    def _judge(
        self,
        likelihood: Likelihood,
        posterior: Posterior | None,
        truth: dict[str, float],
        rng: np.random.Generator,
    ) -> Record:
        """The posterior probability below each true value, and each trigger's updated p_astro."""
        if likelihood.rate_prior == "jeffreys":
            truth = truth | {"rate_eq41": truth["rate"]}
        if posterior is None:
            unknown = np.full(len(likelihood.events), np.nan)
            keys = (*(f"rank.{name}" for name in truth), "variance")
            return {key: [np.nan] for key in keys} | {"p_astro": unknown, "p_astro_eq42": unknown}

        prior, detector = likelihood.prior, self.simulator.detector
        values, terms = posterior.values, likelihood.terms(posterior.values, posterior.sums)
        draws = dict(zip(prior.names, values.T, strict=True)) | draw_rates(terms, None, rng)
        universe = Universe(detector.cosmology, detector.max_redshift)
        growth = universe.volumes(prior, values) / universe.volume(likelihood.reference)
        table = p_astro_table(likelihood, terms, {}, growth)
        return {
            **{f"rank.{name}": [np.mean(draws[name] < true)] for name, true in truth.items()},
            "variance": [np.median(terms.variance)],
            **{key: table[key] for key in ("p_astro", "p_astro_eq42")},
        }


def join(records: list[Record]) -> Record:
    return {key: np.concatenate([record[key] for record in records]) for key in records[0]}
