"""Compressed integrals, against the full ones."""

import numpy as np
import pytest
from toy import prior_of, toy_likelihood

from gwcensus.likelihood.target import CatalogTarget
from gwcensus.samplers.stand_in import StandIn
from gwcensus.samplers.team import Team

PRIORS = {"mmin": {"uniform": [3, 9]}, "mmax": {"uniform": [20, 60]}, "lamb": 0}
PRIORS |= {"alpha": {"uniform": [0, 3]}, "beta": {"uniform": [0, 3]}}


@pytest.fixture(scope="module")
def target():
    prior = prior_of(PRIORS, mass="truncated_power_law", spin="none")
    return CatalogTarget(toy_likelihood(prior, size=3000, max_variance=0.025))


def trained(target, low, high):
    rng = np.random.default_rng(0)
    stand_in = StandIn.train(Team(target), rng.uniform(low, high, (200, 4)), 1, rng)
    assert stand_in.saving > 4
    return stand_in.of(target)


def test_it_is_accurate_at_new_points_near_its_training(target):
    cubes = np.random.default_rng(1).uniform(0.55, 0.75, (300, 4))
    full = target.likelihood.terms(target.prior.transform(cubes))
    errors = trained(target, 0.5, 0.8).log_likelihood(cubes) - full.log_likelihood
    uncut = full.variance < 0.9 * target.constants.max_variance
    assert uncut.sum() > 50 and np.abs(errors[uncut]).max() < 0.1


def test_it_is_positive_wherever_the_full_likelihood_is(target):
    """Far from the training, some events have no kept sample inside the population's edges."""
    cubes = np.random.default_rng(2).random((5000, 4))
    full, cheap = target.log_likelihood(cubes), trained(target, 0.8, 0.95).log_likelihood(cubes)
    assert np.isfinite(full).sum() > 1000
    assert np.isfinite(cheap[np.isfinite(full)]).all()
    ruled_out = target.likelihood.terms(target.prior.transform(cubes)).log_likelihood == -np.inf
    assert ruled_out.any() and (cheap[ruled_out] == -np.inf).all()
