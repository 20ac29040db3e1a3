"""Each population's distribution of one quantity at a time, on a grid."""

from typing import NamedTuple

import numpy as np

from gwcensus.compiler.sums import Density, Sums
from gwcensus.population.population import Point, factor
from gwcensus.population.prior import Prior
from gwcensus.population.reach import mass_reach
from gwcensus.population.shapes import Value
from gwcensus.sources.grids import SPIN_RANGES, lattice, midpoints
from gwcensus.sources.samples import Columns, FloatArray, Samples, with_derived


class Spectrum(NamedTuple):
    positions: FloatArray
    values: FloatArray
    """[population, position]: a probability density at z = 0, or for redshift R(z)/R(0)."""


def spectra(prior: Prior, values: FloatArray, max_redshift: float) -> dict[str, Spectrum]:
    """By quantity. Masses are in the source frame, in solar masses."""
    population, (low, high) = prior.population, mass_reach(prior)
    low, high = 0.98 * low, 1.02 * high

    def masses(columns: Columns, point: Point) -> Value:
        return factor(population.mass, with_derived(columns), point)

    grids = {"mass_1": np.geomspace(low, high, 300), "mass_ratio": np.linspace(0.01, 1, 100)}
    across, spread = midpoints(0, 1, 256), np.exp(midpoints(np.log(low), np.log(high), 768))
    sets = [
        _slab(1 - low / m, mass_1=m, mass_ratio=1 - (1 - low / m) * across) for m in grids["mass_1"]
    ]
    sets += [
        _slab(spread * np.log(high / low), mass_1=spread, mass_ratio=q) for q in grids["mass_ratio"]
    ]
    found = _integrate(sets, grids, prior, values, masses)
    redshifts = np.linspace(0, max_redshift, 100)
    found["redshift"] = Spectrum(redshifts, prior.evolutions(redshifts, values))
    return found | _spins(prior, values, low, high)


def _slab(width: Value, **columns: Value) -> Samples:
    """Evenly spread points that integrate over a region of this (local) width."""
    *arrays, weight = np.broadcast_arrays(*columns.values(), 0.0, width)
    named = dict(zip([*columns, "redshift"], arrays, strict=True))
    return Samples(named, weight / len(weight), len(weight))


def _integrate(
    sets: list[Samples],
    grids: dict[str, FloatArray],
    prior: Prior,
    values: FloatArray,
    density: Density,
) -> dict[str, Spectrum]:
    """One set for each position of each grid, in order."""
    sums = Sums(sets, prior, density)
    table = np.array([sums(row)[:, 0] for row in values])
    parts = np.split(table, np.cumsum([len(grid) for grid in grids.values()])[:-1], axis=1)
    return {
        name: Spectrum(grid, part) for (name, grid), part in zip(grids.items(), parts, strict=True)
    }


def _spins(prior: Prior, values: FloatArray, low: float, high: float) -> dict[str, Spectrum]:
    """The spins that the model names, integrated over the rest by a lattice rule."""
    population = prior.population
    named = population.spin.coordinates
    ranges = {"chi_eff": (-1, 1)} if population.spin.is_of_chi_eff else SPIN_RANGES
    grids = {name: midpoints(*ranges[name], 80) for name in ranges if name in named}
    if not grids:
        return {}
    coupled = not {"mass_1", "mass_ratio", "mass_2", "chi_eff"}.isdisjoint(set(named) - set(grids))
    u = lattice(2048 if coupled else 256, len(ranges) + 2).T
    mass_1 = low * (high / low) ** u[0]
    others = {"mass_1": mass_1, "mass_ratio": 1 - (1 - low / mass_1) * u[1]}
    others |= {
        name: a + (b - a) * x for (name, (a, b)), x in zip(ranges.items(), u[2:], strict=True)
    }
    width = mass_1 - low if coupled else np.ones_like(mass_1)
    sets = [_slab(width, **others | {name: x}) for name, grid in grids.items() for x in grid]

    def density(columns: Columns, point: Point) -> Value:
        columns = with_derived(columns)
        spins = factor(population.spin, columns, point)
        return spins * factor(population.mass, columns, point) if coupled else spins

    found = _integrate(sets, grids, prior, values, density)
    return {
        name: Spectrum(x, y / (y.sum(axis=1, keepdims=True) * (x[1] - x[0])))
        for name, (x, y) in found.items()
    }
