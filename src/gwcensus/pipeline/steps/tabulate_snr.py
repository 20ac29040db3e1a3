"""Tabulate optimal SNRs for a simulated selection."""

from gwcensus.config.selection import Simulation
from gwcensus.pipeline.job import Job
from gwcensus.selection.snr_table import SnrTable


def run(job: Job) -> None:
    simulation = Simulation.model_validate(job.located(job.settings["simulation"]))
    SnrTable.tabulate(simulation).save(job.output)
