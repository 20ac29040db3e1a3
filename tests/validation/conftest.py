import pytest

from gwcensus.config.calibration import GWTC3_LIKE, Calibration
from gwcensus.validation.catalogs import Simulator


@pytest.fixture(scope="session")
def simulator():
    return Simulator.of(Calibration(noise=10, fainter=100), 1.9)


@pytest.fixture(scope="session")
def truth(simulator):
    """A population like GWTC-3's."""
    return simulator.prior.fixed | GWTC3_LIKE
