import numpy as np
import pytest
from scipy import stats
from toy import prior_of

from gwcensus import InputError


def draws(prior, count=20_000):
    cubes = prior.draw(count, np.random.default_rng(0))
    return prior.point(prior.transform(cubes).T)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ({"uniform": [-2, 3]}, stats.uniform(-2, 5)),
        ({"log_uniform": [0.001, 30]}, stats.loguniform(0.001, 30)),
        ({"truncated_normal": [1, 2, 0, 10]}, stats.truncnorm(-0.5, 4.5, 1, 2)),
        ({"truncated_normal": [-9, 1, 0, 10]}, stats.truncnorm(9, 19, -9, 1)),
    ],
)
def test_each_kind_of_prior_has_its_quantiles(setting, expected):
    prior, levels = prior_of({"lamb": setting}), np.linspace(0.001, 0.999, 50)
    cubes = np.tile(levels[:, None], len(prior.names))
    values = prior.transform(cubes)
    assert expected.cdf(prior.point(values.T)["lamb"]) == pytest.approx(levels, abs=1e-4)
    assert prior.invert(values) == pytest.approx(cubes, abs=1e-9)


def test_dirichlet_shares_have_beta_marginals():
    prior = prior_of(
        {"lam_0, lam_1": {"dirichlet": [2, 3, 0.7]}}, mass="broken_power_law_two_peaks"
    )
    point = draws(prior)
    assert stats.kstest(point["lam_0"], stats.beta(2, 3.7).cdf).pvalue > 0.01
    assert stats.kstest(point["lam_1"], stats.beta(3, 2.7).cdf).pvalue > 0.01


def test_a_bound_may_be_another_parameter():
    point = draws(prior_of(mass="broken_power_law_two_peaks"))
    assert stats.kstest(point["mlow_1"], stats.uniform(3, 7).cdf).pvalue > 0.01
    assert stats.kstest((point["mlow_2"] - 3) / (point["mlow_1"] - 3), "uniform").pvalue > 0.01


def test_bounds_that_name_a_parameter_never_cross():
    point = draws(prior_of({"mpp_2": {"uniform": ["mpp_1", 40]}}, mass="power_law_two_peaks"))
    assert ((point["mpp_1"] <= point["mpp_2"]) & (point["mpp_2"] <= 40)).all()


def test_an_ordering_keeps_its_share_of_the_box():
    priors = {"mpp_1": {"uniform": [20, 60]}, "mpp_2": {"uniform": [40, 60]}}
    prior = prior_of(priors, ["mpp_1 < mpp_2"], mass="power_law_two_peaks", spin="none")
    assert prior.share_kept(np.random.default_rng(0)) == pytest.approx(0.75, abs=0.01)
    assert (draws(prior)["mpp_1"] < draws(prior)["mpp_2"]).all()


def test_the_beta_constraint_keeps_the_area_under_its_boundary():
    prior = prior_of(
        {"mu_chi": {"uniform": [0, 0.8]}, "var_chi": {"uniform": [0.005, 0.16]}, "amax": 0.8}
    )
    mu = np.linspace(0, 0.4, 10_001)
    area = np.clip(mu**2 * (0.8 - mu) / (0.8 + mu) - 0.005, 0, None).mean() / 0.155
    assert prior.share_kept(np.random.default_rng(0)) == pytest.approx(area, abs=0.003)


def test_the_order_of_the_priors_changes_nothing():
    priors = {"lamb": {"uniform": [0, 1]}, "alpha": {"uniform": [1, 2]}}
    assert prior_of(priors).names == prior_of(dict(reversed(priors.items()))).names


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"alhpa": 1}, "Did you mean 'alpha'"),
        ({"sigma_chi": 0.03}, "'var_chi' for the variance"),
        ({"mmin": {"uniform": [3, "mmax"]}, "mmax": {"uniform": ["mmin", 90]}}, "bound each other"),
        ({"amax": 1.5}, "amax is fixed at 1.5"),
        ({"var_chi": 0.24}, "constraints reject nearly all"),
    ],
)
def test_bad_priors_are_explained(priors, message):
    with pytest.raises(InputError, match=message):
        draws(prior_of(priors, mass="truncated_power_law"), 10)
