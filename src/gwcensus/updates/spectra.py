"""Each population's distribution of one quantity at a time, on a grid.

A value is the average of the density over the cell around its position. So a peak keeps its weight
even if it is narrower than a cell, and the trapezoid rule over a mass spectrum gives exactly 1.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gwcensus.compiler.sums import Sums
from gwcensus.population.population import Point, factor
from gwcensus.population.prior import Prior
from gwcensus.population.reach import mass_reach
from gwcensus.population.shapes import Value
from gwcensus.sources.grids import SPIN_RANGES, lattice, midpoints
from gwcensus.sources.samples import Columns, FloatArray, Samples, with_derived

TOLERANCE = 0.01
"""A mass spectrum whose cells add up to 1 less closely than this is integrated on more points."""
REFINEMENTS = (1, 4, 16)
"""The multiples of the usual number of points. The last resolves a peak of 0.01 solar masses."""


class Spectrum(NamedTuple):
    """The distribution of one quantity in each of several populations."""

    positions: FloatArray
    values: FloatArray
    """[population, position]: a probability density at z = 0, or for redshift R(z)/R(0)."""


def spectra(prior: Prior, values: FloatArray, max_redshift: float) -> dict[str, Spectrum]:
    """The spectra at each row of free parameters, by quantity.

    Masses are in the source frame, in solar masses.
    """
    low, high = mass_reach(prior)
    low, high = 0.98 * low, 1.02 * high

    def at_mass(start: float, end: float, refinement: int) -> Samples:
        across, inside = _square(128 * refinement)
        mass_1 = start + (end - start) * inside
        room = 1 - low / mass_1
        # The points crowd towards equal masses, as most populations do.
        return _cell(2 * across * room, mass_1=mass_1, mass_ratio=1 - room * across**2)

    def at_ratio(start: float, end: float, refinement: int) -> Samples:
        across, inside = _square(512 * refinement)
        mass_1, mass_ratio = low * (high / low) ** across, start + (end - start) * inside
        return _cell(mass_1 * np.log(high / low), mass_1=mass_1, mass_ratio=mass_ratio)

    redshifts = np.linspace(0, max_redshift, 100)
    return {
        "mass_1": _masses(prior, values, np.geomspace(low, high, 300), at_mass),
        "mass_ratio": _masses(prior, values, np.linspace(0.01, 1, 100), at_ratio),
        "redshift": Spectrum(redshifts, prior.evolutions(redshifts, values)),
        **_spins(prior, values, low, high),
    }


def _square(count: int) -> tuple[FloatArray, FloatArray]:
    """Points that fill the unit square, and that are equally spaced along each of its sides."""
    steps = midpoints(0, 1, count)
    return steps, steps[np.argsort(np.argsort(np.arange(count) * (np.sqrt(5) - 1) / 2 % 1))]


def _cell(width: Value, **columns: Value) -> Samples:
    """Points at z = 0 whose weights integrate over one cell. `width` is the Jacobian at each."""
    *arrays, weight = np.broadcast_arrays(*columns.values(), 0.0, width)
    named = dict(zip([*columns, "redshift"], arrays, strict=True))
    return Samples(named, weight / len(weight), len(weight))


def _masses(
    prior: Prior,
    values: FloatArray,
    positions: FloatArray,
    cell: Callable[[float, float, int], Samples],
) -> Spectrum:
    """One spectrum of the mass model. `cell` gives the points that average it between two edges."""

    def density(columns: Columns, point: Point) -> Value:
        return factor(prior.population.mass, with_derived(columns), point)

    edges = np.array([positions[0], *(positions[1:] + positions[:-1]) / 2, positions[-1]])
    table, rough = np.empty((len(values), len(positions))), np.ones(len(values), bool)
    for refinement in REFINEMENTS:
        if rough.any():
            sets = [cell(start, end, refinement) for start, end in pairwise(edges)]
            table[rough] = Sums(sets, prior, density).at(values[rough])[..., 0]
            rough = np.abs(table @ np.diff(edges) - 1) > TOLERANCE
    return Spectrum(positions, table / (table @ np.diff(edges))[:, None])


def _spins(prior: Prior, values: FloatArray, low: float, high: float) -> dict[str, Spectrum]:
    """The spectra of the spins that the model names, integrated over the rest by a lattice rule."""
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
    unit = dict(zip(ranges, u[2:], strict=True))
    others |= {name: a + (b - a) * unit[name] for name, (a, b) in ranges.items()}
    width = mass_1 - low if coupled else np.ones_like(mass_1)
    sets = [
        _cell(width, **others | {name: x + (grid[1] - grid[0]) * (unit[name] - 0.5)})
        for name, grid in grids.items()
        for x in grid
    ]

    def density(columns: Columns, point: Point) -> Value:
        columns = with_derived(columns)
        spins = factor(population.spin, columns, point)
        return spins * factor(population.mass, columns, point) if coupled else spins

    tables = np.split(Sums(sets, prior, density).at(values)[..., 0], len(grids), axis=1)
    return {
        name: Spectrum(x, y / (y.sum(axis=1, keepdims=True) * (x[1] - x[0])))
        for (name, x), y in zip(grids.items(), tables, strict=True)
    }
