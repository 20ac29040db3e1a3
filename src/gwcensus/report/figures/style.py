"""The look that all figures share."""

import io
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatterSciNotation, LogLocator, MaxNLocator

from gwcensus.files import replacing
from gwcensus.results.data import ResultData
from gwcensus.sources.samples import FloatArray

BLUE, ORANGE, GREEN, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#666666"
_COLOURS = (BLUE, ORANGE, GREEN, RED, "#CC79A7", "#56B4E9", "#000000")
"""Okabe and Ito's palette for colour-blind readers. Dashes and markers differ as well."""
_DASHES = ("solid", (0, (4, 1.5)), (0, (5, 1.3, 1, 1.3)), (0, (1, 1.2)))

_SETTINGS = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.titley": 1,  # placing titles automatically is slow
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "savefig.dpi": 150,
}
WIDTH = 7.2
"""The width of a figure in inches, which is that of a journal page."""


class Pen(NamedTuple):
    """The colour, dashes and marker with which one thing is drawn."""

    color: str
    linestyle: Any = "solid"
    marker: str = "o"

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.color, "linestyle": self.linestyle}


Pens = dict[str, Pen]


def pens(results: Sequence[ResultData]) -> Pens:
    """Give each analysis, by name, a pen that it keeps in every figure."""
    styles = zip(cycle(_COLOURS), cycle(_DASHES), cycle("osD^v"), strict=False)
    return {result.name: Pen(*style) for result, style in zip(results, styles, strict=False)}


def styled() -> AbstractContextManager[None]:
    """A context in which our settings hold, whatever the user's matplotlibrc says."""
    return matplotlib.style.context(["default", _SETTINGS])


class Sheet(Figure):
    """A figure that needs no pyplot, keeps its style when saved, and shows in a notebook."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with styled():
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        self.savefig(png := io.BytesIO(), format="png", dpi=110)
        return png.getvalue()


def literal(text: str) -> str:
    """Escape a user's text, so that matplotlib does not read it as mathematics."""
    return text.replace("$", r"\$")


def shortened(text: str, most: int = 22) -> str:
    return literal(text if len(text) <= most else f"{text[: most - 1]}…")


def sheet(
    results: Sequence[ResultData],
    shape: tuple[int, int],
    height: float,
    legend: Sequence[tuple[str, dict[str, Any]]] = (),
    *,
    title: str = "",
    width: float = WIDTH,
    left: float = 0.7,
    right: float = 0.2,
    gaps: tuple[float, float] = (0.75, 0.65),
    below: float = 0.5,
    **grid: Any,
) -> tuple[Sheet, Any]:
    """A figure with its title, legend and notice, and a grid for its panels.

    Lengths are in inches, and `height` is that of one row. Margins are set by hand, since
    matplotlib's layout engines would double the time that a figure takes.
    """
    rows, columns = shape
    across = _legend_columns([text for text, _ in legend], width)
    notice = textwrap.wrap(max(each.notice for each in results), int(width * 19))
    heading = 0.26 * bool(title)
    top = 0.25 + heading + 0.19 * -(-len(legend) // across)
    bottom = below + 0.12 * len(notice) + 0.05
    total = top + rows * height + (rows - 1) * gaps[1] + bottom
    figure = Sheet((width, total))
    if title:
        figure.text(0.5, 1 - 0.08 / total, literal(title), ha="center", va="top", weight="bold")
    if legend:
        figure.legend(
            [Line2D([], [], **style) for _, style in legend],
            [literal(text) for text, _ in legend],
            loc="upper center", bbox_to_anchor=(0.5, 1 - heading / total), ncols=across,
            handlelength=2.6, columnspacing=1.4, borderaxespad=0.2,
        )  # fmt: skip
    figure.text(
        0.5, 0.04 / total, "\n".join(notice), ha="center", va="bottom", size=6.5, color=GREY
    )
    panel = (width - left - right - (columns - 1) * gaps[0]) / columns
    return figure, figure.add_gridspec(
        rows, columns, left=left / width, right=1 - right / width, bottom=bottom / total,
        top=1 - top / total, wspace=gaps[0] / panel, hspace=gaps[1] / height, **grid,
    )  # fmt: skip


def _legend_columns(texts: list[str], width: float) -> int:
    """The most columns in which a legend with these texts fits a width, in inches."""
    sizes = np.array([0.5 + 0.064 * len(text) for text in texts])
    counts = range(len(texts), 1, -1)
    return next((n for n in counts if sum(map(max, np.array_split(sizes, n))) < width), 1)


def panels(figure: Figure, grid: Any) -> Iterator[Axes]:
    """Yield a grid's axes in reading order, each made only when it is asked for."""
    for i in range(grid.nrows * grid.ncols):
        yield place_labels(figure.add_subplot(grid[i]), 0.26, 0.42)


def place_labels(axes: Axes, below: float, beside: float) -> Axes:
    """Put the axis labels this many inches out, which saves measuring every tick."""
    width, height = np.divide(axes.bbox.size, axes.figure.dpi)
    axes.xaxis.set_label_coords(0.5, -below / height)
    axes.yaxis.set_label_coords(-beside / width, 0.5)
    return axes


def lines(results: Sequence[ResultData], pens: Pens) -> list[tuple[str, dict[str, Any]]]:
    """The legend's entries for analyses drawn as curves."""
    return [(result.name, pens[result.name].line) for result in results]


def band(
    axes: Axes, x: FloatArray, curves: FloatArray, pen: Pen, alpha: float = 0.16
) -> FloatArray:
    """Shade the central 90% of the curves, and return its upper edge."""
    low, high = np.quantile(curves, [0.05, 0.95], axis=0)
    axes.fill_between(x, low, high, color=pen.color, alpha=alpha, linewidth=0)
    axes.plot(x, low, x, high, linewidth=0.5, alpha=0.8, **pen.line)
    return high


def plain_log(axes: Axes, which: str, low: float, high: float) -> None:
    """Make the x or y axis logarithmic, with ticks such as 5, 10, 20."""
    axes.set(**{f"{which}scale": "log", f"{which}lim": (low, high)})
    steps = LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,))
    ticks = (steps if high > 6 * low else MaxNLocator(4)).tick_values(low, high)
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_ticks([tick for tick in ticks if low <= tick <= high])
    axis.set_ticks([], minor=True)
    axis.set_major_formatter("{x:g}" if high < 1e5 else LogFormatterSciNotation())


def save_figure(figure: Figure, stem: Path, subject: str = "") -> None:
    """Write PDF and PNG. With no date in them, the same results give the same bytes."""
    for suffix, undated in {"pdf": {"CreationDate": None}, "png": {}}.items():
        with replacing(Path(f"{stem}.{suffix}")) as partial:
            figure.savefig(
                partial, format=suffix, metadata=undated | ({"Subject": subject} if subject else {})
            )
