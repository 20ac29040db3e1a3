"""A target made of a plain function, which shows all that a sampler needs."""

import numpy as np

from gwcensus.config.sampler import Sampler
from gwcensus.likelihood.target import Stops
from gwcensus.samplers.fit import sample
from gwcensus.samplers.run import Run
from gwcensus.samplers.team import Team


class UnitCube:
    def __init__(self, size):
        self.names = tuple(f"x{i}" for i in range(size))

    def transform(self, cube):
        return cube

    def draw(self, count, rng):
        return rng.random((count, len(self.names)))

    def share_kept(self, rng, draws):
        return 1.0


class Plain:
    def __init__(self, function, size):
        self.log_likelihood, self.prior = function, UnitCube(size)

    def follow(self, walks):
        cubes, logs, taken = walks.cubes.copy(), walks.log_likelihood.copy(), []
        for i, steps in enumerate(walks.steps.swapaxes(0, 1)):
            trials = cubes + steps if i % 2 else 1 - np.abs(1 - (cubes + steps) % 2)
            new = np.where(
                (np.abs(trials - 0.5) < 0.5).all(1), self.log_likelihood(trials), -np.inf
            )
            taken.append(new > np.maximum(walks.floor, logs - walks.slack[:, i]))
            cubes[taken[-1]], logs[taken[-1]] = trials[taken[-1]], new[taken[-1]]
        return Stops(cubes, logs, np.transpose(taken))

    def explain(self, cubes):
        return "the function is -inf."


def gaussian(cubes, mean, sd):
    """The logarithm of a normal density with independent axes."""
    return (-0.5 * ((cubes - mean) / sd) ** 2 - np.log(np.sqrt(2 * np.pi) * sd)).sum(axis=1)


def run(target, seed=1, **settings):
    return sample(Run(Team(target), Sampler(**settings), seed))
