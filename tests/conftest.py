import os
from pathlib import Path

import pytest
from hypothesis import settings

from gwcensus.sources.cosmology import Cosmology

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cosmology():
    return Cosmology.tabulate("Planck15")


@pytest.fixture(scope="session")
def real_data():
    """A folder of public LVK, OGC and IAS files; tests that need it skip without it."""
    folder = os.environ.get("GWCENSUS_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("GWCENSUS_TEST_DATA is not set")
    return Path(folder).resolve()
