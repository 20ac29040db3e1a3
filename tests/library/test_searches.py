"""Several searches, selections and thresholds, against the formulas written out with numpy."""

import h5py
import numpy as np
import pytest
from library.conftest import P_ASTRO, SETTINGS
from scipy import integrate
from selection.test_injections import campaign, is_found, write_o3, write_o4

import gwcensus
from gwcensus import InputError
from gwcensus.population.fixed import fixed_population
from gwcensus.report import assumptions
from gwcensus.report.console import print_results
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.grids import lattice, spins_at

POINT = {"alpha": 2.0, "beta": 1.0}
O1, O2 = 1.13e9, 1.18e9
GPS = {f"GW{i}": (O1 if i in (1, 4) else O2) + 1000 * i for i in range(1, 7)}
SEARCH = {"GW1": "early", "GW4": "Early", "GW5": "late", "GW6": "late", "GW2": "late"}
FAR = {"GW1": 1e-4, "GW2": 0.01, "GW3": 0.05, "GW4": 0.2, "GW5": 0.7, "GW6": 3.0}


def rows(found, keep, **changes):
    return {k: v[keep] if np.ndim(v) else v for k, v in found.items()} | changes


@pytest.fixture(scope="module")
def halves(found):
    """Injections for O1 and for O2, of which O2's are twice as sensitive."""
    half = {"total_generated": found["total_generated"] // 2}
    return [
        gwcensus.Injections(rows(found, slice(i, None, 2), **half, analysis_time=1 + i), runs=[run])
        for i, run in enumerate(["O1", "O2"])
    ]


@pytest.fixture(scope="module")
def ranked(found):
    """Injections with a FAR and a p_astro, which tend to be less significant far away."""
    scattered = found["redshift"] * np.random.default_rng(0).lognormal(0, 3, len(found["redshift"]))
    order = np.argsort(np.argsort(scattered)) / len(scattered)
    return found | {"far": 10 ** (6 * order - 5), "p_astro": 1 - order}


def integral(samples, density):
    return samples.weight @ density(samples.columns)


def by_quadrature(analysis, selections, assumed, density):
    """ln L and the r_i for a population. `assumed` gives a marginal event's R0·Z(Λ0)."""
    events, vt = analysis.likelihood.events, sum(integral(s, density) for s in selections)
    p = np.array([P_ASTRO[name] for name in events])
    signal = p * [integral(s, density) / assumed.get(name, 1) / vt for name, s in events.items()]

    def total(only=None):
        def integrand(n):
            factors = signal * n + (1 - p) * (np.arange(len(p)) != only)
            return n**-0.5 * np.exp(-n) * factors.prod()

        return integrate.quad(integrand, 0, 80, epsabs=0)[0]

    return np.log(total() / vt**0.5), [total(i) / total() for i in range(len(p))]


@pytest.mark.parametrize("rate", [None, 3.0])
@pytest.mark.parametrize("placed", [True, False])
def test_each_search_has_its_own_reference_rate_and_time(make, halves, rate, placed):
    searches = {"early": {"reference": "flat", "rate": rate}, "late": {"reference": "log_flat"}}
    analysis = make(
        selection=halves, searches=searches, search=SEARCH, gps=GPS if placed else {},
        reference=None,
    )  # fmt: skip
    flat, log_flat = fixed_population("flat"), fixed_population("log_flat")
    both = [each.samples(Cosmology.tabulate("Planck15")) for each in halves]

    def estimated(reference, parts, signals):
        parts, signals = (parts, signals) if placed else (both, sum(P_ASTRO.values()))
        return (signals + 0.5) / sum(integral(part, reference) for part in parts)

    events = analysis.likelihood.events
    early, late = rate or estimated(flat, both[:1], 1.9), estimated(log_flat, both[1:], 3.1)
    assumed = {name: late * integral(events[name], log_flat) for name in ("GW5", "GW6")}
    assumed["GW4"] = early * integral(events["GW4"], flat)
    prior = analysis.likelihood.prior
    top, real = by_quadrature(
        analysis, both, assumed, lambda c: prior.population.density(c, prior.fixed | POINT)
    )
    found = analysis.evaluate(POINT)
    zero = by_quadrature(analysis, both, assumed, flat)[0]
    assert found.log_likelihood == pytest.approx(top - zero, abs=1e-3)
    assert list(found.p_astro.values()) == pytest.approx(real, abs=1e-4)


@pytest.mark.parametrize("free_counts", ["signal", "both", "none"])
def test_searches_with_the_analysis_reference_change_nothing(make, free_counts):
    searches = {"early": {}, "late": {"reference": "flat"}}
    plain = make(free_counts=free_counts).evaluate(POINT)
    named = make(free_counts=free_counts, searches=searches, search=SEARCH).evaluate(POINT)
    assert named.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-9)
    assert named.p_astro == pytest.approx(plain.p_astro, abs=1e-9)


