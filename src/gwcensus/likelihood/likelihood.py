"""The likelihood of a catalog with marginal events: Eq. 40 of arXiv:1912.09708."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from gwcensus.compiler.compiled import compiled
from gwcensus.compiler.sums import SMALLEST, Sums
from gwcensus.errors import InputError
from gwcensus.population.fixed import Fixed
from gwcensus.population.population import Point
from gwcensus.population.prior import Prior, check_names
from gwcensus.population.reach import check_reach, mass_reach, probes
from gwcensus.sources.samples import Columns, FloatArray, Samples, joined

RATE_POWER = {"jeffreys": 0.5, "log_uniform": 0.0}
"""a, for a prior on the rate ∝ R^(a - 1)."""
CHECKED = 8
"""Random posterior samples at which the compiled likelihood is compared with numpy's."""


class Catalog(NamedTuple):
    """What the likelihood knows besides the sums. Rows are the events, then the selection."""

    p_astro: FloatArray
    reference: FloatArray
    """Z_i(Λ0) and VT(Λ0)."""
    drawn: FloatArray
    rate_power: float
    max_variance: float
    bias_correction: bool


@compiled
def relative_variance(total: float, squares: float, drawn: float) -> float:
    """σ² = Σw²/(Σw)² - 1/n of one Monte Carlo integral, or 0 if it vanishes."""
    return squares / total / total - 1 / drawn if total > 0 else 0.0


@compiled
def selection_bias(real: FloatArray, rate_power: float, selection_variance: float) -> float:
    """b = [n_s(n_s + 1) + Σ r_i(1 - r_i)]·σ²_VT/2, by which L is overestimated on average."""
    signals = real.sum() + rate_power
    return (signals * (signals + 1) + (real * (1 - real)).sum()) * selection_variance / 2


@compiled
def combine(catalog: Catalog, sums: FloatArray, real: FloatArray) -> tuple[float, float]:
    """ln L and its Monte Carlo variance, from the integrals. It also fills `real` with the r_i.

    x_i = [Z_i(Λ)/Z_i(Λ0)]·[VT(Λ0)/VT(Λ)]     f_i = p_i·x_i + 1 - p_i     r_i = p_i·x_i/f_i
    ln L = Σ ln f_i - a·ln[VT(Λ)/VT(Λ0)]       Var = Σ r_i²·σ_i² + (Σ r_i + a)²·σ²_VT
    """
    volume = sums[-1, 0] / catalog.reference[-1]
    log_likelihood, variance = -catalog.rate_power * np.log(volume), 0.0
    for i, p in enumerate(catalog.p_astro):
        signal = p * sums[i, 0] / (catalog.reference[i] * volume)
        log_likelihood += np.log(signal + (1 - p))
        real[i] = signal / (signal + (1 - p)) if signal > 0 else 0.0
        variance += real[i] ** 2 * relative_variance(sums[i, 0], sums[i, 1], catalog.drawn[i])
    selection = relative_variance(sums[-1, 0], sums[-1, 1], catalog.drawn[-1])
    variance += (real.sum() + catalog.rate_power) ** 2 * selection
    if catalog.bias_correction:
        log_likelihood -= selection_bias(real, catalog.rate_power, selection)
    # With no injection inside the population, or a sum that overflowed, nothing is known.
    return (log_likelihood, variance) if log_likelihood < np.inf else (-np.inf, np.inf)


def _listed(point: Point) -> str:
    return ", ".join(f"{name} = {value:.4g}" for name, value in point.items())


def _integrals(sets: list[Samples], density: Callable[[Columns], FloatArray]) -> FloatArray:
    columns, weight = joined(sets)
    terms, rows = weight * density(columns), np.repeat(range(len(sets)), list(map(len, sets)))
    return np.column_stack([np.bincount(rows, w, len(sets)) for w in (terms, terms**2)])


@dataclass(frozen=True)
class Evaluation:
    """The likelihood at one point, before any variance cut."""

    log_likelihood: float
    """ln L, which is 0 at the reference population."""
    variance: float
    vt: float
    """Sensitive volume and time, in Gpc³ yr."""
    p_astro: dict[str, float]
    """By event, the probability that it is real if this is the population."""


