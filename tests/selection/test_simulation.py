import subprocess
import sys
from dataclasses import replace

import lal
import lalsimulation
import numpy as np
import pytest
from scipy import stats

from gwcensus.config.selection import Simulation
from gwcensus.errors import InputError
from gwcensus.population import reference
from gwcensus.selection import simulation
from gwcensus.selection.orientations import projections
from gwcensus.selection.simulation import merge, simulate
from gwcensus.selection.snr_table import SnrTable
from gwcensus.selection.survey import horizon, optimal_snr
from gwcensus.sources.samples import effective_count

EARLY = {"curve": "aLIGOEarlyHighSensitivityP1200087"}
MID = {"curve": "aLIGOMidLowSensitivityP1200087"}
VIRGO = {"curve": "AdVEarlyHighSensitivityP1200087"}


def one_run(detectors, **settings):
    return Simulation(runs={"run": {"days": 365.25, "detectors": detectors}}, **settings)


def found_set(settings, cosmology, table=None, max_redshift=1.9, seed=1):
    table = table or SnrTable.tabulate(settings)
    shards = range(settings.shards)
    return merge([simulate(settings, table, cosmology, max_redshift, seed, i) for i in shards])


@pytest.fixture(scope="module")
def table():
    return SnrTable.tabulate(Simulation())


def direct_psd(detector, step):
    """S(f) from 20 to 2048 Hz, without the package's help."""
    f = np.arange(20, 2048, step)
    if detector.curve:
        series = lal.CreateREAL8FrequencySeries("", 0, 0, step, lal.Unit(), round(4096 / step))
        getattr(lalsimulation, f"SimNoisePSD{detector.curve}")(series, 10)
        return series.data.data[round(20 / step) :][: len(f)]
    values = np.interp(f, *np.loadtxt(detector.psd or detector.asd).T, right=np.inf)
    return values if detector.psd else values**2


def direct_strain(mass_1, q, z, chi_1, chi_2, cos_iota, cosmology, step, waveform="IMRPhenomXAS"):
    mass = mass_1 * (1 + z) * lal.MSUN_SI
    distance = cosmology.luminosity_distance(z) * 1e6 * lal.PC_SI
    strains = lalsimulation.SimInspiralChooseFDWaveform(
        *(mass, mass * q, 0, 0, chi_1, 0, 0, chi_2, distance, np.arccos(cos_iota), 0, 0, 0, 0),
        *(step, 20, 2048, 20, None, getattr(lalsimulation, waveform)),
    )
    return [each.data.data[round(20 / step) : round(2048 / step)] for each in strains]


def antenna(site, ra, dec, psi):
    return lal.ComputeDetAMResponse(lal.cached_detector_by_prefix[site].response, ra, dec, psi, 0)


def snr_errors(settings, cosmology, draws, step=0.125):
    """Relative errors of the optimal network SNR of found injections."""
    table = SnrTable.tabulate(settings)
    settings = settings.model_copy(update={"draws": draws})
    columns = found_set(settings, cosmology, table).columns
    angles = np.random.default_rng(7).random((4, len(columns["snr"])))
    power = np.zeros((len(table.log_snr), angles.shape[1]))
    np.add.at(power, table.curve, projections(table.response, angles) ** 2)
    tabulated = optimal_snr(table, cosmology, columns, power)(columns["redshift"])
    psds = {site: direct_psd(each, step) for site, each in settings.runs["run"].detectors.items()}
    errors = []
    for row in np.transpose([*columns.values(), tabulated, *angles]):
        mass_1, q, z, a_1, a_2, cos_1, cos_2, _, optimal, cos_iota, *u = row
        plus, cross = direct_strain(
            mass_1, q, z, a_1 * cos_1, a_2 * cos_2, cos_iota, cosmology, step, settings.waveform
        )
        power = 0
        for site, psd in psds.items():
            f_plus, f_cross = antenna(site, 2 * np.pi * u[1], np.arcsin(2 * u[0] - 1), np.pi * u[2])
            power += 4 * step * np.sum(np.abs(f_plus * plus + f_cross * cross) ** 2 / psd)
        errors.append(optimal / power**0.5 - 1)
    return np.abs(errors)


