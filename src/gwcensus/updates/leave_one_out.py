"""The hyper-posterior without one event, by reweighting where that can be trusted."""

from dataclasses import dataclass

import numpy as np

from gwcensus.inference.likelihood import Likelihood
from gwcensus.population.samples import FloatArray
from gwcensus.updates.psis import smooth
from gwcensus.updates.terms import Terms

MAX_PARETO_K = 0.7
MAX_UNREACHED = 0.1
"""Missing this share of a posterior moves its median by about 0.15 standard deviations."""
LINES, STOPS = 48, 12
"""Lines through the posterior for each parameter, and points on each."""


@dataclass(frozen=True)
class LeftOut:
    """Weighted samples of the hyper-posterior that the other events give."""

    values: FloatArray
    weights: FloatArray
    score: float
    """The mean of f_j: how much better than Λ0 the other events predict this one."""
    pareto_k: float
    unreached: float
    """The estimated share of this posterior that the event itself rules out."""
    refitted: bool = False

    @property
    def withheld(self) -> str:
        """Why these results cannot be trusted, or nothing if they can."""
        if self.refitted:
            return ""
        if self.unreached > MAX_UNREACHED:
            return f"it sets an edge of the population, which hides {self.unreached:.0%} or more"
        if self.pareto_k > MAX_PARETO_K:
            return f"its Pareto k is {self.pareto_k:.2f}, above {MAX_PARETO_K}"
        return ""


def leave_each_out(
    likelihood: Likelihood, values: FloatArray, terms: Terms,
    refits: dict[str, FloatArray], rng: np.random.Generator,
) -> dict[str, LeftOut]:  # fmt: skip
    """By event, the posterior weighted by 1/f_j, or the real refit where `refits` has one."""
    smoothed = [smooth(1 / factors) for factors in terms.factors.T]
    unreached = _unreached(likelihood, values, terms, rng)
    results = {}
    for j, (name, (weights, k)) in enumerate(zip(likelihood.events, smoothed, strict=True)):
        points, factors = values, terms.factors[:, j]
        if name in refits:
            points = refits[name]
            weights = np.full(len(points), 1 / len(points))
            factors = Terms.at(likelihood, points).factors[:, j]
        score = float(weights @ factors)
        results[name] = LeftOut(points, weights, score, k, unreached[j], name in refits)
    return results


def _unreached(
    likelihood: Likelihood, values: FloatArray, terms: Terms, rng: np.random.Generator
) -> FloatArray:
    """For each event, how much of the posterior without it lies where no sample is.

    Weights cannot reach a population that the event ruled out, through the variance cut or by
    making f_j smaller than at any sample. So scan each parameter across its prior, from posterior
    samples, and compare the other events' likelihood inside and outside the reachable part.
    """
    prior, floor = likelihood.prior, terms.factors.min(axis=0)
    worst = np.zeros(len(likelihood.events))
    for axis in range(values.shape[1]):
        rows = rng.integers(len(values), size=LINES)
        cubes = np.repeat(prior.invert(values[rows]), STOPS, axis=0)
        cubes[:, axis] = ((np.arange(STOPS) + rng.random((LINES, 1))) / STOPS).ravel()
        # The sample itself stands for its stretch of the line, so that narrow peaks are not missed.
        own = prior.invert(values[rows])[:, axis]
        cubes[np.arange(LINES) * STOPS + np.minimum(own * STOPS, STOPS - 1).astype(int), axis] = own
        with np.errstate(all="ignore"):
            scan = Terms.at(likelihood, prior.transform(cubes))
            others = _without_each(scan).reshape(LINES, STOPS, -1)
            others = np.exp(others - others.max(axis=1, keepdims=True))
        inside = scan.variances.sum(axis=1, keepdims=True) <= scan.catalog.max_variance
        reached = (inside & (scan.factors >= floor * (1 - 1e-4))).reshape(others.shape)
        # Weighted by 1/f_j, the lines are draws from the reachable part.
        share = np.nan_to_num((others * ~reached).sum(axis=1) / others.sum(axis=1), nan=0)
        odds = share / np.maximum(1 - share, 1 / LINES)
        odds = np.average(odds, axis=0, weights=_line_weights(others, reached, scan))
        worst = np.maximum(worst, odds / (1 + odds))
    return worst


def _line_weights(others: FloatArray, reached: FloatArray, scan: Terms) -> FloatArray:
    """The mean of 1/f_j along each line under the full posterior."""
    kept = np.where(reached, others, 0)
    full = (kept * np.nan_to_num(scan.factors.reshape(others.shape))).sum(axis=1)
    return np.divide(kept.sum(axis=1), full, out=np.full_like(full, 1e-300), where=full > 0)


def _without_each(terms: Terms) -> FloatArray:
    """ln L after the variance cut, with each event left out in turn."""
    catalog, possible = terms.catalog, terms.factors > 0
    logs = np.log(np.where(possible, terms.factors, 1))
    volume = catalog.rate_power * np.log(terms.vt / catalog.reference[-1])
    others = (logs.sum(axis=1) - volume)[:, None] - logs
    shares = terms.variances[:, :-1]
    selection = (terms.counts[:, -1:] - terms.real) ** 2 * terms.relative_variances[:, -1:]
    variance = shares.sum(axis=1, keepdims=True) - shares + selection
    only_this_one = (~possible).sum(axis=1, keepdims=True) == ~possible
    return np.where(
        only_this_one & (variance <= catalog.max_variance) & (terms.vt[:, None] > 0),
        others,
        -np.inf,
    )