@dataclass(frozen=True)
class Likelihood:
    """Samples must already be cut to the population's redshift limit."""

    events: dict[str, Samples]
    p_astro: FloatArray
    selection: Samples
    prior: Prior
    reference: Fixed
    rate_prior: str = "jeffreys"
    max_variance: float = 1.0
    bias_correction: bool = False

    @property
    def sets(self) -> list[Samples]:
        return [*self.events.values(), self.selection]

    @cached_property
    def sums(self) -> Sums:
        sums = Sums(self.sets, self.prior)
        if not all(model.is_built_in for model in self.prior.population.models):
            self._check_compiled(sums)
        return sums

    def _check_compiled(self, sums: Sums) -> None:
        """Refuse a user's model that means one thing to numpy and another once compiled."""
        for point in probes(self.prior, 4, edges=0):
            fast = sums(np.array([point[name] for name in self.prior.names]))[:, 0]
            exact = self._exact_sums(self.sets, point)[:, 0]
            if not np.allclose(fast, exact, rtol=2e-3, atol=10 * SMALLEST / sums.kernel.scale):
                raise InputError(
                    f"your model gives other values once compiled, at {_listed(point)}. Keep its "
                    "values within 1e±20, and the bases of its powers positive."
                )

    def check_posterior(self, values: FloatArray) -> None:
        """Refuse a fit that has converged where single precision gives a false ln L.

        That happens first at the extremes of some parameter, so those samples are checked too.
        """
        wrong, extremes = [], [*values.argmin(axis=0), *values.argmax(axis=0)]
        for row in np.unique([*values[:CHECKED], *values[extremes]], axis=0):
            point, real = self.prior.point(row), np.empty(len(self.events))
            fast, exact = (
                combine(self.catalog, sums, real)[0]
                for sums in (self.sums(row), self._exact_sums(self.sets, point))
            )
            if not abs(fast - exact) < 0.1:
                wrong.append(f"ln L is {fast:.4g} instead of {exact:.4g} at {_listed(point)}")
            # One small difference may only be a heavy sample, rounded across a sharp edge.
            if wrong[1:] or not abs(fast - exact) < 1:
                raise InputError(
                    "the fit cannot be trusted, because the model loses its precision once "
                    f"compiled: {wrong[-1]}. Narrow the priors, or keep its factors within 1e±20."
                )

    def integrals(self, density: Callable[[Columns], FloatArray]) -> FloatArray:
        """Rows of (Σw, Σw²) in double precision, for the events and then the selection."""
        return _integrals(self.sets, density)

    def unexplained(self, reference: FloatArray) -> list[str]:
        """Marginal events that a reference population with these integrals could not produce."""
        marginal = (self.p_astro > 0) & (self.p_astro < 1)
        return [
            name
            for name, bad in zip(self.events, marginal & (reference[:-1] == 0), strict=True)
            if bad
        ]

    @cached_property
    def catalog(self) -> Catalog:
        reference = self.integrals(self.reference)[:, 0]
        if reference[-1] == 0:
            raise InputError(
                "no found injection lies inside the reference population. Check the selection's "
                "thresholds, or choose another `reference`."
            )
        if outside := self.unexplained(reference):
            raise InputError(*(
                f"{name}: no sample lies inside the reference population, so its p_astro cannot "
                "have come from it. Choose a `reference` that covers it, or `exclude` the event."
                for name in outside
            ))  # fmt: skip
        # For a certain event outside the reference, any constant will do.
        reference[reference == 0] = 1.0
        drawn = np.array([s.drawn for s in self.sets], dtype=float)
        return Catalog(
            np.array(self.p_astro, dtype=float), reference, drawn,
            RATE_POWER[self.rate_prior], float(self.max_variance), self.bias_correction,
        )  # fmt: skip

    def evaluate(self, parameters: Mapping[str, float]) -> Evaluation:
        """Evaluate one point. Any integral that the kernel cannot give is done by numpy."""
        point = self._complete(parameters)
        values, (low, high) = np.array([point[name] for name in self.prior.names]), self.prior.box
        as_compiled = self.prior.fixed.items() <= point.items()
        sums = self.sums(values) if as_compiled else np.zeros((len(self.events) + 1, 2))
        if not sums.min() > 0:
            lost = ~(sums[:, 0] > 0)
            sums[lost] = self._exact_sums(list(compress(self.sets, lost)), point)
        known = self.selection.info.get("mass_range")
        if known and not (as_compiled and ((low <= values) & (values <= high)).all()):
            check_reach(mass_reach(self.prior, [point]), known)
        real = np.empty(len(self.events))
        log_likelihood, variance = combine(self.catalog, sums, real)
        p_astro = dict(zip(self.events, real.tolist(), strict=True))
        return Evaluation(log_likelihood, variance, float(sums[-1, 0]), p_astro)

    def _complete(self, parameters: Mapping[str, float]) -> Point:
        try:
            point = self.prior.fixed | {name: float(value) for name, value in parameters.items()}
        except (TypeError, ValueError) as error:
            raise InputError(f"give one number for each parameter ({error}).") from None
        if point.keys() != {*self.prior.fixed, *self.prior.names}:
            check_names(list(point), self.prior.population)
            missing = ", ".join(name for name in self.prior.names if name not in point)
            raise InputError(f"give a value for {missing}.")
        return point

    def _exact_sums(self, sets: list[Samples], point: Point) -> FloatArray:
        population = self.prior.population
        sums = _integrals(sets, lambda columns: population.density(columns, point))
        valid = np.isfinite([*point.values(), *sums.flat]).all() and sums.min() >= 0
        if not (valid and population.allows(point)):
            raise InputError(
                f"these parameters are not a population that the models allow: {_listed(point)}"
            )
        return sums
