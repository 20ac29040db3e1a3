"""A likelihood as samplers see it: a function on the prior's unit cube, in compiled code."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gwcensus.compiler.compiled import compiled
from gwcensus.compiler.sums import Kernel, integrate
from gwcensus.likelihood.formula import Constants, combine, log_likelihood_after_cut
from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.likelihood.precision import check_compiled, refuse_point
from gwcensus.sources.samples import FloatArray

ROWS = 256
"""Points evaluated in one pass over the data. This bounds the memory that their integrals take."""


class Transform(NamedTuple):
    """`Prior.transform` as arrays, with the tables of all the axes end to end."""

    bounds: FloatArray
    starts: NDArray[np.int64]
    x: FloatArray
    cdf: FloatArray


class Walks(NamedTuple):
    """Random walks through the unit cube, with every random number drawn beforehand.

    A step is taken if ln L at its end is above `floor`, and has fallen by less than its `slack`.
    """

    cubes: FloatArray
    """Where each walk starts."""
    log_likelihood: FloatArray
    """ln L at each start."""
    steps: FloatArray
    """The steps to try, as [walk, step, axis]. Even ones move along one axis only, and bounce off
    the faces of the cube."""
    slack: FloatArray
    """As [walk, step]."""
    floor: float


class Stops(NamedTuple):
    """Where walks ended."""

    cubes: FloatArray
    log_likelihood: FloatArray
    taken: NDArray[np.bool_]
    """Which steps were taken, as [walk, step]."""


@compiled
def _transform(transform: Transform, cube: FloatArray, values: FloatArray) -> bool:
    """Fill `values` with the free parameters and a last 1. Returns whether `cube` is inside."""
    values[:] = 1.0
    for i in range(len(cube)):
        if not 0 < cube[i] < 1:
            return False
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
    return True


@compiled
def _follow(
    kernel: Kernel, constants: Constants, transform: Transform, walks: Walks, stops: Stops
) -> None:
    """Move `stops`, which begin at the starts. A walk that meets NaN integrals stops there."""
    size = walks.cubes.shape[1]
    trial, values = np.empty(size), np.empty(size + 1)
    sums, no_terms = np.empty((len(constants.drawn), 2)), np.empty(0, np.float32)
    for walk, cube in enumerate(stops.cubes):
        for i, step in enumerate(walks.steps[walk]):
            for axis in range(size):
                trial[axis] = cube[axis] + step[axis]
                if i % 2 == 0 and step[axis] != 0:
                    trial[axis] = 1 - abs(1 - trial[axis] % 2)
            if _transform(transform, trial, values) and integrate(kernel, values, sums, no_terms):
                broken = np.isnan(sums.sum())
                new = np.nan if broken else log_likelihood_after_cut(constants, sums)
                least = max(walks.floor, stops.log_likelihood[walk] - walks.slack[walk, i])
                if broken or new > least:
                    stops.log_likelihood[walk], stops.taken[walk, i] = new, True
                    for axis in range(size):
                        cube[axis] = trial[axis]
                if broken:
                    return


@compiled
def _after_cut(constants: Constants, sums: FloatArray) -> FloatArray:
    """ln L after the variance cut, for each of several points' integrals."""
    logs = np.empty(len(sums))
    for i in range(len(sums)):
        logs[i] = log_likelihood_after_cut(constants, sums[i])
    return logs


class CatalogTarget:
    """The likelihood of a catalog as a `samplers.target.Target`. Each MPI rank holds its own."""

    def __init__(self, likelihood: Likelihood) -> None:
        """Compile everything that sampling needs, so that other ranks find it in the cache."""
        self.likelihood, self.prior = likelihood, likelihood.prior
        self.sums, self.constants = likelihood.sums, likelihood.constants
        check_compiled(likelihood)
        axes = self.prior.axes.values()
        self._transform = Transform(
            self.prior.bounds(),
            np.cumsum([0, *(len(axis.x) for axis in axes)]),
            np.concatenate([axis.x for axis in axes]),
            np.concatenate([axis.cdf for axis in axes]),
        )
        none = np.empty((0, len(axes)))
        self.evaluate(none)
        self.follow(Walks(none, np.empty(0), np.empty((0, 0, len(axes))), np.empty((0, 0)), 0.0))

    def evaluate(self, cubes: FloatArray) -> tuple[FloatArray, FloatArray]:
        """ln L at points that meet the constraints, and their integrals as [point, set, 2]."""
        values = self.prior.transform(cubes)
        sums = self.sums.at(values)
        for row in values[np.isnan(sums.sum(axis=(1, 2)))]:
            refuse_point(self.likelihood, row)
        return _after_cut(self.constants, sums), sums

    def log_likelihood(self, cubes: FloatArray) -> FloatArray:
        """ln L at rows of the unit cube. It is -inf outside the constraints or the variance cut."""
        logs = np.full(len(cubes), -np.inf)
        allowed = np.flatnonzero(self.prior.keeps(self.prior.transform(cubes)))
        for first in range(0, len(allowed), ROWS):
            rows = allowed[first : first + ROWS]
            logs[rows] = self.evaluate(cubes[rows])[0]
        return logs

    def follow(self, walks: Walks) -> Stops:
        """Try the steps of each walk in turn."""
        stops = Stops(
            walks.cubes.copy(), walks.log_likelihood.copy(), np.zeros(walks.slack.shape, bool)
        )
        _follow(self.sums.kernel, self.constants, self._transform, walks, stops)
        for cube in stops.cubes[np.isnan(stops.log_likelihood)]:
            refuse_point(self.likelihood, self.prior.transform(cube[None])[0])
        return stops

    def explain(self, cubes: FloatArray) -> str:
        """Name what rejects these draws: an event outside the population, or the variance cut."""
        constants, names = self.constants, [*self.likelihood.events, "the injections"]
        outside: Counter[str] = Counter()
        least, worst = np.inf, ""
        for values in self.prior.transform(cubes):
            sums = self.sums(values)
            empty = ~(sums[:, 0] > 0) & np.append(constants.p_astro == 1, True)
            outside.update(name for name, bad in zip(names, empty, strict=True) if bad)
            outcome = combine(constants, sums)
            if outcome.log_likelihood > -np.inf and outcome.variance < least:
                least, worst = outcome.variance, names[np.argmax(outcome.variances)]
        if least > constants.max_variance and worst:
            return (
                f"the variance of ln L is {least:.2g} at best, mostly from {worst}, and "
                f"`max_variance` is {constants.max_variance:g}. Add samples, or narrow the priors."
            )
        culprits = ", ".join(
            name for name, n in outside.most_common(5) if n > 0.9 * max(outside.values())
        )
        return (
            f"nearly every population leaves out all samples of {culprits or 'some event'}. "
            "Widen the priors, or list the event under `exclude`."
        )
