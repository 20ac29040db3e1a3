"""The regions of θ in which no injection was found, though many were found next to them.

A set that is only sparse thins out gradually. A range that was left out ends at an edge. So a
point lies in a gap if some box around it is empty, while the box of twice the width holds so many
injections that chance would have left the inner one empty less than once in 100,000 times.
"""

from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from gwcensus.sources.samples import SPINS, Columns, FloatArray, with_derived

Mask = NDArray[np.bool_]

LOGARITHMIC = ("mass_1", "mass_2", "redshift")
PAIRED = ("mass_1", "mass_ratio", "redshift", *SPINS)
CHANCE = 1e-5
CELLS = {1: 480, 2: 40}
"""The number of cells along each coordinate, by the number of coordinates searched together."""


def in_gaps(found: Columns, sources: Columns) -> dict[tuple[str, ...], Mask]:
    """For each coordinate and pair of coordinates, which sources lie in a gap of the injections."""
    found, sources = with_derived(found), with_derived(sources)
    names = [name for name in (*PAIRED, "mass_2", "chi_eff") if name in found and name in sources]
    places = {name: _places(name, found[name], sources[name]) for name in names}
    groups = [*combinations(names, 1), *combinations([n for n in names if n in PAIRED], 2)]
    gaps = {}
    for group in groups:
        shape = (CELLS[len(group)],) * len(group)
        injected, asked = (
            np.ravel_multi_index([(x * shape[0]).astype(int) for x in side], shape)
            for side in zip(*(places[name] for name in group), strict=True)
        )
        counts = np.bincount(injected, minlength=np.prod(shape)).reshape(shape)
        gaps[group] = _gap_cells(counts).ravel()[asked]
    return gaps


def _places(name: str, found: FloatArray, sources: FloatArray) -> list[FloatArray]:
    """One coordinate of injections and of sources, as fractions of the range that both span."""
    values = np.concatenate([found, sources])
    if name in LOGARITHMIC:
        values = np.log(values)
    return np.split((values - values.min()) / (np.ptp(values) + 1e-9), [len(found)])


def _gap_cells(counts: NDArray[np.intp]) -> Mask:
    """Which cells of a histogram lie in a gap, for boxes of any size."""
    size = len(counts)
    totals = np.pad(counts, (1, 0))
    for axis in range(counts.ndim):
        totals = totals.cumsum(axis)

    def boxes(radius: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The injections within this many cells of each cell, and the number of those cells."""
        ends = [np.clip(np.arange(size) + step, 0, size) for step in (radius + 1, -radius)]
        corners = product((0, 1), repeat=counts.ndim)
        held = sum((-1) ** sum(c) * totals[np.ix_(*(ends[i] for i in c))] for c in corners)
        width = ends[0] - ends[1]
        return np.asarray(held), width if counts.ndim == 1 else np.outer(width, width)

    gaps = np.zeros(counts.shape, bool)
    for radius in np.unique(np.geomspace(1, size, 32).astype(int)) - 1:
        inner, inner_cells = boxes(radius)
        if inner.all():
            break
        outer, outer_cells = boxes(2 * radius + 1)
        gaps |= (inner == 0) & ((1 - inner_cells / outer_cells) ** outer < CHANCE)
    return gaps
