"""Mock catalogs with their own injections pass, and fail once the injections lack a region."""

import re
from dataclasses import replace

import numpy as np
import pytest

from gwcensus.config.calibration import GWTC3_LIKE, Calibration
from gwcensus.config.selection import Selection, Simulation
from gwcensus.errors import InputError
from gwcensus.likelihood.coverage import LEAST_LIMIT, check_events_covered, check_fit_covered
from gwcensus.likelihood.gaps import in_gaps
from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.population.fixed import fixed_population
from gwcensus.selection.injections import read_injections
from gwcensus.selection.simulation import merge, simulate
from gwcensus.selection.snr_table import SnrTable
from gwcensus.sources.samples import Samples, with_derived
from gwcensus.validation.catalogs import Simulator

MAX_REDSHIFT = 1.9


@pytest.fixture(scope="module")
def simulator():
    return Simulator.of(Calibration(priors={}, reference="flat", noise=20), MAX_REDSHIFT)


def mock(simulator, seed, signals=40, noise=0, injections=20_000, truth=GWTC3_LIKE):
    rng, integral = np.random.default_rng(seed), simulator.detector.integral
    catalog = simulator.catalog(simulator.prior.fixed | truth, signals, (signals, noise), 500, rng)
    found = simulator.injections(injections, rng)
    return Likelihood(
        events={f"E{i}": integral(table) for i, table in enumerate(catalog.samples)},
        p_astro=catalog.p_astro if noise else np.ones(signals),
        selection=integral(found.table, found.drawn),
        prior=simulator.prior,
        reference=fixed_population("flat"),
    )


@pytest.fixture(scope="module")
def whole(simulator):
    return mock(simulator, 1)


def cut(likelihood, keep):
    found = likelihood.selection
    return replace(likelihood, selection=found.subset(keep(with_derived(found.columns))))


def check_fit(likelihood, cosmology, truth=GWTC3_LIKE):
    values = np.array([[truth[name] for name in likelihood.prior.names]])
    check_fit_covered(likelihood, values, cosmology, MAX_REDSHIFT)


@pytest.mark.parametrize(
    ("signals", "noise", "injections", "changes"),
    [
        (40, 20, 20_000, {}),
        (5, 40, 1000, {}),
        (15, 0, 100, {}),
        (60, 0, 300, {"lamb": 9}),
        (30, 10, 5000, {"lamb": -10, "alpha": -2}),
    ],
)
def test_complete_injections_pass(simulator, cosmology, signals, noise, injections, changes):
    truth = GWTC3_LIKE | changes
    likelihood = mock(simulator, signals, signals, noise, injections, truth)
    assert check_events_covered(likelihood) is check_fit(likelihood, cosmology, truth) is None


@pytest.mark.parametrize(
    ("keep", "words"),
    [
        (lambda c: c["mass_2"] > 10, "at mass_2 .* span mass_2 10 to"),
        (lambda c: c["mass_1"] < 30, "at mass_1 3"),
        (lambda c: c["mass_ratio"] > 0.7, "at mass_ratio .* span mass_ratio 0.7 to 1"),
        (lambda c: c["redshift"] < 0.5, "at redshift 0.5.* to 0.5\\)"),
        (lambda c: c["a_1"] < 0.4, "at a_1 0.4"),
        (lambda c: c["a_2"] > 0.2, "at a_2 0.0"),
        (lambda c: c["cos_tilt_1"] > 0, "at cos_tilt_1 -0.9"),
        (lambda c: c["cos_tilt_2"] < 0.5, "at cos_tilt_2 0.5"),
        (lambda c: c["chi_eff"] > 0, "at chi_eff -0"),
        (lambda c: abs(c["mass_1"] - 33) > 5, "at mass_1 2[89].* to 3[78]"),
        (lambda c: (c["mass_1"] < 20) | (c["a_1"] > 0.3), "at mass_1 2.* with a_1 0.0"),
    ],
)
def test_the_missing_share_of_vt_is_measured_and_placed(whole, cosmology, keep, words):
    found, population = whole.selection, whole.prior.population
    terms = found.weight * population.density(found.columns, whole.prior.fixed | GWTC3_LIKE)
    missing = 1 - np.average(keep(with_derived(found.columns)), weights=terms)
    with pytest.raises(InputError, match=f"the fitted population: .*{words}") as caught:
        check_fit(cut(whole, keep), cosmology)
    assert int(re.search(r"(\d+)%", str(caught.value))[1]) / 100 == pytest.approx(missing, rel=0.5)


