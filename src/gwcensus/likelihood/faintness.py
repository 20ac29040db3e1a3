"""A rough measure of how hard a source is to detect, which serves to check a selection.

It never enters the likelihood. Its scale comes from the found injections, so only its dependence
on mass and redshift is assumed, and the checks allow for errors of tens of percent in that.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gwcensus.catalog.frames import chirp_mass
from gwcensus.sources.samples import Columns, FloatArray, Samples, quantiles

MASS_STEP = 0.25
"""Sources count as alike in mass within bins of this width in ln(chirp mass)."""


def faintness(theta: Columns) -> FloatArray:
    """1/SNR for an average orientation, up to a constant.

    The SNR is Mc^(5/6)/d in the inspiral, and falls above a detector-frame total mass of about 280
    solar masses. The luminosity distance d is within 7% of a constant times z·(1 + z)^0.6.
    """
    z, q = theta["redshift"], theta["mass_ratio"]
    mass_1 = theta["mass_1"] * (1 + z)
    in_band = (1 + (mass_1 * (1 + q) / 280) ** 2) ** -0.9
    return z * (1 + z) ** 0.6 / (chirp_mass(mass_1, q) ** (5 / 6) * in_band)


def broad_weights(samples: Samples) -> FloatArray:
    """Each sample's weight under a population that is flat in ln m1, q and the spins."""
    return samples.weight / samples.columns["mass_1"]


@dataclass(frozen=True)
class Faintness:
    """The faintness of events, beside that of the found injections with the same masses."""

    events: FloatArray
    """The median faintness of each event."""
    found: FloatArray
    """The faintness of each found injection."""
    weights: FloatArray
    """Weights that give the found injections the events' masses. All are 0 if no injection has an
    event's mass."""

    @classmethod
    def compare(cls, events: list[Samples], found: Samples, evolution: FloatArray) -> Self:
        """Match the found injections to the events in mass. `evolution` is R(z)/R(0) at each."""
        medians = [
            [quantiles(f(each.columns), broad_weights(each), 0.5) for f in (faintness, _mass_bin)]
            for each in events
        ]
        typical, event_bins = np.reshape(medians, (-1, 2)).T
        bins, weights = _mass_bin(found.columns).astype(int), broad_weights(found) * evolution
        wanted = np.bincount(event_bins.astype(int), minlength=bins.max() + 1)
        weights *= wanted[bins] / np.bincount(bins, weights)[bins].clip(1e-300)
        return cls(typical, faintness(found.columns), weights)

    @property
    def scale(self) -> float:
        """The median faintness of a detection."""
        return float(quantiles(self.found, self.weights, 0.5))

    def share_louder(self, value: float) -> float:
        """The share of detections whose faintness is below `value`."""
        return float(self.weights[self.found < value].sum() / self.weights.sum())

    def detected(self, theta: Columns) -> FloatArray:
        """Each source's rough chance of detection, which errs low beyond the median faintness."""
        return 0.5 ** ((faintness(theta) / self.scale) ** 3)


def _mass_bin(theta: Columns) -> FloatArray:
    """The number of each source's bin in source-frame chirp mass."""
    chirp = chirp_mass(theta["mass_1"], theta["mass_ratio"])
    return np.log(np.maximum(chirp, 1)) // MASS_STEP
