import pytest

from gwcensus.config.calibration import GWTC3_LIKE, Calibration
from gwcensus.validation.catalogs import Simulator


@pytest.fixture(scope="session")
def simulator():
    return Simulator.of(Calibration(), 1.9)


@pytest.fixture(scope="session")
def truth(simulator):
    """The default calibration's reference population."""
    return simulator.prior.fixed | GWTC3_LIKE