def test_a_search_gives_the_result_of_its_reference_set_for_the_whole_analysis(
    make, tmp_path, capsys
):
    quick = {"sampler": {"effective_samples": 1000}, "max_refits": 0}
    whole = make(reference="log_flat", **quick)
    one = whole.fit(progress=False)
    search = dict.fromkeys(P_ASTRO, "mine")
    named = make(searches={"mine": {"reference": "log_flat"}}, search=search, **quick)
    other = named.result(one.samples)
    one = whole.result(one.samples)
    for ours, theirs in ((one.p_astro, other.p_astro), (one.events, other.events)):
        columns = ours.select_dtypes("number").columns.drop("loo_score", errors="ignore")
        np.testing.assert_allclose(ours[columns], theirs[columns], rtol=1e-6, atol=1e-9)
    assert other.samples["rate"].values == pytest.approx(one.samples["rate"].values)
    medians = [each.event("GW6", "reference")["mass_1"].median() for each in (one, other)]
    assert medians[0] == pytest.approx(medians[1], rel=0.01)
    assert "mine (6 events): log_flat, at the estimated rate of" in assumptions.references(other)

    other.save(tmp_path)
    print_results(tmp_path, ["analysis"])
    table, printed = other.p_astro, capsys.readouterr().out
    hangs = (table.p_astro_flat - table.p_astro_log_flat).abs() >= 0.1
    assert printed.count("if flat / log_flat") == hangs.sum() > 0
    for row in table[hangs].itertuples():
        assert f"{row.p_astro_flat:.2f} / {row.p_astro_log_flat:.2f}" in printed


def test_the_order_of_searches_picks_p_astro_whatever_the_values(make):
    columns = {"p_astro_ias": {"GW4": 0.55, "GW5": 0.95}, "p_astro_ogc": {"GW4": 0.99, "GW6": 0.8}}
    analysis = make(
        search_order=["IAS", "ogc"], searches={"IAS": {"reference": "log_flat"}, "OGC": {}},
        **columns,
    )  # fmt: skip
    assert analysis.likelihood.p_astro.tolist() == [1, 1, 1, 0.55, 0.95, 0.8]
    found = {search.name: set(search.events) for search in analysis.likelihood.searches}
    assert found == {"": {"GW1", "GW2", "GW3"}, "IAS": {"GW4", "GW5"}, "OGC": {"GW6"}}


