"""The first live points: draws from the prior that survive the cuts."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from gwcensus.errors import InputError
from gwcensus.likelihood.formula import combine
from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.samplers.ranks import Team
from gwcensus.samplers.walk import Stop, Walker
from gwcensus.sources.samples import FloatArray

BATCH = 2000
PATIENCE = 50_000
LEAST_SHARE = 2e-4
"""After `PATIENCE` draws, give up if a smaller share than this has survived."""


class LivePoints(NamedTuple):
    live: list[Stop]
    allowed: float
    """The share of the prior's box that meets the constraints."""
    kept: float
    """The share of that with a finite likelihood inside the variance cut."""
    log_kept_error: float


def survey(team: Team[Walker], count: int, rng: np.random.Generator) -> LivePoints:
    """Find a full set of live points, where dynesty alone might start from a tenth of one."""
    likelihood = team.worker.likelihood
    prior = likelihood.prior
    allowed = prior.share_kept(rng)
    live: list[Stop] = []
    tried = 0
    while len(live) < count:
        cubes = prior.draw(min(BATCH, 2 * count), rng)
        if tried >= PATIENCE and len(live) < LEAST_SHARE * tried:
            raise InputError(_diagnose(likelihood, prior.transform(cubes), len(live), tried))
        stops = team.map(Walker.stay, list(cubes))
        live += [stop for stop in stops if stop.log_likelihood > -np.inf]
        tried += len(cubes)
    kept = len(live) / tried
    return LivePoints(live[:count], allowed, kept, float(np.sqrt((1 - kept) / len(live))))


def _diagnose(likelihood: Likelihood, points: FloatArray, survivors: int, tried: int) -> str:
    """Name what rejects the prior: an event outside the population, or the variance cut."""
    constants, names = likelihood.constants, [*likelihood.events, "the injections"]
    outside: Counter[str] = Counter()
    least, worst = np.inf, ""
    for values in points:
        sums = likelihood.sums(values)
        empty = ~(sums[:, 0] > 0) & np.append(constants.p_astro == 1, True)
        outside.update(name for name, bad in zip(names, empty, strict=True) if bad)
        outcome = combine(constants, sums)
        if outcome.log_likelihood > -np.inf and outcome.variance < least:
            least, worst = outcome.variance, names[np.argmax(outcome.variances)]
    opening = f"only {survivors} of {tried:,} draws from the prior have a usable likelihood"
    if least > constants.max_variance and worst:
        return (
            f"{opening}: the variance of ln L is {least:.2g} at best, mostly from {worst}, and "
            f"`max_variance` is {constants.max_variance:g}. Add samples, or narrow the priors."
        )
    culprits = ", ".join(
        name for name, n in outside.most_common(5) if n > 0.9 * max(outside.values())
    )
    return (
        f"{opening}: nearly every population leaves out all samples of {culprits or 'some event'}. "
        "Widen the priors, or list the event under `exclude`."
    )
