"""Settings of the `calibration` target, which analyses many mock catalogs."""

from pydantic import Field

from gwcensus.config.base import Settings


class Calibration(Settings):
    """Mock catalogs with known truth."""

    catalogs: int = Field(200, ge=1)
    """How many."""
