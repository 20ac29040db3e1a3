"""Fitting the proposal of importance sampling to the swarm, and then to its own weighted draws."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from gwcensus.config.sampler import TASKS
from gwcensus.samplers.mixture import Mixture
from gwcensus.samplers.posterior import normalised, resample
from gwcensus.samplers.psis import smooth
from gwcensus.samplers.stand_in import StandIn
from gwcensus.samplers.target import Target
from gwcensus.samplers.team import Team, task_seeds
from gwcensus.samplers.tempering import Swarm
from gwcensus.sources.samples import FloatArray, effective_count

ROUNDS = ((3, 10), (6, 16), (10, 20), (10, 8))
"""For each fit, the parts of a mixture, and its trial draws in units of the swarm's size."""
FITS, FITTED = 4, 4000
"""The number of mixtures that are averaged, and the most points to which each is fitted."""
GOOD = 0.5
"""A proposal is not improved any further once this share of its draws is effective."""
EMPHASIS = 1.3
"""Trial draws count with this power of their weight, so that what was drawn too rarely gains."""


class Proposal(NamedTuple):
    """Where draws come from, and the stand-in L̃ that gives them the weight w = prior·L̃/q."""

    mixture: Mixture
    stand_in: StandIn

    def draw(
        self, target: Target, count: int, rng: np.random.Generator
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The draws whose weight is not 0, in the cube's probit, with their ln L̃ and ln w."""
        points = self.mixture.draw(count, rng)
        logs = self.stand_in.of(target).log_likelihood(ndtr(points))
        points, logs = points[logs > -np.inf], logs[logs > -np.inf]
        return points, logs, logs - self.mixture.log_density(points)


class Trial(NamedTuple):
    """A proposal, and how it fared in draws that it was not fitted to."""

    proposal: Proposal
    log_weights: FloatArray
    """ln w of the draws whose weight is not 0."""
    drawn: int
    calls: int
    """The draws of all the trials so far."""


def adapt(team: Team[Target], swarm: Swarm, rng: np.random.Generator) -> Trial:
    """Fit and try proposals in turn. Every fit sees the swarm too, so no mode of it is lost."""
    points, weights, calls = ndtri(swarm.cubes), np.ones(len(swarm.cubes)), 0
    for parts, multiple in ROUNDS:
        parts = min(parts * swarm.effort, 2 * points.shape[1])
        tasks = []
        for seed in task_seeds(rng)[:FITS]:
            picked = resample(weights, FITTED * swarm.effort, rng.random())
            rows, repeats = np.unique(picked, return_counts=True)
            tasks.append((points[rows], repeats.astype(float), parts, seed))
        proposal = Proposal(Mixture.average(team.map(_fit, tasks)), swarm.stand_in)

        count = multiple * len(swarm.cubes) // TASKS
        tried = team.map(partial(_try_out, proposal, count), task_seeds(rng))
        found, log_weights = (np.concatenate(part) for part in zip(*tried, strict=True))
        calls += count * TASKS
        if len(found):
            new = smooth(normalised(log_weights)[0])[0]
            if effective_count(new) > GOOD * count * TASKS:
                break
            new = new**EMPHASIS * (effective_count(new) / np.sum(new**EMPHASIS))
            points, weights = np.vstack([points, found]), np.append(weights, new)
    return Trial(proposal, log_weights, count * TASKS, calls)


def _fit(_target: Any, task: tuple[FloatArray, FloatArray, int, int]) -> Mixture:
    points, weights, parts, seed = task
    return Mixture.fit(points, weights, parts, np.random.default_rng(seed))


def _try_out(proposal: Proposal, count: int, target: Target, seed: int) -> tuple[FloatArray, ...]:
    return proposal.draw(target, count, np.random.default_rng(seed))[::2]