@pytest.mark.parametrize(
    ("cut", "kept", "tighter"),
    [
        ({"far_threshold": 1}, 5, ("far_threshold 0.5", {"far_threshold": 0.5})),
        ({"p_astro_threshold": 0.5}, 5, ("p_astro_threshold 0.7", {"p_astro_threshold": 0.7})),
    ],
)
def test_a_threshold_cuts_events_and_injections_together(make, events, ranked, cut, kept, tighter):
    given = {"selection": ranked, "far": FAR, "thresholds_match": False, "max_refits": 0}
    analysis, names = make(**given, **cut), list(P_ASTRO)[:kept]
    found = ranked["far"] < 1 if "far_threshold" in cut else ranked["p_astro"] > 0.5
    by_hand = make(
        events={name: events[name] for name in names}, selection=rows(ranked, found),
        p_astro={name: P_ASTRO[name] for name in names},
    )  # fmt: skip
    assert analysis.evaluate(POINT) == by_hand.evaluate(POINT)

    # The sensitivity table agrees with the tighter analysis, summed over the same samples.
    result = analysis.result(analysis.prior_transform(np.random.default_rng(0).random((300, 2))))
    assert any("GW6" in note and "Left out by" in note for note in result.summary["notes"])
    values = result.samples[list(analysis.parameters)].values
    terms = make(**given, **tighter[1]).likelihood.terms(values)
    weights = np.exp(terms.log_likelihood - result.samples["log_likelihood"].values)
    table = {
        r["quantity"]: r for r in result.summary["sensitivity"] if r["variation"] == tighter[0]
    }
    rate = np.average((terms.real.sum(axis=1) + 0.5) / terms.vt, weights=weights)
    assert table["mean_rate"]["value"] == pytest.approx(rate, rel=1e-3)
    assert "p_astro GW4" in table
    assert "p_astro GW5" not in table


@pytest.mark.parametrize("write_lvk", [write_o3, write_o4])
def test_an_lvk_file_takes_the_analysis_threshold_but_for_o1_and_o2(make, tmp_path, write_lvk):
    drawn = campaign()
    given = {"selection": write_lvk(tmp_path / "lvk.h5", drawn), "far": FAR}
    analysis = make(**given, far_threshold=4, thresholds_match=False)
    assert len(analysis.likelihood.selection) == is_found(drawn, far=4).sum()
    cuts = analysis._inputs.tighter_cuts()
    assert [cut.injections.sum() for cut in cuts] == [is_found(drawn, f).sum() for f in (2, 1, 0.4)]
    assert [cut.events.sum() for cut in cuts] == [5, 5, 4]
    with pytest.raises(
        InputError, match=r"GW6 has a FAR of 3 .* lvk.h5 count as found only below 1"
    ):
        make(**given)
    with pytest.raises(InputError, match=r"GW6 has a p_astro below 0\.5, and nothing shows"):
        make(**given, gps=GPS, thresholds_match=False)  # in O2, where the cut is on SNR


def write(path, table):
    with h5py.File(path, "w") as file:
        for name, values in table.items():
            (file if np.ndim(values) else file.attrs)[name] = values
    return path


def test_events_are_held_to_the_threshold_of_their_own_time(make, ranked, tmp_path):
    path = write(tmp_path / "ranked.h5", ranked)

    def made(early, late, **changes):
        limits = {"O1": early, "O2": late}
        selection = [{"file": path, "runs": [k], "far_threshold": v} for k, v in limits.items()]
        given = {"selection": selection, "far": FAR, "gps": GPS, "thresholds_match": False}
        return make(**given | changes)

    assert len(made(0.3, 5).likelihood.events) == 6
    with pytest.raises(InputError, match=r"^GW6 has a FAR of 3 per year, .* only below 1\. Set"):
        made(5, 1, thresholds_match=True)
    with pytest.raises(InputError, match=r"GW6 has a p_astro below 0.5, and nothing shows"):
        made(5, 5, far={})
    with pytest.raises(InputError, match=r"far_threshold is 2, but .* already cut at 1;"):
        made(5, 1, far_threshold=2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"thresholds_match": False}, "GW6 has a p_astro below 0.5, .* `thresholds_match: true`"),
        ({"p_astro_threshold": 0.5}, "no column that 'p_astro_threshold' could apply to"),
        ({"selection": {"simulate": {}}, "far_threshold": 1}, "cannot cut simulated injections"),
        ({"searches": {"early": {}}, "search": SEARCH}, "GW5 has its p_astro from 'late', which"),
        ({"searches": {"IAS": {}, "ias": {}}}, "IAS and ias are names of one search"),
        ({"search": {"GW9": "late"}}, "`search` names 'GW9', which is no event"),
        ({"search": SEARCH, "search_order": ["lat"]}, "search_order names 'lat'.* mean 'late'"),
        (
            {"searches": {"late": {"reference": "flat"}}, "search": {"GW5": "late"},
             "reference": None},
            "GW4 has a p_astro below 1, so `reference` must name",
        ),
    ],
)  # fmt: skip
def test_bad_searches_and_thresholds_are_refused(make, changes, message):
    with pytest.raises(InputError, match=message):
        make(**changes)


