"""Each event's part in the likelihood, at every one of a set of populations."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gwcensus.likelihood.likelihood import Catalog, Likelihood, selection_bias
from gwcensus.sources.samples import FloatArray


@dataclass(frozen=True)
class Terms:
    """Rows are populations. Columns are the events, and where it says so, then the selection."""

    catalog: Catalog
    integrals: FloatArray
    """Z_i(Λ), then VT(Λ) in Gpc³ yr."""
    squares: FloatArray

    @classmethod
    def at(cls, likelihood: Likelihood, values: FloatArray) -> "Terms":
        sums = np.array([likelihood.sums(row) for row in values])
        return cls(likelihood.catalog, sums[..., 0], sums[..., 1])

    def rows(self, index: Any) -> "Terms":
        return replace(self, integrals=self.integrals[index], squares=self.squares[index])

    @property
    def vt(self) -> FloatArray:
        return self.integrals[:, -1]

    @cached_property
    def bayes_factors(self) -> FloatArray:
        """x_i = [Z_i(Λ)/Z_i(Λ0)]·[VT(Λ0)/VT(Λ)]."""
        ratios = self.integrals / self.catalog.reference
        return ratios[:, :-1] / ratios[:, -1:]

    @cached_property
    def factors(self) -> FloatArray:
        """f_i = p_i·x_i + 1 - p_i."""
        return self.catalog.p_astro * self.bayes_factors + (1 - self.catalog.p_astro)

    @cached_property
    def real(self) -> FloatArray:
        """r_i, the probability that each event is real."""
        return updated_p_astro(self.catalog.p_astro, self.bayes_factors)

    @property
    def counts(self) -> FloatArray:
        """How often each integral enters ln L: r_i, then n_s = Σ r_i + a for the selection."""
        return np.column_stack([self.real, self.real.sum(axis=1) + self.catalog.rate_power])

    @cached_property
    def effective(self) -> FloatArray:
        """Effective sample sizes (Σw)²/Σw², of the events and then the selection."""
        return _ratio(self.integrals**2, self.squares)

    @cached_property
    def relative_variances(self) -> FloatArray:
        """σ² of the events' integrals and then the selection's."""
        return _ratio(1 - self.effective / self.catalog.drawn, self.effective)

    @property
    def variances(self) -> FloatArray:
        """Var[ln L], split over the events and then the selection."""
        return self.counts**2 * self.relative_variances

    @property
    def log_likelihood(self) -> FloatArray:
        """ln L before the variance cut."""
        volume = np.log(self.vt / self.catalog.reference[-1])
        correction = self.bias if self.catalog.bias_correction else 0
        return np.log(self.factors).sum(axis=1) - self.catalog.rate_power * volume - correction

    @property
    def bias(self) -> FloatArray:
        """b, by which the Monte Carlo error of VT raises ln L on average."""
        pairs = zip(self.real, self.relative_variances[:, -1], strict=True)
        return np.array([selection_bias(r, self.catalog.rate_power, v) for r, v in pairs])


def _ratio(above: FloatArray, below: FloatArray) -> FloatArray:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)


def updated_p_astro(published: FloatArray, bayes_factor: FloatArray) -> FloatArray:
    """Probability that each event is real, given one population.

    This is the signal's share of each factor of Eq. 40 in arXiv:1912.09708.
    """
    signal = published * bayes_factor
    return _ratio(signal, signal + (1 - published))
