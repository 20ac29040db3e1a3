"""The jobs of the `calibration` target."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gwcensus.config.calibration import Calibration
from gwcensus.config.project import Config
from gwcensus.errors import InputError
from gwcensus.files import checksum
from gwcensus.pipeline.checks import collecting
from gwcensus.pipeline.job import Stamp
from gwcensus.population.fixed import fixed_population
from gwcensus.population.population import Population
from gwcensus.population.prior import Prior

MOST_FREE = 8
"""Importance sampling needs too many points in more dimensions."""


def plan_calibration(
    config: Config, add: Callable[[str, str, dict[str, Any], list[Stamp]], Stamp]
) -> None:
    """`add(kind, name, settings, needs)` plans one job."""
    calibration, files = config.calibration, set()
    _check(calibration)

    def identify(model: Path) -> str:
        files.add(checksum(model))
        return str(model)

    dumped = calibration.model_dump(
        mode="json", exclude={"catalogs", "batch"}, context={"identify": identify}
    )
    shared = {"calibration": dumped, "files": sorted(files), "seed": config.seed}
    shared["max_redshift"] = config.max_redshift
    batches = []
    for first in range(0, calibration.catalogs, calibration.batch):
        end = min(first + calibration.batch, calibration.catalogs)
        batches.append(add("mocks", f"{first:05}", shared | {"catalogs": [first, end]}, []))
    add("calibration", "all", shared, batches)


def _check(settings: Calibration) -> None:
    problems: list[str] = []
    with collecting(problems, "calibration: "):
        population = Population.choose(settings.population)
        free = Prior.build(population, settings.priors, settings.constraints).names
        if not 0 < len(free) <= MOST_FREE:
            raise InputError(
                f"{len(free)} parameters are free; under `priors`, leave from 1 to {MOST_FREE} "
                "free and fix the rest."
            )
    with collecting(problems, "calibration.reference: "):
        fixed_population(settings.reference)
    if problems:
        raise InputError(*problems)
