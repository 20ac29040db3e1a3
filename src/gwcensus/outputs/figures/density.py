"""Densities of equally weighted samples, as smoothed histograms."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from gwcensus.outputs.figures.style import Pen
from gwcensus.population.samples import FloatArray

ENCLOSED = 1 - np.exp(-0.5 * np.array([3, 2, 1]) ** 2)
"""The probability inside the 3, 2 and 1 sigma contours of a two-dimensional normal."""


def _smoother(
    values: FloatArray, bins: int, power: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Grid points, each sample's nearest one, and a matrix that blurs counts on the grid.

    The width is Silverman's, and the blur is reflected at the ends, where priors often stop.
    """
    low, quarter, three_quarters, high = np.quantile(values, [0, 0.25, 0.75, 1]).tolist()
    step = (high - low or 1e-6 * max(abs(low), 1)) / (bins - 1)
    spread = min(float(values.std()), (three_quarters - quarter) / 1.34)
    width = max(spread * len(values) ** -power / step, 0.7)
    i = np.arange(bins)
    images = (i, -1 - i, 2 * bins - 1 - i)
    blur = np.sum([np.exp(-0.5 * ((i[:, None] - j) / width) ** 2) for j in images], axis=0)
    return (
        low + step * i,
        np.rint((values - low) / step).astype(int).clip(0, bins - 1),
        blur / blur.sum(axis=0),
    )


def curve(values: FloatArray, bins: int = 120) -> tuple[FloatArray, FloatArray]:
    """Positions across the samples' range, and the probability density there."""
    x, nearest, blur = _smoother(values, bins, 1 / 5)
    counts = np.bincount(nearest, minlength=bins).astype(float)
    counts[[0, -1]] *= 2  # the end points gather only half a step
    return x, blur @ counts / (len(values) * (x[1] - x[0]))


def surface(
    x: FloatArray, y: FloatArray, bins: int = 56
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """A density [y, x] on its two grids, and the heights that enclose `ENCLOSED` of the samples."""
    (xs, i, across), (ys, j, up) = _smoother(x, bins, 1 / 6.5), _smoother(y, bins, 1 / 6.5)
    counts = np.bincount(j * bins + i, minlength=bins**2).reshape(bins, bins).astype(float)
    counts[[0, -1]] *= 2
    counts[:, [0, -1]] *= 2
    density = up @ counts @ across.T
    return xs, ys, density, np.quantile(density[j, i], 1 - ENCLOSED)


def contours(axes: Axes, x: FloatArray, y: FloatArray, pen: Pen, log_x: bool = False) -> None:
    """The 1, 2 and 3 sigma regions, ever lighter."""
    xs, ys, density, heights = surface(np.log(x) if log_x else x, y)
    levels = np.append(heights, 2 * density.max()) * (1 + 1e-9 * np.arange(4))  # strictly rising
    shades = [to_rgba(pen.color, alpha) for alpha in (0.08, 0.24, 0.5)]
    drawn = axes.contourf(
        np.exp(xs) if log_x else xs, ys, density, levels, colors=shades, antialiased=True
    )
    drawn.set(edgecolor=[to_rgba(pen.color, alpha) for alpha in (0.45, 0.9, 1)], linewidth=0.5)
