"""Found injections from noise curves, made in shards that can run as separate jobs."""

from collections.abc import Sequence

import numpy as np

from gwcensus.config.selection import DAYS_PER_YEAR, Simulation
from gwcensus.errors import InputError
from gwcensus.seeds import derive_seed
from gwcensus.selection.kernel import OUTPUTS, Survey, observe
from gwcensus.selection.proposal import SHARES, proposal_density, proposal_quantiles
from gwcensus.selection.snr_table import SnrTable
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.samples import COORDINATES, FloatArray, Samples, joined

BLOCK = 2**17
"""Draws held in memory at once."""


def simulate(
    settings: Simulation,
    table: SnrTable,
    cosmology: Cosmology,
    max_redshift: float,
    seed: int,
    shard: int,
) -> Samples:
    """The found injections of one shard, counted from 0, with their observed network `snr`.

    Weights are V(z)·T/(M·p_draw) in Gpc³ yr with M the draws of all shards, so shards add.
    """
    survey = plan_survey(settings, table, cosmology, max_redshift)
    key = np.uint64(derive_seed(seed, "injections"))
    start, stop = (settings.draws * index // settings.shards for index in (shard, shard + 1))
    out, found = np.empty((BLOCK, len(OUTPUTS))), np.empty(BLOCK, bool)
    blocks = []
    for first in range(start, stop, BLOCK):
        size = min(BLOCK, stop - first)
        observe(survey, key, first, out, found[:size])
        blocks.append(out[:size][found[:size]])
    values = dict(zip(OUTPUTS, np.concatenate(blocks).T, strict=True))
    density = values["density"] * proposal_density(survey.quantiles, values)
    weight = cosmology.spacetime_element(values["redshift"]) / (settings.draws * density)
    info = {
        "kind": "simulated",
        "drawn": settings.draws,
        "min_snr": settings.min_snr,
        "waveform": settings.waveform,
        "runs": list(settings.runs),
        "live_time": settings.coverage().live_time,
        "mass_range": list(settings.mass_range),
        "max_redshift": max_redshift,
    }
    columns = {name: values[name] for name in (*COORDINATES, "snr")}
    return Samples(columns, weight, stop - start, info)


def merge(shards: Sequence[Samples]) -> Samples:
    """All the shards of one simulation, given in order, as one set."""
    info = shards[0].info
    if sum(shard.drawn for shard in shards) != info["drawn"]:
        raise ValueError("merge needs every shard of the simulation, once")
    columns, weight = joined(shards)
    if not len(weight):
        raise InputError(
            f"None of {info['drawn']:,} simulated sources reached an SNR of {info['min_snr']:g}; "
            "check the noise curves and mass_range, or raise 'draws'."
        )
    return Samples(columns, weight, info["drawn"], info | {"found": len(weight)})


def plan_survey(
    settings: Simulation, table: SnrTable, cosmology: Cosmology, max_redshift: float
) -> Survey:
    """The tables that the compiled loop reads."""
    years = np.array([settings.runs[name].days for name in sorted(settings.runs)]) / DAYS_PER_YEAR
    scale = np.array([_redshift_scale(table, run, settings.min_snr) for run in range(len(years))])
    # A run's share of the draws follows its share of the detections.
    share = years * scale.max(axis=(1, 2)) ** 3
    z = np.linspace(0, max_redshift, 4096).clip(1e-9)
    return Survey(
        **vars(table),
        quantiles=proposal_quantiles(settings.mass_range),
        redshift_scale=scale,
        component_share=SHARES,
        run_share=share / share.sum(),
        years=years,
        distance_per_redshift=cosmology.luminosity_distance(z) / z,
        max_redshift=float(max_redshift),
        min_mass=float(settings.mass_range[0]),
        min_snr=float(settings.min_snr),
    )


def _redshift_scale(table: SnrTable, run: int, min_snr: float) -> FloatArray:
    """A redshift just beyond a run's horizon for binaries without spin, by ln q and ln M.

    It is the horizon over 3000 Mpc, levelling off at 2. Only the variance depends on it: a
    smaller scale wastes fewer draws, but gives large weights to the sources that noise lifts.
    """
    _, _, spins_1, spins_2, _ = table.log_snr.shape
    log_snr = table.log_snr[table.curve[table.run == run], :, spins_1 // 2, spins_2 // 2]
    horizon = np.sqrt(np.exp(2 * log_snr.astype(float)).sum(axis=0)) / min_snr
    return horizon / (3000 + horizon / 2)
