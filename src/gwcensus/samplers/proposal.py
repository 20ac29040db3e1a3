"""Fitting the proposal of importance sampling to the swarm, and then to its own weighted draws."""

from collections.abc import Sequence
from dataclasses import dataclass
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

FITS = 4
"""The number of mixtures that are fitted side by side, and averaged."""
POOR, SWEEPS, SWEEP_WEIGHT = 0.04, 14, 0.3
"""If fewer of the draws than this count, they are too few to learn from. The swarm then walks this
many more times, and its points at each stop count for this much of an independent one."""
GOOD = 0.5
"""A proposal is not improved any further once this share of its draws is effective."""
EMPHASIS = 1.3
"""Trial draws count with this power of their weight, so that what was drawn too rarely gains."""


class Round(NamedTuple):
    """The size of one fit of the proposal, and of its trial."""

    parts: int
    points: int
    """The most points to which each mixture is fitted."""
    iterations: int
    draws: int
    """The trial's draws, in units of the swarm's size."""


FIRST = Round(3, 4000, 6, 10), Round(6, 4000, 6, 16), Round(10, 4000, 6, 20)
LAST = (Round(10, 4000, 6, 8),)
THOROUGH = Round(12, 10_000, 20, 60), Round(12, 10_000, 20, 30)
"""The rounds that take the place of `LAST` after a `POOR` start."""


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
    efficiency: float
    """The effective share of the draws."""


@dataclass
class _Pool:
    """Weighted points of the posterior, in the cube's probit. Weights count independent points."""

    points: FloatArray
    weights: FloatArray

    def add(self, points: FloatArray, weights: FloatArray) -> None:
        self.points = np.vstack([self.points, points])
        self.weights = np.append(self.weights, weights)


def adapt(team: Team[Target], swarm: Swarm, rng: np.random.Generator) -> Trial:
    """Fit and try proposals in turn. Every fit sees the swarm too, so no mode of it is lost."""
    pool = _Pool(ndtri(swarm.cubes), np.ones(len(swarm.cubes)))
    trial = _improve(team, swarm, pool, FIRST, rng)
    if trial.efficiency > GOOD:
        return trial
    if trial.efficiency >= POOR:
        return _improve(team, swarm, pool, LAST, rng)
    for _ in range(SWEEPS):
        swarm.walk(team, rng)
        pool.add(ndtri(swarm.cubes), np.full(len(swarm.cubes), SWEEP_WEIGHT))
    return _improve(team, swarm, pool, THOROUGH, rng)


def _improve(
    team: Team[Target], swarm: Swarm, pool: _Pool, rounds: Sequence[Round], rng: np.random.Generator
) -> Trial:
    """Go through the rounds, or stop at a `GOOD` one. Each adds its weighted draws to the pool."""
    for each in rounds:
        parts, tasks = min(each.parts * swarm.effort, 2 * pool.points.shape[1]), []
        for seed in task_seeds(rng)[:FITS]:
            picked = resample(pool.weights, each.points * swarm.effort, rng.random())
            rows, repeats = np.unique(picked, return_counts=True)
            tasks.append((pool.points[rows], repeats.astype(float), seed))
        mixtures = team.map(partial(_fit, parts, each.iterations), tasks)
        proposal = Proposal(Mixture.average(mixtures), swarm.stand_in)

        count = each.draws * len(swarm.cubes) // TASKS
        tried = team.map(partial(_try_out, proposal, count), task_seeds(rng))
        found, log_weights = (np.concatenate(part) for part in zip(*tried, strict=True))
        swarm.calls += count * TASKS
        weights = smooth(normalised(log_weights)[0])[0] if len(found) else log_weights
        effective = effective_count(weights)
        trial = Trial(proposal, log_weights, count * TASKS, effective / (count * TASKS))
        if trial.efficiency > GOOD:
            break
        pool.add(found, weights**EMPHASIS * effective / (np.sum(weights**EMPHASIS) or 1))
    return trial


def _fit(
    parts: int, iterations: int, _target: Any, task: tuple[FloatArray, FloatArray, int]
) -> Mixture:
    points, weights, seed = task
    return Mixture.fit(points, weights, parts, iterations, np.random.default_rng(seed))


def _try_out(proposal: Proposal, count: int, target: Target, seed: int) -> tuple[FloatArray, ...]:
    return proposal.draw(target, count, np.random.default_rng(seed))[::2]
