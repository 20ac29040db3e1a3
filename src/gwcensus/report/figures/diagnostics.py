"""Whether to trust a result: predictive checks, Monte Carlo error and the sampler's progress."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from gwcensus.report.figures.density import curve
from gwcensus.report.figures.style import (
    BLUE,
    ORANGE,
    RED,
    Pen,
    Pens,
    Sheet,
    band,
    lines,
    panels,
    place_labels,
    sheet,
    shortened,
)
from gwcensus.results.data import ResultData
from gwcensus.results.labels import latex
from gwcensus.results.readings import p_text
from gwcensus.updates.limits import MAX_BITS


def predictive(result: ResultData) -> Sheet:
    """Draw the cumulative distributions of the observed and the predicted detections."""
    p_values = result.summary["predictive_p_values"]
    parts = {"predicted": Pen(BLUE, (0, (4, 1.5))), "observed": Pen(ORANGE)}
    legend = [(name, pen.line) for name, pen in parts.items()]
    figure, grid = sheet(
        [result], (-(-len(p_values) // 3), 3), 1.4, legend, title=result.name, gaps=(0.25, 0.7)
    )
    for i, (name, axes) in enumerate(zip(p_values, panels(figure, grid), strict=False)):
        x = result.array(f"gwcensus/checks/{name}/positions")
        for part, pen in parts.items():
            curves = result.array(f"gwcensus/checks/{name}/{part}")
            band(axes, x, curves, pen, 0.18)
            axes.plot(x, curves.mean(axis=0), **pen.line)
        axes.set_title(p_text(p_values[name]), loc="left", size=8, pad=3)
        axes.set(
            xlabel=latex(name), xlim=(x[0], x[-1]), ylim=(0, 1), yticks=[] if i % 3 else [0, 0.5, 1]
        )
        axes.set_ylabel("" if i % 3 else "cumulative share")
        axes.xaxis.set_major_locator(MaxNLocator(4))
    return figure


def monte_carlo(results: Sequence[ResultData], pens: Pens) -> Sheet:
    """Draw the variance of ln L across each posterior, and the information that it costs."""
    height = max(2.2, 0.25 * len(results))
    figure, grid = sheet(results, (1, 2), height, lines(results, pens), gaps=(1.55, 0), left=0.5)
    variance, loss = panels(figure, grid)
    for result in results:
        shares = result.samples["variance"].to_numpy() / result.about["settings"]["max_variance"]
        x, density = curve(shares)
        variance.plot(x, density / density.max(), **pens[result.name].line)
    variance.set(
        xlabel=latex("variance") + " / max_variance",
        xlim=(0, 1),
        ylim=(0, None),
        ylabel="density",
        yticks=[],
    )
    place_labels(variance, 0.26, 0.08)

    errors = [each.summary["monte_carlo"] for each in results]
    parts = {
        "events": ([e["precision"] - e["precision_from_selection"] for e in errors], "0.25"),
        "injections": ([e["precision_from_selection"] for e in errors], "0.6"),
        "bias": ([e["accuracy"] for e in errors], "0.88"),
    }
    start = np.zeros(len(results))
    for name, (bits, shade) in parts.items():
        loss.barh(
            range(len(results)),
            bits,
            0.6,
            start,
            color=shade,
            edgecolor="black",
            linewidth=0.4,
            label=name,
        )
        start += bits
    loss.axvline(MAX_BITS, color=RED, linewidth=0.8, linestyle="dashed")
    loss.set_yticks(range(len(results)), [shortened(each.name, 20) for each in results])
    loss.set(
        xlabel="information lost [bits]",
        xlim=(0, 1.1 * max(start.max(), MAX_BITS)),
        ylim=(len(results) - 0.5, -0.5),
    )
    loss.legend(
        loc="lower center",
        bbox_to_anchor=(0.5, 0.99),
        ncols=3,
        handlelength=1,
        columnspacing=1,
        borderaxespad=0,
    )
    return figure


def convergence(results: Sequence[ResultData], pens: Pens) -> Sheet:
    """Draw ln L and the posterior's weight, against the prior volume that has a higher ln L."""
    figure, grid = sheet(results, (1, 2), 2.2, lines(results, pens))
    climb, mass = panels(figure, grid)
    floors = []
    for result in results:
        volume, likelihood, weight = result.array("gwcensus/trace").astype(float).T
        x = np.linspace(-volume[0], -volume[-1], min(len(volume), 150))
        gathered = np.interp(x, -volume, np.cumsum(weight))
        climb.plot(x, np.interp(x, -volume, likelihood), **pens[result.name].line)
        mass.plot(x, np.gradient(gathered, x), **pens[result.name].line)
        floors.append(np.interp(1, -volume, likelihood))
    climb.set(ylabel=latex("log_likelihood"), ylim=(min(floors), None))
    mass.set(ylabel=r"posterior weight per unit $\ln X$", ylim=(0, None))
    mass.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))  # longer ticks reach the label
    for axes in (climb, mass):
        axes.set(xlabel=r"$-\ln X$, for prior volume $X$", xlim=(0, None))
    return figure
