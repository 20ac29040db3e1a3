"""Importance sampling of the stand-in, with every kept draw corrected by the full likelihood.

A draw from the proposal q has the weight w = prior·L̃/q under the stand-in L̃. It is kept with the
probability min(1, w/c), and then has the weight max(w, c)·L/L̃. Its expected weight is prior·L/q
whatever L̃ and c are, so they decide only the cost. The mean weight of all draws is the evidence.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from gwcensus.config.sampler import TASKS
from gwcensus.samplers.posterior import normalised, resample
from gwcensus.samplers.proposal import Proposal, Trial
from gwcensus.samplers.psis import smooth
from gwcensus.samplers.target import Target
from gwcensus.samplers.team import Team, task_seeds
from gwcensus.sources.samples import FloatArray, effective_count

MOST_KEPT, MOST_DRAWN = 6000, 200_000
"""The most calls of the full likelihood, and of the stand-in, between two checkpoints."""
MOST_SUMS = 10_000_000
"""The integrals are passed on to the diagnostics if there are fewer of them than this."""
AFTERMATH = 3.0
"""What a kept draw costs in the end, diagnostics included, in calls of the full likelihood."""


class Batch(NamedTuple):
    """The draws of one task that were kept."""

    cubes: FloatArray
    log_likelihood: FloatArray
    log_weights: FloatArray
    """The logarithms of their weights w under the stand-in."""
    log_chances: FloatArray
    """ln of the probability with which each was kept."""
    log_corrections: FloatArray
    """ln L/L̃."""
    sums: FloatArray | None


class Sieve(NamedTuple):
    """Which draws are kept, and what that is expected to yield."""

    level: float
    """The logarithm of c, the weight above which every draw is kept."""
    kept: float
    effective: float
    """The shares of all draws that are kept, and that are effective."""


def best_sieve(log_weights: FloatArray, chances: FloatArray, drawn: int, saving: float) -> Sieve:
    """The sieve that makes an effective sample cheapest, judged by draws that were kept so far."""
    if not len(log_weights):
        return Sieve(0.0, 0.0, 0.0)
    weights, log_mean = normalised(log_weights)
    weights, shares = smooth(weights)[0], 1 / (chances * drawn)
    mass = weights * shares
    levels = mass @ weights / mass.sum() * np.geomspace(0.1, 10, 21)[:, None]
    kept = np.minimum(1, weights / levels) @ shares
    effective = mass.sum() ** 2 / (np.maximum(weights, levels) @ mass)
    best = np.argmin((1 + AFTERMATH * saving * kept) / effective)
    level = np.log(levels[best, 0] * len(weights)) + log_mean
    return Sieve(float(level), float(kept[best]), float(effective[best]))


def _draw_batch(
    proposal: Proposal, level: float, count: int, wanted: int, target: Any, seed: int
) -> Batch:
    """Draw, keep some by their weight against c = exp(`level`), and correct those."""
    rng = np.random.default_rng(seed)
    points, cheap, log_weights = proposal.draw(target, count, rng)
    log_chances = np.minimum(log_weights - level, 0)
    kept = log_chances > -rng.exponential(size=len(points))
    cubes, sums = ndtr(points[kept]), None
    if hasattr(target, "evaluate"):
        logs, sums = target.evaluate(cubes)
        sums = sums if sums.shape[1] * wanted < MOST_SUMS else None
    else:
        logs = target.log_likelihood(cubes)
    return Batch(cubes, logs, log_weights[kept], log_chances[kept], logs - cheap[kept], sums)


@dataclass
class Draws:
    """The draws so far, and the equally weighted rows that they give."""

    trial: Trial
    sieve: Sieve
    offset: float
    """The random number of the resampling."""
    drawn: int = 0
    batches: list[Batch] = field(default_factory=list)
    rows: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    pareto_k: float = 0.0

    @classmethod
    def begin(cls, trial: Trial, rng: np.random.Generator) -> Self:
        """Start with no draws, and with a sieve that suits the trial's weights."""
        chances, saving = np.ones_like(trial.log_weights), trial.proposal.stand_in.saving
        return cls(trial, best_sieve(trial.log_weights, chances, trial.drawn, saving), rng.random())

    def extend(self, team: Team[Target], wanted: int, rng: np.random.Generator) -> None:
        """Draw some more, but no more than should bring the effective samples to `wanted`."""
        proposal, level = self.trial.proposal, self.sieve.level
        needed = (1.01 * wanted - self.effective_samples) / self.efficiency
        most = min(MOST_KEPT, wanted / 4 + len(self.rows)) / self.sieve.kept
        count = int(min(needed, most, MOST_DRAWN) // TASKS) + 1
        self.batches += team.map(
            partial(_draw_batch, proposal, level, count, wanted), task_seeds(rng)
        )
        self.drawn += count * TASKS

        cheap, chances = self.joined("log_weights"), np.exp(self.joined("log_chances"))
        full = cheap + self.joined("log_corrections")
        if full.max(initial=-np.inf) > -np.inf:
            self.sieve = best_sieve(cheap, chances, self.drawn, proposal.stand_in.saving)
            weights, self.pareto_k = smooth(normalised(full)[0])
            weights /= chances
            # With a typical draw in just one row, resampling wastes the least.
            rows = min(
                weights.sum() / np.median(weights[weights > 0]), 2 * effective_count(weights)
            )
            self.rows = resample(weights, round(rows), self.offset)

    def joined(self, name: str) -> FloatArray:
        """One field of `Batch`, for all the kept draws."""
        return np.concatenate([getattr(batch, name) for batch in self.batches])

    @property
    def effective_samples(self) -> float:
        """How many independent samples `rows` are worth, given that some of them repeat."""
        return effective_count(np.bincount(self.rows).astype(float))

    @property
    def efficiency(self) -> float:
        """The effective samples for each draw: as found, or until that is known, as expected."""
        known = self.drawn * self.sieve.effective > 100
        return self.effective_samples / self.drawn if known else self.sieve.effective

    def log_evidence(self, corrected: bool) -> tuple[float, float]:
        """ln of the mean of L, or else of L̃, over the unit cube, and its standard error."""
        logs = self.joined("log_weights") - self.joined("log_chances")
        weights, log_mean = normalised(logs + self.joined("log_corrections") if corrected else logs)
        error = np.sqrt(np.maximum(weights @ weights - 1 / self.drawn, 0))
        return log_mean + float(np.log(len(weights) / self.drawn)), float(error)
