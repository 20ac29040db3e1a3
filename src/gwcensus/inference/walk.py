"""The sampler's inner loop: whole random walks through the unit cube, in compiled code."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gwcensus.inference.compiled import compiled
from gwcensus.inference.kernel.sums import Kernel, integrate
from gwcensus.inference.likelihood import Catalog, Likelihood, combine
from gwcensus.population.samples import FloatArray


class Transform(NamedTuple):
    """`Prior.transform` as arrays: every axis's table, end to end."""

    bounds: FloatArray
    starts: NDArray[np.int64]
    x: FloatArray
    cdf: FloatArray


class Start(NamedTuple):
    """One walk to make."""

    cube: FloatArray
    axes: FloatArray
    """Steps are uniform in the ellipsoid with these axes."""
    floor: float
    """A step is taken if ln L there exceeds this."""
    steps: int
    seed: np.random.SeedSequence


class Stop(NamedTuple):
    """Where a walk ended."""

    cube: FloatArray
    values: FloatArray
    log_likelihood: float
    accepted: int


@compiled
def _log_likelihood(
    kernel: Kernel, catalog: Catalog, transform: Transform, cube: FloatArray, values: FloatArray
) -> float:
    """ln L after the cuts at a point of the cube. `values` receives (Λ, 1)."""
    values[:] = 1.0
    for i in range(len(cube)):
        if not 0 < cube[i] < 1:
            return -np.inf
        low = high = 0.0
        for j in range(len(values)):
            low += transform.bounds[i, 0, j] * values[j]
            high += transform.bounds[i, 1, j] * values[j]
        x, cdf = transform.x, transform.cdf
        left, right = transform.starts[i], transform.starts[i + 1] - 1
        while right - left > 1:
            middle = (left + right) // 2
            left, right = (middle, right) if cdf[middle] <= cube[i] else (left, middle)
        share = (cube[i] - cdf[left]) / (cdf[right] - cdf[left])
        values[i] = low + (high - low) * (x[left] + share * (x[right] - x[left]))
    sums = np.empty((len(kernel.scale), 2))
    if not integrate(kernel, values, sums, np.empty(0, np.float32)):
        return -np.inf
    log_likelihood, variance = combine(catalog, sums, np.empty(len(catalog.p_astro)))
    return log_likelihood if variance <= catalog.max_variance else -np.inf


@compiled
def _walk(
    kernel: Kernel, catalog: Catalog, transform: Transform,
    cube: FloatArray, steps: FloatArray, floor: float,
) -> tuple[FloatArray, FloatArray, float, int]:  # fmt: skip
    values, trial = np.empty(len(cube) + 1), np.empty(len(cube) + 1)
    log_likelihood, accepted = -np.inf, 0
    for step in steps:
        proposal = cube + step
        proposed = _log_likelihood(kernel, catalog, transform, proposal, trial)
        if proposed > floor:
            cube, log_likelihood, accepted = proposal, proposed, accepted + 1
            values, trial = trial, values
    if not accepted:
        log_likelihood = _log_likelihood(kernel, catalog, transform, cube, values)
    return cube, values[:-1], log_likelihood, accepted


class Walker:
    """What each rank holds. Making one compiles everything that sampling needs."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        axes = likelihood.prior.axes.values()
        transform = Transform(
            likelihood.prior.bounds(),
            np.cumsum([0, *(len(axis.x) for axis in axes)]),
            np.concatenate([axis.x for axis in axes]),
            np.concatenate([axis.cdf for axis in axes]),
        )
        self._fixed = likelihood.sums.kernel, likelihood.catalog, transform
        self.stay(np.zeros(len(axes)))

    def stay(self, cube: FloatArray) -> Stop:
        """A walk of no steps, which evaluates its starting point."""
        return Stop(*_walk(*self._fixed, cube, np.empty((0, len(cube))), -np.inf))

    def walk(self, start: Start) -> Stop:
        """A Metropolis walk within the region above the floor, as dynesty's `rwalk` makes."""
        rng, size = np.random.default_rng(start.seed), len(start.cube)
        ball = rng.standard_normal((start.steps, size))
        radius = rng.random(start.steps) ** (1 / size)
        ball *= (radius / np.linalg.norm(ball, axis=1))[:, None]
        return Stop(*_walk(*self._fixed, start.cube, ball @ start.axes.T, start.floor))
