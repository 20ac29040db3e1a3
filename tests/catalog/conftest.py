import numpy as np
import pytest
from astropy.cosmology import Planck15

from gwcensus.catalog.event import Event
from gwcensus.catalog.reweight import prepare


@pytest.fixture(scope="session")
def binary():
    """Made-up posterior samples under bilby's names, with astropy's distances."""
    rng = np.random.default_rng(7)
    n = 400
    z, q = rng.uniform(0.1, 0.4, n), rng.uniform(0.4, 1, n)
    mass = rng.normal(35, 4, n)
    return {
        "mass_1_source": mass,
        "mass_2_source": mass * q,
        "mass_1": mass * (1 + z),
        "mass_2": mass * q * (1 + z),
        "redshift": z,
        "luminosity_distance": Planck15.luminosity_distance(z).value,
        "a_1": rng.uniform(0, 0.9, n),
        "a_2": rng.uniform(0, 0.9, n),
        "tilt_1": np.arccos(rng.uniform(-1, 1, n)),
        "tilt_2": np.arccos(rng.uniform(-1, 1, n)),
    }


@pytest.fixture
def load(cosmology):
    """Prepare a file as the event GW1, with the given cells in its row."""

    def load(path, **cells):
        return prepare(path, Event("GW1", source=str(path), **cells), cosmology, seed=1)

    return load
