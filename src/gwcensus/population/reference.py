"""The preset reference populations Λ0, under which published p_astro are taken to hold.

`flat` and `log_flat` cover 3 ≤ m2 ≤ m1 ≤ 100 solar masses in the source frame, with flat spin
magnitudes on [0, 1] and isotropic spins. Their densities are in (m1, q, a1, a2, cos t1, cos t2).
The IAS search's references are mass models, which go with `flat_chi_eff`. No preset evolves.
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


def _flat_in_q(
    mass_1: FloatArray, mass_ratio: FloatArray,
    slope: float, primary: tuple[float, float], lightest: float,
) -> FloatArray:  # fmt: skip
    """p(m1) ∝ m1^-slope within the `primary` range, with q flat above `lightest`/m1."""
    (low, high), room = primary, np.maximum(1 - lightest / mass_1, 1e-12)
    inside = (low < mass_1) & (mass_1 <= high) & (mass_1 * mass_ratio >= lightest)
    area = (low ** (1 - slope) - high ** (1 - slope)) / (slope - 1)
    return np.where(inside, mass_1**-slope / (area * room), 0.0)


def ias_o1o2(mass_1: FloatArray, mass_ratio: FloatArray) -> FloatArray:
    """p(m1) ∝ m1^-2.35 from 5 to 50 solar masses, with q flat between 5/m1 and 1."""
    return _flat_in_q(mass_1, mass_ratio, 2.35, (5.0, 50.0), 5.0)


def ias_o3a(mass_1: FloatArray, mass_ratio: FloatArray) -> FloatArray:
    """p(m1) ∝ m1^-2 from 3 to 100 solar masses, with q flat between 1/m1 and 1."""
    return _flat_in_q(mass_1, mass_ratio, 2.0, (3.0, 100.0), 1.0)


def flat_chi_eff(chi_eff: FloatArray) -> FloatArray:
    """Flat in chi_eff between -1 and 1."""
    return 0.5 + 0 * chi_eff


PRESETS = {"flat": flat, "log_flat": log_flat}
"""The broad references, under which every result also gives p_astro."""
IAS = {"ias_o1o2": ias_o1o2, "ias_o3a": ias_o3a}
