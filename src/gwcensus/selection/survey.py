"""A survey's runs and detectors: how they see a source, and how far away they would detect it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gwcensus.selection.orientations import projections
from gwcensus.selection.snr_table import SnrTable
from gwcensus.sources.cosmology import Cosmology
from gwcensus.sources.samples import FloatArray
from gwcensus.sources.sobol import sobol

ORIENTATIONS = 2**14
TYPICAL_MASS = 40.0
"""Views are drawn as they detect binaries of this detector-frame total mass, in solar masses."""


@dataclass(frozen=True)
class Views:
    """The ways in which a source may be seen: one for each run and each of many orientations.

    They are in order of how much they detect, so one evenly spread number can stand for the run
    and four angles.
    """

    power: FloatArray
    """By noise curve and view, the summed SNR² over that of a face-on source overhead."""
    detectors: NDArray[np.int64]
    """The number of detectors in each view."""
    chance: FloatArray
    """The probability with which each view is drawn."""
    years: FloatArray
    """The observing time that each view stands for."""

    @classmethod
    def survey(
        cls, table: SnrTable, years: FloatArray, reach: float, min_snr: float, seed: int
    ) -> Self:
        """The views of runs that last these `years`, for sources up to `reach` Mpc away."""
        angles = sobol(np.arange(ORIENTATIONS), 4, seed)
        squares = projections(table.response, angles) ** 2
        by_run = np.zeros((len(table.log_snr), len(years), ORIENTATIONS))
        np.add.at(by_run, (table.curve, table.run), squares)
        power = by_run.reshape(len(by_run), -1)
        run = np.repeat(range(len(years)), ORIENTATIONS)

        typical = table.at(np.ones(1), np.zeros(1), np.zeros(1))(np.array([TYPICAL_MASS]))
        horizon = np.sqrt((typical**2 * power).sum(axis=0)) / min_snr
        # Volume grows as distance cubed nearby, and more slowly at cosmological distances. A
        # floor under the chance keeps the weights of the poorest views bounded.
        volume = (1 / horizon + 1 / min(reach, 12_000)) ** -3
        chance, order = years[run] * (volume + 0.02 * volume.mean()), np.argsort(horizon)
        return cls(
            power[:, order],
            np.bincount(table.run)[run[order]],
            chance[order] / chance.sum(),
            years[run[order]] / ORIENTATIONS,
        )

    def pick(self, u: FloatArray) -> NDArray[np.intp]:
        """The index of a view for each uniform number."""
        return np.searchsorted(np.cumsum(self.chance[:-1]), u)


def optimal_snr(
    table: SnrTable, cosmology: Cosmology, columns: dict[str, FloatArray], power: FloatArray
) -> Callable[..., FloatArray]:
    """A function that gives these sources' network SNR without noise, from their redshifts.

    Its second argument may select some of the sources. `power` is that of each source's view.
    """
    q = columns["mass_ratio"]
    face_on = table.at(q, *(columns[f"a_{i}"] * columns[f"cos_tilt_{i}"] for i in (1, 2)))
    mass = columns["mass_1"] * (1 + q)

    def snr(z: FloatArray, rows: NDArray[np.intp] | slice = slice(None)) -> FloatArray:
        squares = power[:, rows] * face_on(mass[rows] * (1 + z), rows) ** 2
        return np.sqrt(squares.sum(axis=0)) / cosmology.luminosity_distance(z)

    return snr


def horizon(snr: Callable[..., FloatArray], needed: FloatArray, max_redshift: float) -> FloatArray:
    """A redshift just beyond that at which each source's `snr` falls to the `needed` one."""
    z = np.full(len(needed), min(0.2, max_redshift))
    excess, slope = np.log(snr(z) / needed), np.ones(len(needed))
    for _ in range(3):  # secant steps, since ln SNR is nearly linear in ln z
        moved = np.minimum(z * np.exp(np.clip(excess / slope, -5, 2)), max_redshift)
        now, step = np.log(snr(moved) / needed), np.log(moved / z)
        slope = np.divide(excess - now, step, out=slope, where=step != 0).clip(0.5, 50)
        z, excess = moved, now
    # Any sources that are still loud enough move out, so that no detection is ever lost.
    z = np.minimum(z * np.exp(np.clip(excess / slope, -5, 2) + 1e-3), max_redshift)
    rows, growth = np.flatnonzero(z < max_redshift), 1.01
    while len(rows := rows[(snr(z[rows], rows) > needed[rows]) & (z[rows] < max_redshift)]):
        z[rows], growth = np.minimum(z[rows] * growth, max_redshift), growth**2
    return z
