"""The sampler's inner loop: whole random walks through the unit cube, in compiled code."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gwcensus.compiler.compiled import compiled
from gwcensus.compiler.sums import Kernel, integrate
from gwcensus.likelihood.formula import Constants, log_likelihood_after_cut
from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.likelihood.precision import check_compiled
from gwcensus.sources.samples import FloatArray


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
    """Of an ellipsoid around the live points. Walks share it, so it is sent to each rank once."""
    scale: float
    """The factor on it that tunes the length of the steps."""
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
    kernel: Kernel, constants: Constants, transform: Transform, cube: FloatArray, values: FloatArray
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
    return log_likelihood_after_cut(constants, sums)


@compiled
def _walk(
    kernel: Kernel, constants: Constants, transform: Transform,
    cube: FloatArray, steps: FloatArray, floor: float,
) -> tuple[FloatArray, FloatArray, float, int]:  # fmt: skip
    values, trial = np.empty(len(cube) + 1), np.empty(len(cube) + 1)
    log_likelihood, accepted = -np.inf, 0
    for i, step in enumerate(steps):
        proposal = cube + step
        if i % 2 == 0:  # along one axis, a step can bounce off the cube and stay reversible
            proposal = np.where(step == 0, cube, 1 - np.abs(1 - proposal % 2))
        proposed = _log_likelihood(kernel, constants, transform, proposal, trial)
        if proposed > floor:
            cube, log_likelihood, accepted = proposal, proposed, accepted + 1
            values, trial = trial, values
    if not accepted:
        log_likelihood = _log_likelihood(kernel, constants, transform, cube, values)
    return cube, values[:-1], log_likelihood, accepted


class Walker:
    """What each rank holds. Making one compiles everything that sampling needs."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        check_compiled(likelihood)
        axes = likelihood.prior.axes.values()
        transform = Transform(
            likelihood.prior.bounds(),
            np.cumsum([0, *(len(axis.x) for axis in axes)]),
            np.concatenate([axis.x for axis in axes]),
            np.concatenate([axis.cdf for axis in axes]),
        )
        self._fixed = likelihood.sums.kernel, likelihood.constants, transform
        self.stay(np.zeros(len(axes)))

    def follow(self, cube: FloatArray, steps: FloatArray, floor: float) -> Stop:
        """Try each row of `steps` in turn, and take those that stay above the floor."""
        return Stop(*_walk(*self._fixed, cube, steps, floor))

    def stay(self, cube: FloatArray) -> Stop:
        """A walk of no steps, which evaluates its starting point."""
        return self.follow(cube, np.empty((0, len(cube))), -np.inf)

    def walk(self, start: Start) -> Stop:
        """A Metropolis walk within the region above the floor, one parameter at a time.

        Even steps move a parameter alone. Odd ones take the others along, as the live points'
        covariance suggests. In these regions, with their many hard edges, that forgets its start
        in little over half as many steps as dynesty's own, which go in all directions at once.
        """
        rng, size = np.random.default_rng(start.seed), len(start.cube)
        covariance = start.axes @ start.axes.T * (start.scale**2 / (size + 2))
        alone = 2.7 * np.diag(np.diag(np.linalg.inv(covariance)) ** -0.5)
        together = 1.6 * covariance / np.sqrt(np.diag(covariance))[:, None]
        sweep = np.stack([alone[rng.permutation(size)], together[rng.permutation(size)]], axis=1)
        lengths = rng.uniform(-0.7, 0.7, (start.steps, 1))
        steps = np.resize(sweep, (start.steps, size)) * (lengths + np.copysign(0.3, lengths))
        return self.follow(start.cube, steps, start.floor)
