"""The hyper-posterior without one event, by reweighting where that can be trusted."""

from dataclasses import dataclass

import numpy as np

from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.likelihood.terms import Terms
from gwcensus.samplers.psis import MAX_PARETO_K, smooth
from gwcensus.sources.samples import FloatArray
from gwcensus.updates.edges import unreached
from gwcensus.updates.limits import MAX_UNREACHED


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
            return (
                f"it rules out at least {self.unreached:.0%} of the populations that the other "
                "events allow, and reweighting cannot bring those back"
            )
        if self.pareto_k > MAX_PARETO_K:
            return (
                "a few posterior samples would carry most of the weight without it (Pareto k is "
                f"{self.pareto_k:.2f}, above {MAX_PARETO_K})"
            )
        return ""


def leave_each_out(
    likelihood: Likelihood, values: FloatArray, terms: Terms,
    refits: dict[str, FloatArray], rng: np.random.Generator,
) -> dict[str, LeftOut]:  # fmt: skip
    """By event, the posterior weighted by 1/f_j, or the real refit where `refits` has one."""
    smoothed = [smooth(1 / factors) for factors in terms.factors.T]
    hidden = unreached(likelihood, values, terms, rng)
    results = {}
    for j, (name, (weights, k)) in enumerate(zip(likelihood.events, smoothed, strict=True)):
        points, factors = values, terms.factors[:, j]
        if name in refits:
            points = refits[name]
            weights = np.full(len(points), 1 / len(points))
            factors = likelihood.terms(points).factors[:, j]
        score = float(weights @ factors)
        results[name] = LeftOut(points, weights, score, k, hidden[j], name in refits)
    return results