@pytest.mark.parametrize("waveform", ["IMRPhenomXAS", "IMRPhenomD"])
def test_snr_matches_direct_calls(cosmology, waveform):
    settings = one_run({"H1": EARLY, "L1": MID, "V1": VIRGO})
    errors = snr_errors(settings.model_copy(update={"waveform": waveform}), cosmology, 5000)
    assert len(errors) > 300
    assert np.quantile(errors, 0.99) < 0.01


@pytest.mark.parametrize(
    ("kind", "name"), [("psd", "GWTC1_GW150914_{}_PSD.dat"), ("asd", "aligo_O3actual_{}.txt")]
)
def test_snr_matches_direct_calls_in_measured_noise(cosmology, real_data, kind, name):
    detectors = {site: {kind: real_data / "psd" / name.format(site)} for site in ("H1", "L1")}
    assert np.quantile(snr_errors(one_run(detectors), cosmology, 4000), 0.99) < 0.01


def test_vt_is_the_whole_volume_when_nothing_is_missed(cosmology):
    from astropy.cosmology import Planck15

    loud = {"curve": "CosmicExplorerP1600143"}
    settings = one_run({"H1": loud, "L1": loud, "V1": loud}, draws=600_000)
    found = found_set(settings, cosmology, max_redshift=0.5)
    mass_1, q, z = (found.columns[name] for name in ("mass_1", "mass_ratio", "redshift"))
    # A rate rising as 1 + z undoes time dilation, which leaves the comoving volume.
    terms = found.weight * reference.flat(mass_1, q) * (1 + z)
    error = effective_count(terms) ** -0.5
    assert error < 0.015
    assert terms.sum() == pytest.approx(Planck15.comoving_volume(0.5).value / 1e9, rel=3 * error)


@pytest.mark.parametrize(("min_snr", "threshold"), [(8, 8), (5, 5), (6, 11)])
def test_vt_of_two_unlike_runs_matches_brute_force(cosmology, min_snr, threshold):
    settings = Simulation(
        runs={
            "b": {"days": 300, "detectors": {"L1": EARLY}},
            "a": {"days": 50, "detectors": {"H1": MID, "L1": EARLY, "V1": VIRGO}},
        },
        draws=1_200_000,
        min_snr=min_snr,
    )
    # The population is flat in this box of m1, q, z, a1, a2, cos t1 and cos t2.
    low, high = np.array([[20, 0.5, 0, 0, 0, -1, -1], [40, 1, 0.8, 0.6, 0.6, 1, 1]])
    found = found_set(settings, cosmology)
    points = np.column_stack(list(found.columns.values())[:7])
    inside = ((points > low) & (points < high)).all(axis=1) & (found.columns["snr"] > threshold)
    vt = found.weight[inside].sum() * high[2] / np.prod(high - low)

    random = np.random.default_rng(2)
    u = stats.qmc.Sobol(4, rng=random).random(1024).T
    angles = np.c_[2 * np.pi * u[0], np.arcsin(2 * u[1] - 1), np.pi * u[2]]
    cos_iota = u[3]
    sources = stats.qmc.scale(stats.qmc.Sobol(7, rng=random).random(2048), low, high)
    face_on = np.abs(
        [
            direct_strain(m, q, z, a_1 * c_1, a_2 * c_2, 1, cosmology, 1.0)[0]
            for m, q, z, a_1, a_2, c_1, c_2 in sources
        ]
    )
    expected = 0
    for run in settings.runs.values():
        observed = 0
        for site, detector in run.detectors.items():
            f_plus, f_cross = np.transpose([antenna(site, *row) for row in angles])
            snr = np.outer(
                np.sqrt(4 * face_on**2 @ (1 / direct_psd(detector, 1.0))),
                np.hypot(f_plus * (1 + cos_iota**2) / 2, f_cross * cos_iota),
            )
            observed += random.normal(snr) ** 2
        volume = high[2] * cosmology.spacetime_element(sources[:, 2])
        expected += run.days / 365.25 * np.mean(volume * (observed > threshold**2).mean(axis=1))
    assert vt == pytest.approx(expected, rel=0.03)


