"""Sources drawn from populations, by importance resampling, which suits any model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gwcensus.compiler.sums import Sums
from gwcensus.population.fixed import Fixed
from gwcensus.population.prior import Prior
from gwcensus.population.reach import mass_reach
from gwcensus.population.reference import HIGH, LOW
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.grids import lattice, midpoints, spins_at
from gwcensus.sources.samples import Columns, FloatArray, Samples

CANDIDATES = 2**17
STRETCH = 1024


def pick(weights: NDArray[Any], count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Independent draws of indices, in proportion to the weights."""
    cumulative = np.cumsum(weights, dtype=float)
    return np.searchsorted(cumulative, cumulative[-1] * rng.random(count), side="right")


def _pick_few(weights: NDArray[Any], count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """The same, by picking a stretch first: a running sum of all the weights is slow."""
    starts = STRETCH * pick(np.add.reduceat(weights, range(0, len(weights), STRETCH)), count, rng)
    return np.concatenate([i + pick(weights[i : i + STRETCH], 1, rng) for i in starts])


def resample(
    columns: Columns, weights: FloatArray, count: int, rng: np.random.Generator
) -> Columns:
    """Equally weighted rows, chosen systematically and then shuffled."""
    cumulative = np.cumsum(weights)
    targets = cumulative[-1] * (np.arange(count) + rng.random()) / count
    index = rng.permutation(np.searchsorted(cumulative, targets, side="right"))
    return {name: values[index] for name, values in columns.items()}


@dataclass(frozen=True)
class Universe:
    """Every source up to a redshift, detected or not."""

    cosmology: Cosmology
    max_redshift: float

    @cached_property
    def redshifts(self) -> FloatArray:
        return midpoints(0, self.max_redshift, 400)

    @cached_property
    def shells(self) -> FloatArray:
        """V(z)·dz at `redshifts`, so that Σ shells·R(z) counts mergers per year."""
        return self.cosmology.spacetime_element(self.redshifts) * self.max_redshift / 400

    def volume(self, population: Fixed) -> float:
        """∫ρ dθ in Gpc³: mergers per year at a local rate of 1."""
        return float(self.shells @ population.evolution(self.redshifts))

    def volumes(self, prior: Prior, values: FloatArray) -> FloatArray:
        """The same, for each row of free parameters."""
        return prior.evolutions(self.redshifts, values) @ self.shells

    def candidates(self, low: float, high: float) -> Samples:
        """Sources spread over all of θ with masses in this range, weighted as an integral."""
        u, span = lattice(CANDIDATES, 7).T, np.log(high / low) + 0.04
        mass_1 = low * np.exp(span * u[0] - 0.02)
        room = 1 - low * np.exp(-0.02) / mass_1
        columns = {
            "mass_1": mass_1,
            "mass_ratio": 1 - room * u[1],
            "redshift": self.max_redshift * u[2],
        }
        columns |= spins_at(u[3:])
        cell = 4 * mass_1 * span * room * self.max_redshift / CANDIDATES
        return Samples(
            columns, cell * self.cosmology.spacetime_element(columns["redshift"]), CANDIDATES
        )

    def draw_fixed(self, population: Fixed, count: int, rng: np.random.Generator) -> Columns:
        candidates = self.candidates(
            *(mass_reach(population.prior) if population.prior else (LOW, HIGH))
        )
        return resample(
            candidates.columns, candidates.weight * population(candidates.columns), count, rng
        )


class Source:
    """Draws sources from any population of a prior."""

    def __init__(self, universe: Universe, prior: Prior) -> None:
        self._sums = Sums([universe.candidates(*mass_reach(prior))], prior)

    def draw(self, values: FloatArray, each: int, rng: np.random.Generator) -> Columns:
        """`each` sources for every row of free parameters, row after row."""
        picked = [_pick_few(self._sums.shares(row)[0], each, rng) for row in values]
        return self._sums.sets[0].subset(np.concatenate(picked)).columns
