"""The preset reference populations Λ0, under which published p_astro are taken to hold.

Both cover 3 ≤ m2 ≤ m1 ≤ 100 solar masses in the source frame, with flat spin magnitudes on [0, 1],
isotropic spins and a rate that does not evolve. Densities are in (m1, q, a1, a2, cos t1, cos t2).
"""

import numpy as np

from gwcensus.sources.samples import FloatArray

LOW, HIGH = 3.0, 100.0
ISOTROPIC = 0.25
"""Density of flat magnitudes and isotropic tilts, for both spins."""


def _inside(mass_1: FloatArray, mass_ratio: FloatArray) -> FloatArray:
    return np.where((mass_1 * mass_ratio >= LOW) & (mass_1 <= HIGH), ISOTROPIC, 0.0)


def flat(mass_1: FloatArray, mass_ratio: FloatArray) -> FloatArray:
    """Flat in m1 and m2."""
    return _inside(mass_1, mass_ratio) * 2 * mass_1 / (HIGH - LOW) ** 2


def log_flat(mass_1: FloatArray, mass_ratio: FloatArray) -> FloatArray:
    """Flat in ln m1 and ln m2."""
    return _inside(mass_1, mass_ratio) * 2 / (mass_1 * mass_ratio * np.log(HIGH / LOW) ** 2)


PRESETS = {"flat": flat, "log_flat": log_flat}
