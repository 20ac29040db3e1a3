"""The distributions that simulated sources are drawn from.

A found injection is worth most where the *detected* sources of a plausible population lie. So each
density follows those of binary black holes, over a floor that covers its whole range. The choice
changes the Monte Carlo variance and nothing else.
"""

from collections.abc import Callable

import numpy as np

from gwcensus.population.samples import FloatArray

BINS = 1024


def proposal_quantiles(mass_range: tuple[float, float]) -> FloatArray:
    """Edges of equally likely bins, in rows for m1, q, a and cos t.

    The draws are uniform within each bin, so their density is known exactly.
    """
    low, high = mass_range
    return np.array(
        [
            _quantiles(_primary_mass, np.geomspace(low, high, 4096)),
            _quantiles(_mass_ratio, np.geomspace(low / high, 1, 4096)),
            _quantiles(_spin_magnitude, np.linspace(0, 1, 4096)),
            _quantiles(_cos_tilt, np.linspace(-1, 1, 4096)),
        ]
    )


def _bump(x: FloatArray, centre: float, width: float) -> FloatArray:
    return np.exp(-0.5 * ((x - centre) / width) ** 2)


def _primary_mass(mass: FloatArray) -> FloatArray:
    """Per ln m1: the peak of the spectrum, the foot of a steep power law, and a floor."""
    log = np.log(mass)
    return (_bump(log, np.log(34), 0.3) + 0.3 * _bump(log, np.log(9), 0.35) + 0.1) / mass


def _mass_ratio(q: FloatArray) -> FloatArray:
    return q**5 + 0.25 * q + 0.06


def _spin_magnitude(a: FloatArray) -> FloatArray:
    return _bump(a, 0.25, 0.2) + 0.15


def _cos_tilt(cosine: FloatArray) -> FloatArray:
    return 1 + 0.5 * _bump(cosine, 1, 0.4)


def _quantiles(density: Callable[[FloatArray], FloatArray], grid: FloatArray) -> FloatArray:
    cumulative = np.append(0, np.cumsum(density((grid[1:] + grid[:-1]) / 2) * np.diff(grid)))
    return np.interp(np.linspace(0, cumulative[-1], BINS + 1), cumulative, grid)
