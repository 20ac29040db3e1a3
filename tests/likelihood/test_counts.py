"""The integral over the expected counts, against its closed form as a polynomial."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import SIMPLE, SIMPLE_PRIORS, by_number_real, closed_form, prior_of, toy_likelihood

from gwcensus import InputError
from gwcensus.likelihood.terms import Terms
from gwcensus.updates.rates import draw_rates

FORMS = st.sampled_from(["signal", "both", "none"])
BASE = toy_likelihood(prior_of(SIMPLE_PRIORS, **SIMPLE), p_astro=[1], size=10)


def terms_of(p_astro, bayes_factors, rows=1, **settings):
    """Events whose integrals are the Bayes factors, and a VT of 1 with a relative variance 0.01."""
    events = dict.fromkeys(map(str, range(len(p_astro))), BASE.events["E0"])
    likelihood = replace(BASE, events=events, p_astro=p_astro, **settings)
    totals = np.append(bayes_factors, 1.0)
    sums = np.column_stack([totals, totals**2 * (0.01 + 1 / BASE.selection.drawn)])
    return Terms(likelihood.constants_with(np.ones(len(totals))), np.tile(sums, (rows, 1, 1)))


@given(FORMS, st.sampled_from([0, 1, 2, 40]), st.sampled_from([1, 3, 30]), st.integers(0, 999))
def test_likelihood_p_astro_and_bias_equal_the_closed_form(form, certain, marginal, seed):
    rng = np.random.default_rng(seed)
    power = 0.5 if seed % 2 or not certain else 0.0
    p_astro = np.append(np.ones(certain), rng.random(marginal) ** 3)
    factors = np.exp(rng.normal(rng.normal(0, 3), 3, len(p_astro)))
    found = terms_of(
        p_astro, factors, free_counts=form, rate_prior="jeffreys" if power else "log_uniform"
    )
    log_likelihood, real = closed_form(p_astro, factors, power, form)
    assert found.log_likelihood[0] == pytest.approx(log_likelihood, abs=1e-5)
    assert found.real[0] == pytest.approx(real, abs=1e-5)
    logs = by_number_real(p_astro, factors, power, form)
    k = np.arange(len(logs)) + power
    moment = np.average(k * (k + 1), weights=np.exp(logs - logs.max()))
    assert found.bias[0] == pytest.approx(moment * 0.01 / 2, rel=1e-4)


@pytest.mark.parametrize("form", ["signal", "both"])
@pytest.mark.parametrize("boost", [-20, 0, 4, 20])
def test_thousands_of_triggers_far_from_the_search_s_counts(form, boost):
    rng = np.random.default_rng(0)
    p_astro = np.append(np.ones(5), rng.random(2000) ** 20)
    factors = np.exp(rng.normal(boost, 2, len(p_astro)))
    expected = np.logaddexp.reduce(by_number_real(p_astro, factors, 0.5, form))
    expected -= np.logaddexp.reduce(by_number_real(p_astro, factors**0, 0.5, form))
    found = terms_of(p_astro, factors, free_counts=form).log_likelihood[0]
    assert found == pytest.approx(expected, abs=1e-5)


def test_with_certain_events_all_forms_agree():
    factors = np.array([0.1, 3.0, 7.0])
    for form in ("signal", "both", "none"):
        found = terms_of(np.ones(3), factors, free_counts=form)
        assert found.log_likelihood[0] == pytest.approx(np.log(factors).sum())
        assert found.factors[0] == pytest.approx(factors)


@pytest.mark.parametrize("form", ["signal", "both", "none"])
def test_the_rate_follows_the_joint_number_of_real_events(form):
    p_astro, factors = np.full(12, 0.3), np.linspace(0.5, 4, 12)
    rates = draw_rates(
        terms_of(p_astro, factors, 40_000, free_counts=form), None, np.random.default_rng(0)
    )
    logs = by_number_real(p_astro, factors, 0.5, form)
    chances, k = np.exp(logs - np.logaddexp.reduce(logs)), np.arange(13) + 0.5
    assert rates["rate"].mean() == pytest.approx(chances @ k, rel=0.01)
    assert rates["rate"].var() == pytest.approx(
        chances @ (k * k + k) - (chances @ k) ** 2, rel=0.03
    )


def test_certain_events_have_no_noise_count():
    rates = draw_rates(terms_of(np.ones(2), np.ones(2)), 1.0, np.random.default_rng(0))
    assert rates.keys() == {"rate", "rate_eq41"}


@pytest.mark.parametrize("form", ["signal", "both", "none"])
def test_leaving_each_out_equals_the_likelihood_of_the_others(form):
    priors = SIMPLE_PRIORS | {"beta": 1, "mmin": {"uniform": [3, 20]}}
    whole = toy_likelihood(prior_of(priors, **SIMPLE), free_counts=form, max_variance=1e6)
    values = np.array([[0.5, 4.0], [3.0, 6.0], [2.0, 15.0]])  # the last rules E4 out
    expected = [whole.without(name).terms(values).after_cuts for name in whole.events]
    found = whole.terms(values).without_each()
    assert pytest.approx(np.array(expected), abs=1e-5) == found.T
    assert np.isfinite(found[2]).tolist() == [False, False, False, False, True, False]


def test_an_integral_that_diverges_is_refused():
    with pytest.raises(InputError, match="no event has p_astro 1"):
        terms_of(np.full(3, 0.9), np.ones(3), rate_prior="log_uniform")