def test_shards_and_blocks_change_nothing(cosmology, table, monkeypatch):
    def run(block, shards, seed=1):
        monkeypatch.setattr(simulation, "BLOCK", block)
        found = found_set(Simulation(draws=100_001, shards=shards), cosmology, table, seed=seed)
        assert found.drawn == 100_001
        return np.array([*found.columns.values(), found.weight]).tobytes()

    assert run(8192, 1) == run(333, 1) == run(8192, 7) != run(8192, 1, seed=2)


def test_more_shards_than_injections_are_harmless(cosmology, table):
    few, many = (found_set(Simulation(draws=1000, shards=n), cosmology, table) for n in (1, 90))
    np.testing.assert_array_equal(few.weight, many.weight)


def test_the_horizon_is_never_too_near_and_seldom_too_far():
    cliff = np.geomspace(0.01, 3, 200)

    def snr(z, rows=slice(None)):
        return 0.3 / z / (1 + (z / cliff[rows]) ** 12)

    z = horizon(snr, np.ones(200), 0.25)
    assert ((snr(z) <= 1) | (z == 0.25)).all()
    assert np.median(snr(z)[cliff > 0.2]) > 0.99


def test_seeds_scatter_far_less_than_the_reported_variance(cosmology, table):
    logs, variances = [], []
    for seed in range(8):
        found = found_set(Simulation(draws=12 * 2**14, shards=1), cosmology, table, seed=seed)
        mass_1, q, a_1 = (found.columns[name] for name in ("mass_1", "mass_ratio", "a_1"))
        terms = found.weight * stats.norm.pdf(mass_1, 33, 5) * q**2 * stats.beta.pdf(a_1, 2, 4)
        terms *= found.columns["snr"] > 9.5
        logs.append(np.log(terms.sum()))
        variances.append(1 / effective_count(terms) - 1 / found.drawn)
    assert np.var(logs, ddof=1) < np.mean(variances) / 4


def test_default_draws_measure_the_reference_populations_well(cosmology, table):
    found = found_set(Simulation(), cosmology, table)
    mass_1, q = found.columns["mass_1"], found.columns["mass_ratio"]
    assert 0.97 * 2**16 < len(found) <= 2**16
    assert found.columns["snr"].min() > 8
    assert (mass_1 * q).min() >= 2
    for density in reference.PRESETS.values():
        assert effective_count(found.weight * density(mass_1, q)) > 8000


def test_merge_refuses_a_missing_shard_and_an_empty_set(cosmology, table):
    with pytest.raises(ValueError, match="every shard"):
        merge([simulate(Simulation(draws=1000), table, cosmology, 1.9, 1, 0)])
    deaf = replace(table, log_snr=table.log_snr - 60)
    with pytest.raises(InputError, match="None of 1,000"):
        found_set(Simulation(draws=1000), cosmology, deaf)


def test_a_shard_runs_from_saved_tables_without_slow_imports(cosmology, table, tmp_path):
    table.save(tmp_path / "table.npz")
    cosmology.save(tmp_path / "cosmology.npz")
    script = """
import sys
from gwcensus.selection.simulation import Cosmology, Simulation, SnrTable, simulate
tables = SnrTable.load("table.npz"), Cosmology.load("cosmology.npz")
print(simulate(Simulation(draws=5000), *tables, 1.9, 1, 0).weight.sum())
print("lal" in sys.modules or "astropy" in sys.modules or "numba" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    expected = simulate(Simulation(draws=5000), table, cosmology, 1.9, 1, 0).weight.sum()
    assert output.split() == [str(expected), "False"]
