"""The inferred population: spectra and rates."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from gwcensus.report.figures.density import curve
from gwcensus.report.figures.style import Pens, Sheet, band, lines, panels, plain_log, sheet
from gwcensus.results.labels import RATE, UNITS, label, latex
from gwcensus.results.result import Result


def spectra(results: Sequence[Result], pens: Pens, quantities: Sequence[str]) -> Sheet:
    """One panel for each quantity."""
    columns = min(len(quantities), 2)
    results = [each for each in results if any(name in each.spectra for name in quantities)]
    figure, grid = sheet(
        results, (-(-len(quantities) // columns), columns), 2.5, lines(results, pens)
    )
    for quantity, axes in zip(quantities, panels(figure, grid), strict=False):
        draw_spectrum(axes, [each for each in results if quantity in each.spectra], pens, quantity)
    return figure


def draw_spectrum(axes: Axes, results: Sequence[Result], pens: Pens, quantity: str) -> None:
    """The posterior predictive distribution, which is the mean, and the 90% band."""
    peaks, tops, ends = [], [], []
    for result in results:
        (x, curves), pen = result.spectrum(quantity), pens[result.name]
        tops.append(band(axes, x, curves, pen, _shade(results)).max())
        axes.plot(x, mean := curves.mean(axis=0), **pen.line)
        peaks.append(mean.max())
        ends += [x[0], x[-1]]
    axes.set(xlabel=latex(quantity), xlim=(min(ends), max(ends)))
    if quantity == "mass_1":
        top = 1.5 * max(*tops, *peaks)
        axes.set(yscale="log", ylim=(top * 3e-5, top), ylabel=r"$p(m_1)$ [$M_\odot^{-1}$]")
        axes.set_yticks([], minor=True)
        plain_log(axes, "x", min(ends), max(ends))
    else:
        # A band can diverge at an end of its range, which would flatten everything else.
        top = 1.05 * min(max(*tops, *peaks), 2.5 * max(peaks))
        axes.set(ylim=(0, top), ylabel=f"$p({label(quantity).symbol})$")
        axes.locator_params(nbins=5)


def _shade(results: Sequence[Result]) -> float:
    return min(0.2, 0.3 / len(results))


def rates(results: Sequence[Result], pens: Pens) -> Sheet:
    """The local merger rate, and the expected number of noise triggers."""
    figure, grid = sheet(results, (1, 2), 2.3, lines(results, pens))
    rate, noise = panels(figure, grid)
    for result in results:
        values, pen = result.samples["rate"].to_numpy(), pens[result.name]
        if (values > 0).any():
            x, density = curve(np.log(values[values > 0]))
            rate.plot(np.exp(x), density * np.mean(values > 0), **pen.line)

        shares = np.linspace(0, 0.995, 200)
        noise.plot(np.quantile(result.samples["noise_count"], shares), shares, **pen.line)
    ends = [each.summary["parameters"]["rate"] for each in results]
    if highest := max(end["q95"] for end in ends):
        plain_log(rate, "x", max(min(end["q05"] for end in ends) / 3, highest / 1e4), 3 * highest)
    rate.set(xlabel=latex("rate"), ylabel=r"density in $\ln R$", ylim=(0, None))
    noise.set(
        xlabel="expected noise triggers",
        ylabel="cumulative probability",
        xlim=(0, None),
        ylim=(0, 1),
    )
    return figure


def rate_redshift(results: Sequence[Result], pens: Pens) -> Sheet:
    """The median of R(z), and its 90% band."""
    figure, grid = sheet(results, (1, 1), 2.6, lines(results, pens))
    axes, medians = next(panels(figure, grid)), []
    for result in results:
        (z, growth), pen = result.spectrum("redshift"), pens[result.name]
        curves = growth * result.samples["rate"].to_numpy()[: len(growth), None]
        band(axes, z, curves, pen, _shade(results))
        medians.append(np.median(curves, axis=0))
        axes.plot(z, medians[-1], **pen.line)
    axes.set(xlabel="redshift $z$", ylabel=f"$R(z)$ [${UNITS[RATE][1]}$]", xlim=(0, z[-1]))
    if highest := np.max(medians):
        plain_log(axes, "y", max(np.min(medians), highest / 1e4) / 4, 4 * highest)
    return figure
