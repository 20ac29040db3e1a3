from dataclasses import replace

import numpy as np
import pytest
from toy import SIMPLE, SIMPLE_PRIORS, grid_posterior, prior_of, toy_likelihood

from gwcensus import InputError
from gwcensus.config.sampler import Sampler
from gwcensus.likelihood.target import CatalogTarget, Walks
from gwcensus.samplers.checkpoint import Checkpoint
from gwcensus.samplers.fit import fit
from gwcensus.samplers.posterior import Posterior
from gwcensus.sources.samples import quantiles

METHODS = pytest.mark.parametrize("method", ["auto", "nested"])


def rough(method):
    return Sampler(method=method, nlive=25, effective_samples=600)


def run(likelihood, method="auto"):
    return fit(likelihood, Sampler(method=method, nlive=300, walks=15, effective_samples=4000), 1)


@pytest.mark.parametrize(("method", "size"), [("nested", 200), ("auto", 200), ("auto", 2000)])
def test_posterior_and_evidence_match_a_grid_with_a_constraint_and_a_cut(tmp_path, method, size):
    """With the larger size, `auto` compresses the integrals."""
    free = toy_likelihood(prior_of(SIMPLE_PRIORS, **SIMPLE), size=size)
    values, weights, log_evidence = grid_posterior(free, 60)
    variances = np.array([free.evaluate(free.prior.point(row)).variance for row in values])
    cut, ordered = quantiles(variances, weights, 0.6), values[:, 0] < values[:, 1]
    kept = weights * ordered * (variances <= cut)
    assert 0.1 < kept.sum() < 0.9 * (weights * ordered).sum()

    prior = prior_of(SIMPLE_PRIORS, ["alpha < beta"], **SIMPLE)
    run(replace(free, prior=prior, max_variance=cut), method).save(tmp_path / "posterior.npz")
    posterior = Posterior.load(tmp_path / "posterior.npz")
    expected = log_evidence + np.log(kept.sum() / ordered.mean())
    error = np.hypot(posterior.log_evidence_error, 0.01)  # the grid is coarse at the edges
    assert posterior.log_evidence == pytest.approx(expected, abs=3 * error)
    assert (posterior.diagnostics["method"], posterior.diagnostics["notes"]) == (method, [])
    assert posterior.log_evidence_error < 0.1
    mean = np.average(values, axis=0, weights=kept)
    sd = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=kept))
    assert (np.abs(posterior.values.mean(axis=0) - mean) < 0.15 * sd).all()
    assert posterior.values.std(axis=0) == pytest.approx(sd, rel=0.1)
    assert posterior.diagnostics["prior_kept_by_constraints"] == pytest.approx(
        ordered.mean(), abs=0.01
    )


@METHODS
def test_a_checkpoint_of_another_likelihood_is_not_resumed(tmp_path, capsys, method):
    def values(seed, checkpoint=None):
        likelihood = toy_likelihood(prior_of(SIMPLE_PRIORS, **SIMPLE), size=100, seed=seed)
        return fit(likelihood, rough(method), 1, checkpoint=checkpoint).values

    checkpoint = Checkpoint(tmp_path / "state.bin", "a" * 64, interval=0)
    values(0, checkpoint)
    assert np.array_equal(values(1, checkpoint), values(1))
    assert "starting afresh" in capsys.readouterr().out


def test_the_compiled_transform_is_the_priors():
    priors = {"sigpp_1": {"log_uniform": [1, 9]}, "beta": {"truncated_normal": [1, 2, -2, 7]}}
    prior = prior_of(priors, mass="broken_power_law_two_peaks", spin="none")
    target = CatalogTarget(toy_likelihood(prior, max_variance=1e9))
    cubes = prior.draw(20, np.random.default_rng(0))
    still = np.zeros((20, 1, len(prior.names)))
    stops = target.follow(Walks(cubes, np.full(20, -np.inf), still, np.ones((20, 1)), -np.inf))
    expected = [target.likelihood.evaluate(prior.point(row)) for row in prior.transform(cubes)]
    assert stops.log_likelihood == pytest.approx([e.log_likelihood for e in expected], abs=1e-4)


@METHODS
def test_threads_change_no_number(method):
    likelihood = toy_likelihood(prior_of(SIMPLE_PRIORS, **SIMPLE), size=1500)
    one, three = (fit(likelihood, rough(method), 1, workers=count) for count in (1, 3))
    assert np.array_equal(one.values, three.values) and one.log_evidence == three.log_evidence


@pytest.mark.parametrize(
    ("priors", "options", "message"),
    [
        ({"mmin": 20}, {}, "leaves out all samples of E0, E4"),
        ({}, {"max_variance": 1e-4}, "variance of ln L is .* at best, mostly from the injections"),
        (
            {},
            {"p_astro": (0, 0), "rate_prior": "log_uniform", "free_counts": "none"},
            "the likelihood is flat",
        ),
    ],
)
def test_a_hopeless_fit_names_its_cause(priors, options, message):
    likelihood = toy_likelihood(prior_of(SIMPLE_PRIORS | priors, **SIMPLE), size=30, **options)
    with pytest.raises(InputError, match=message):
        run(likelihood)