def test_thresholds_need_every_figure_and_every_injection(make, ranked, halves):
    with pytest.raises(InputError, match="GW1 has no `far` for `far_threshold`"):
        make(selection=ranked, far_threshold=1, far=FAR | {"GW1": None})
    with pytest.raises(InputError, match=r"far_threshold is 5, but the injections .* end at 0.9"):
        make(selection=rows(ranked, ranked["far"] < 0.9), far_threshold=5, far=FAR)
    with pytest.raises(InputError, match="part_1 and part_2 both cover O1"):
        make(selection=[halves[0], halves[0]])
    with pytest.raises(InputError, match="part_1 and part_2 hold the same injections"):
        make(selection=[ranked, ranked])
    faint = P_ASTRO | {"GW4": 0.01, "GW5": 0.26}
    with pytest.raises(InputError, match=r"^GW4 has a p_astro below .* same goes for GW5, GW6\.$"):
        make(p_astro=faint, thresholds_match=False)


@pytest.mark.parametrize(
    ("name", "slope", "low", "high", "lightest"),
    [("ias_o1o2", 2.35, 5, 50, 5), ("ias_o3a", 2, 3, 100, 1)],
)
def test_the_ias_references(name, slope, low, high, lightest):
    u = lattice(2**17, 6).T
    mass_1 = low * (high / low) ** u[0]
    room = 1 - lightest / mass_1
    columns = {"mass_1": mass_1, "mass_ratio": 1 - room * u[1], "redshift": 0.3 + 0 * room}
    columns |= spins_at(u[2:])
    weights = fixed_population(name)(columns) * mass_1 * np.log(high / low) * room * 4 / len(room)
    q, aligned = (
        columns["mass_ratio"],
        [columns[f"a_{i}"] * columns[f"cos_tilt_{i}"] for i in (1, 2)],
    )
    # Isotropic draws seldom reach a large chi_eff, so half of its range is summed.
    weights *= 2 * (np.abs(aligned[0] + q * aligned[1]) < (1 + q) / 2)
    assert weights.sum() == pytest.approx(1, abs=0.01)
    share = (low ** (1 - slope) - 10 ** (1 - slope)) / (low ** (1 - slope) - high ** (1 - slope))
    assert weights[mass_1 < 10].sum() == pytest.approx(share, abs=0.01)
    assert weights[u[1] < 0.3].sum() == pytest.approx(0.3, abs=0.01)
    assert fixed_population(name).masses == pytest.approx((lightest, high), rel=0.03)


def test_an_ias_reference_serves_a_whole_result(make):
    analysis = make(
        searches={"IAS": {"reference": "ias_o3a"}}, search={"GW5": "IAS", "GW6": "IAS"},
        sampler={"effective_samples": 500}, max_refits=0,
    )  # fmt: skip
    result = analysis.fit(progress=False)
    assert result.about["searches"]["IAS"]["reference"] == "ias_o3a"
    assert result.about["searches"]["(none named)"]["reference"] == SETTINGS["reference"]
    assert result.event("GW6", "astro")["mass_2"].min() < 3
