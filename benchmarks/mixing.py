"""How many of dynesty's own random-walk steps move a point as far as one of our walks does.

A count of effective samples takes every walk to have forgotten its start, so two samplers compare
fairly only at equal mixing.
"""

import numpy as np
from dynesty.internal_samplers import generic_random_walk

from gwcensus.config.sampler import Sampler
from gwcensus.samplers.nested import sample
from gwcensus.samplers.ranks import Team
from gwcensus.samplers.walk import Walker

NLIVE = 200


def typical_walks(walker):
    """The starts and ends of the walks that a fit makes where the posterior's weight is."""
    team, made = Team(walker), []

    def recorded(method, tasks):
        stops = [method(walker, task) for task in tasks]
        made.extend(zip(tasks, stops, strict=True) if method is Walker.walk else ())
        return stops

    team.map = recorded
    _, log_likelihood, weight = sample(team, Sampler(nlive=NLIVE), seed=1).trace.T
    low, high = np.interp([0.35, 0.65], np.cumsum(weight), log_likelihood)
    return zip(*((s, stop.cube) for s, stop in made if low <= s.floor <= high), strict=True)


def memory(starts, ends):
    """The correlation of start and end, averaged over the parameters."""
    before, after = np.array([start.cube for start in starts]).T, np.transpose(ends)
    return np.mean([np.corrcoef(pair)[0, 1] for pair in zip(before, after, strict=True)])


def equal_steps(likelihood):
    """The steps after which dynesty's walk, at its best length, remembers as little as ours."""
    walker, rng = Walker(likelihood), np.random.default_rng(0)
    starts, ends = typical_walks(walker)
    ours, stride = memory(starts, ends), 4

    def advance(cube, start, scale):
        return generic_random_walk(
            cube, start.floor, start.axes, scale, lambda u: u,
            lambda u: walker.stay(u).log_likelihood, rng, {"walks": stride},
        ).u  # fmt: skip

    cubes = {scale: [start.cube for start in starts] for scale in (0.25, 0.35, 0.5)}
    steps = 0
    while min(memory(starts, each) for each in cubes.values()) > ours:
        steps += stride
        for scale, each in cubes.items():
            cubes[scale] = [advance(*pair, scale) for pair in zip(each, starts, strict=True)]
    return steps
