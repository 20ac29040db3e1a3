"""The distribution that the masses and spins of simulated sources are drawn from.

A found injection is worth most where the *detected* sources of some plausible population lie. So
the proposal mixes three such populations, the last of which covers everything. The choice changes
the Monte Carlo variance and nothing else.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from gwcensus.sources.samples import SPINS, Columns, FloatArray

Shape = Callable[[FloatArray], FloatArray]
BINS = 1024


class Component(NamedTuple):
    """One population of the mixture: a product of unnormalised densities, alike for both spins."""

    share: float
    mass_1: Shape
    mass_ratio: Shape
    magnitude: Shape
    cos_tilt: Shape


def _bump(x: FloatArray, centre: float, width: float) -> FloatArray:
    """A peak with tails heavy enough to keep every weight bounded."""
    return (1 + ((x - centre) / width) ** 2 / 5) ** -3


def _fitted_spins(a: FloatArray) -> FloatArray:
    """Spin magnitudes as fits find them: mostly small, but up to 0.6 if the events are few."""
    return 1.4 * _bump(a, 0.1, 0.13) + _bump(a, 0.45, 0.2)


# Shares that are powers of two give each component a complete set of Sobol points.
COMPONENTS = (
    Component(  # the peak of the mass spectrum
        share=0.5,
        mass_1=lambda m: _bump(np.log(m), np.log(33), 0.22) / m,
        mass_ratio=lambda q: q**5 + 0.2 * q,
        magnitude=_fitted_spins,
        cos_tilt=lambda c: 1 + 0.5 * _bump(c, 1, 0.4),
    ),
    Component(  # the foot of a steep power law
        share=0.25,
        mass_1=lambda m: _bump(np.log(m), np.log(9.5), 0.35) / m,
        mass_ratio=lambda q: q**4 + 0.1 * q,
        magnitude=_fitted_spins,
        cos_tilt=lambda c: 1 + 0.5 * _bump(c, 1, 0.4),
    ),
    Component(  # the reference populations, whose VT enters every value of the likelihood
        share=0.25,
        mass_1=lambda m: np.minimum(m, 60) ** 2.5 / m + 400 / m,
        mass_ratio=lambda q: q + 0.2,
        magnitude=np.ones_like,
        cos_tilt=lambda c: 1 + 0.3 * c,
    ),
)
SHARES = np.array([component.share for component in COMPONENTS])
DRAWN = ("mass_1", "mass_ratio", *SPINS)


@cache
def _edges(mass_range: tuple[float, float]) -> FloatArray:
    """The edges of equally likely bins, by component and `DRAWN` coordinate.

    Draws are uniform within each bin, so their density is known exactly.
    """
    low, high = mass_range
    masses, ratios = np.geomspace(low, high, 4096), np.geomspace(low / high, 1, 4096)
    magnitudes, cosines = np.linspace(0, 1, 4096), np.linspace(-1, 1, 4096)
    return np.array(
        [
            [_quantiles(each.mass_1, masses), _quantiles(each.mass_ratio, ratios)]
            + 2 * [_quantiles(each.magnitude, magnitudes)]
            + 2 * [_quantiles(each.cos_tilt, cosines)]
            for each in COMPONENTS
        ]
    )


def propose(mass_range: tuple[float, float], uniform: Columns) -> tuple[Columns, FloatArray]:
    """Masses and spins, and their density in (m1, q, a1, a2, cos t1, cos t2).

    `uniform` has a number between 0 and 1 for each source's `component` and `DRAWN` coordinates.
    """
    quantiles = _edges(mass_range)
    component = np.searchsorted(np.cumsum(SHARES[:-1]), uniform["component"])
    columns, density = {}, SHARES[:, None]
    for name, edges in zip(DRAWN, quantiles.swapaxes(0, 1), strict=True):
        way, node = np.modf(uniform[name] * BINS)
        below, above = (edges[component, node.astype(int) + step] for step in (0, 1))
        x = columns[name] = below + way * (above - below)
        density = density / [BINS * np.diff(each)[each[1:-1].searchsorted(x)] for each in edges]
    return columns, density.sum(axis=0)


def _quantiles(shape: Shape, grid: FloatArray) -> FloatArray:
    """The edges of `BINS` equally likely bins of a density, over the range of a grid."""
    cumulative = np.append(0, np.cumsum(shape((grid[1:] + grid[:-1]) / 2) * np.diff(grid)))
    return np.interp(np.linspace(0, cumulative[-1], BINS + 1), cumulative, grid)
