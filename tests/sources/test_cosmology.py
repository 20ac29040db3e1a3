import numpy as np
import pytest
from astropy.cosmology import FlatwCDM, Planck15

from gwcensus.population.fixed import fixed_population, log_flat_box
from gwcensus.sources.cosmology import Cosmology

WCDM = {"H0": 72, "Om0": 0.25, "w0": -0.8}


@pytest.mark.parametrize(("setting", "peer"), [("Planck15", Planck15), (WCDM, FlatwCDM(**WCDM))])
def test_the_table_matches_astropy(setting, peer, tmp_path):
    Cosmology.tabulate(setting).save(tmp_path / "table.npz")
    table, z = Cosmology.load(tmp_path / "table.npz"), np.geomspace(1e-3, 20, 30)
    distance = peer.luminosity_distance(z).value
    volume = 4e-9 * np.pi * peer.differential_comoving_volume(z).value
    slope = (
        peer.luminosity_distance(z * 1.0001).value - peer.luminosity_distance(z * 0.9999).value
    ) / (2e-4 * z)
    assert table.luminosity_distance(z) == pytest.approx(distance, rel=1e-6)
    assert table.redshift(distance) == pytest.approx(z, rel=1e-6)
    assert table.volume_element(z) == pytest.approx(volume, rel=2e-6)
    assert table.distance_slope(z) == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize(
    "population",
    [
        fixed_population("flat"),
        fixed_population("log_flat"),
        log_flat_box((3, 100), (1, 3)),
        log_flat_box((2, 9), (1, 5)),
    ],
)
def test_fixed_populations_integrate_to_one(population):
    step = np.log(100) / 2000
    masses = np.exp(step * (np.arange(2000) + 0.5))
    mass_1, mass_2 = np.meshgrid(masses, masses)
    density = population({"mass_1": mass_1, "mass_ratio": mass_2 / mass_1})
    triangle = (mass_2 < mass_1) + 0.5 * (mass_2 == mass_1)
    assert 4 * (density * triangle * mass_2).sum() * step**2 == pytest.approx(1, abs=2e-3)
