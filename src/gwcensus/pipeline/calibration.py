"""The jobs of the `calibration` target."""

from collections.abc import Callable
from typing import Any

from gwcensus.config.project import Config
from gwcensus.pipeline.job import Stamp


def plan_calibration(
    config: Config, add: Callable[[str, str, dict[str, Any], list[Stamp]], Stamp]
) -> None:
    """`add(kind, name, settings, needs)` plans one job."""