def test_a_range_that_the_population_avoids_need_not_be_drawn(whole, cosmology):
    narrow = cut(whole, lambda c: (c["mass_2"] > 5) & (c["mass_1"] < 90) & (c["a_1"] < 0.85))
    assert check_events_covered(narrow) is check_fit(narrow, cosmology) is None
    marginal = replace(narrow, p_astro=np.full(len(whole.events), 0.9))
    with pytest.raises(InputError, match=r"`reference` population: .* at mass_1 9"):
        check_fit(marginal, cosmology)


def test_a_population_may_not_hide_where_there_is_neither_event_nor_injection(whole, cosmology):
    heavy = {k: e for k, e in whole.events.items() if np.median(e.columns["mass_1"]) > 25}
    likelihood = replace(whole, events=heavy, p_astro=np.ones(len(heavy)))
    likelihood = cut(likelihood, lambda c: c["mass_2"] > 10)
    check_events_covered(likelihood)
    with pytest.raises(InputError, match=r"fitted population: .* at mass_2"):
        check_fit(likelihood, cosmology)


def test_an_event_outside_is_refused_before_the_fit_unless_it_is_probably_noise(whole):
    likelihood = cut(whole, lambda c: c["mass_2"] > 12)
    with pytest.raises(InputError, match=r"do not cover E\d+.* mass_2 .* `exclude`"):
        check_events_covered(likelihood)
    light = [np.median(each.columns["mass_1"]) < 25 for each in whole.events.values()]
    check_events_covered(replace(likelihood, p_astro=np.where(light, 0.1, 1)))


def test_aligned_injections_are_refused_before_the_fit(whole):
    columns = whole.selection.columns
    aligned = columns | {name: np.sign(columns[name]) for name in ("cos_tilt_1", "cos_tilt_2")}
    with pytest.raises(InputError, match="at cos_tilt_"):
        check_events_covered(replace(whole, selection=replace(whole.selection, columns=aligned)))


@pytest.fixture(scope="module")
def simulated(cosmology):
    """Injections for a detector like the mock one, with its noise multiplied by a factor."""
    noise = {"curve": "aLIGOMidHighSensitivityP1200087"}
    runs = {"run": {"days": 365, "detectors": {"H1": noise, "L1": noise}}}
    settings = Simulation(runs=runs, draws=60_000, shards=1, waveform="IMRPhenomD")
    table = SnrTable.tabulate(settings)

    def found(factor):
        scaled = replace(table, log_snr=table.log_snr - np.float32(np.log(factor)))
        return merge([simulate(settings, scaled, cosmology, MAX_REDSHIFT, 1, 0)])

    return found


def test_noise_of_the_wrong_size_is_refused(whole, simulated, cosmology):
    right = replace(whole, selection=simulated(1))
    check_events_covered(right)
    check_fit(right, cosmology)
    for factor, words in (10, "farther away.*too high"), (0.1, "nearer.*too low"):
        with pytest.raises(InputError, match=f"in redshift: .*{words}"):
            check_events_covered(replace(whole, selection=simulated(factor)))
    for factor in 10**0.5, 10**-0.5:  # a PSD that is ten times off
        with pytest.raises(InputError, match="noise is probably too"):
            check_fit(replace(whole, selection=simulated(factor)), cosmology)


@pytest.mark.parametrize("count", [30, 300, 3000])
def test_a_sparse_set_has_no_gaps_where_its_own_distribution_lies(count):
    rng = np.random.default_rng(count)

    def draw(size):
        return {
            "mass_1": 5 + rng.exponential(10, size),
            "mass_ratio": rng.beta(4, 1, size),
            "redshift": rng.gamma(3, 0.1, size),
        }

    outside = np.any(list(in_gaps(draw(count), draw(20_000)).values()), axis=0)
    assert outside.mean() < LEAST_LIMIT / 5


def test_real_injections_do_not_reach_neutron_stars(real_data, cosmology, whole):
    found = read_injections(Selection(injections=real_data / "o1o2/injections.h5"), cosmology)
    rng = np.random.default_rng(0)
    ranges = {"mass_1": (1.4, 1.6), "mass_ratio": (0.8, 1), "redshift": (0.008, 0.011)}
    columns = {name: rng.uniform(*ranges.get(name, (0, 0.5)), 500) for name in found.columns}
    prior = whole.prior.build(whole.prior.population, {"mmin": {"uniform": [1, 10]}})
    events = {"BNS": Samples(columns, np.ones(500), 500)}
    likelihood = replace(whole, events=events, p_astro=np.ones(1), selection=found, prior=prior)
    with pytest.raises(InputError, match=r"cover BNS, whose samples lie at mass_\d 1\."):
        check_events_covered(likelihood)
