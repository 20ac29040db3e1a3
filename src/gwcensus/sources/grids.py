"""Evenly spread points, for integrals over θ."""

import numpy as np

from gwcensus.sources.samples import SPINS, Columns, FloatArray

SPIN_RANGES = dict(zip(SPINS, [(0, 1), (0, 1), (-1, 1), (-1, 1)], strict=True))


def midpoints(low: float, high: float, count: int) -> FloatArray:
    """The centres of `count` equal intervals between `low` and `high`."""
    return low + (high - low) * (np.arange(count) + 0.5) / count


def lattice(count: int, dimensions: int) -> FloatArray:
    """Rows of points that fill the unit cube evenly, for any `count`.

    They are multiples of the powers of the generalised golden ratio. scipy.stats.qmc would serve
    too, but importing it takes longer than most of the commands that need these points.
    """
    ratio = max(np.roots([1, *[0] * (dimensions - 1), -1, -1]).real)
    return (0.5 + np.outer(np.arange(1, count + 1), ratio ** -np.arange(1.0, dimensions + 1))) % 1


def spins_at(u: FloatArray) -> Columns:
    """Spin magnitudes and tilts, from four rows of numbers between 0 and 1."""
    ranges = zip(SPIN_RANGES.items(), u, strict=True)
    return {name: low + (high - low) * x for (name, (low, high)), x in ranges}
