"""The steps of a random walk through the unit cube, one parameter at a time.

Even steps move a parameter alone. Odd ones take the others along, as a covariance suggests. In
regions with many hard edges, such a walk forgets its start in little over half as many steps as
one that goes in all directions at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gwcensus.likelihood.target import Walks
from gwcensus.samplers.target import Target
from gwcensus.sources.samples import FloatArray


def directions(covariance: FloatArray) -> FloatArray:
    """The longest step of each kind, as [kind, axis]: first those alone, then those together."""
    alone = 2.7 * np.diag(np.diag(np.linalg.inv(covariance)) ** -0.5)
    together = 1.6 * covariance / np.sqrt(np.diag(covariance))[:, None]
    return np.vstack([alone, together])


def draw_steps(
    longest: FloatArray, walks: int, steps: int, rng: np.random.Generator
) -> tuple[FloatArray, NDArray[np.intp]]:
    """Steps as [walk, step, axis] that sweep through the kinds in random order, and their kinds."""
    size = longest.shape[1]
    order = rng.random((walks, size, 2)).argsort(axis=1) + np.array([0, size])
    kinds = order.reshape(walks, 2 * size)[:, np.arange(steps) % (2 * size)]
    lengths = rng.uniform(-0.7, 0.7, (walks, steps, 1))
    return longest[kinds] * (lengths + np.copysign(0.3, lengths)), kinds


class Start(NamedTuple):
    """One walk that nested sampling asks for."""

    cube: FloatArray
    axes: FloatArray
    """The axes of an ellipsoid around the live points."""
    scale: float
    """The factor on those axes that tunes the length of the steps."""
    floor: float
    """A step is taken if ln L at its end exceeds this."""
    steps: int
    seed: np.random.SeedSequence


class Stop(NamedTuple):
    """Where a walk of nested sampling ended, in the fields of dynesty's `SamplerReturn`.

    Having a class of our own spares the other ranks the import of dynesty.
    """

    u: FloatArray
    v: FloatArray
    logl: float
    ncalls: int
    tuning_info: dict[str, float]
    evaluation_history: tuple[()] = ()
    proposal_stats: None = None


def walk_above(target: Target, start: Start) -> Stop:
    """Walk within the region where ln L is above the floor."""
    covariance = start.axes @ start.axes.T * (start.scale**2 / (len(start.cube) + 2))
    rng = np.random.default_rng(start.seed)
    steps, _ = draw_steps(directions(covariance), 1, start.steps, rng)
    slack = np.full((1, start.steps), np.inf)
    cubes, logs, taken = target.follow(
        Walks(start.cube[None], np.array([-np.inf]), steps, slack, float(start.floor))
    )
    accepted = int(taken.sum())
    if not accepted:
        logs = target.log_likelihood(cubes)
    tuning = {"accept": accepted, "reject": start.steps - accepted, "scale": start.scale}
    return Stop(cubes[0], cubes[0], logs[0], start.steps, tuning)
