"""Simulate one share of a selection's injections."""

from gwcensus.config.selection import Simulation
from gwcensus.pipeline.job import Job
from gwcensus.selection.simulation import simulate
from gwcensus.selection.snr_table import SnrTable
from gwcensus.sources.cosmology import Cosmology


def run(job: Job) -> None:
    settings = job.settings
    simulation = Simulation.model_validate(job.located(settings["simulation"]))
    table, cosmology = (
        SnrTable.load(job.input("tabulate_snr")),
        Cosmology.load(job.input("tabulate_cosmology")),
    )
    found = simulate(
        simulation, table, cosmology, settings["max_redshift"], settings["seed"], settings["shard"]
    )
    found.save(job.output)
