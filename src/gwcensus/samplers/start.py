"""Where every sampler starts: draws from the prior that survive the cuts."""

from typing import NamedTuple

import numpy as np

from gwcensus.config.sampler import TASKS
from gwcensus.errors import InputError
from gwcensus.samplers.stand_in import EXACT
from gwcensus.samplers.target import Target
from gwcensus.samplers.team import Team, task_seeds
from gwcensus.sources.samples import FloatArray

CONSTRAINT_DRAWS = 120_000
"""The number of draws that estimate how much of the prior meets the constraints."""
PATIENCE = 50_000
LEAST_SHARE = 2e-4
"""After `PATIENCE` draws, the fit gives up if a smaller share than this has survived."""


class Survivors(NamedTuple):
    """Draws from the prior at which ln L is finite."""

    cubes: FloatArray
    log_likelihood: FloatArray
    allowed: float
    """The share of the unit cube that meets the constraints."""
    kept: float
    """The share of the constrained prior that has a finite likelihood inside the variance cut."""
    log_kept_error: float
    calls: int

    @property
    def log_allowed_error(self) -> float:
        """The standard error of ln `allowed`."""
        return float(np.sqrt((1 - self.allowed) / (self.allowed * CONSTRAINT_DRAWS)))

    @property
    def diagnostics(self) -> dict[str, float]:
        return {"prior_kept_by_constraints": self.allowed, "prior_kept_by_likelihood": self.kept}


def _share_kept(target: Target, seed: int) -> float:
    return target.prior.share_kept(np.random.default_rng(seed), CONSTRAINT_DRAWS // TASKS)


def draw_survivors(team: Team[Target], count: int, rng: np.random.Generator) -> Survivors:
    """Draw from the prior until at least `count` points have survived."""
    prior = team.worker.prior
    allowed = float(np.mean(team.map(_share_kept, task_seeds(rng))))
    cubes, logs, tried = np.empty((0, len(prior.names))), np.empty(0), 0
    while len(cubes) < count:
        drawn = prior.draw(min(max(2 * count, 200, tried // 4), 2000), rng)
        if tried >= PATIENCE and len(cubes) < LEAST_SHARE * tried:
            raise InputError(
                f"only {len(cubes)} of {tried:,} draws from the prior have a usable likelihood: "
                + team.worker.explain(drawn)
            )
        new = EXACT.log_likelihoods(team, drawn)
        cubes, logs = np.vstack([cubes, drawn[new > -np.inf]]), np.append(logs, new[new > -np.inf])
        tried += len(drawn)
    if np.ptp(logs) == 0:
        raise InputError(
            "the likelihood is flat: no event with p_astro above 0 depends on a free parameter."
        )
    kept = len(cubes) / tried
    return Survivors(cubes, logs, allowed, kept, float(np.sqrt((1 - kept) / len(cubes))), tried)
