"""The inferred population: spectra and rates."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from gwcensus.population.model import call
from gwcensus.report.figures.density import curve
from gwcensus.report.figures.style import Pens, Sheet, band, lines, panels, plain_log, sheet
from gwcensus.results.data import ResultData
from gwcensus.results.labels import RATE, UNITS, label, latex
from gwcensus.results.models import built_in
from gwcensus.sources.samples import FloatArray


def spectra(results: Sequence[ResultData], pens: Pens, quantities: Sequence[str]) -> Sheet:
    """Draw the analyses' spectra, in one panel for each quantity."""
    columns = min(len(quantities), 2)
    results = [each for each in results if any(name in each.spectra for name in quantities)]
    figure, grid = sheet(
        results, (-(-len(quantities) // columns), columns), 2.5, lines(results, pens)
    )
    for quantity, axes in zip(quantities, panels(figure, grid), strict=False):
        draw_spectrum(axes, [each for each in results if quantity in each.spectra], pens, quantity)
    return figure


def draw_spectrum(axes: Axes, results: Sequence[ResultData], pens: Pens, quantity: str) -> None:
    """Draw each posterior predictive distribution, which is the mean curve, and its 90% band."""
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


def _shade(results: Sequence[ResultData]) -> float:
    return min(0.2, 0.3 / len(results))


def rates(results: Sequence[ResultData], pens: Pens) -> Sheet:
    """Draw the local merger rate, and if any event may be noise, the expected count of noise."""
    weighing = [each for each in results if each.marginal]
    figure, grid = sheet(results, (1, 2 if weighing else 1), 2.3, lines(results, pens))
    rate, *noise = panels(figure, grid)
    for result in results:
        values, pen = result.samples["rate"].to_numpy(), pens[result.name]
        if (values > 0).any():
            x, density = curve(np.log(values[values > 0]))
            rate.plot(np.exp(x), density * np.mean(values > 0), **pen.line)
    ends = [each.summary["parameters"]["rate"] for each in results]
    if highest := max(end["q95"] for end in ends):
        plain_log(rate, "x", max(min(end["q05"] for end in ends) / 3, highest / 1e4), 3 * highest)
    rate.set(xlabel=latex("rate"), ylabel=r"density in $\ln R$", ylim=(0, None))
    if weighing:
        _noise_count(noise[0], weighing, pens)
    return figure


def _noise_count(axes: Axes, results: Sequence[ResultData], pens: Pens) -> None:
    """Draw the cumulative posterior of the expected number of noise triggers."""
    shares = np.linspace(0, 0.995, 200)
    for result in results:
        counts = np.quantile(result.samples["noise_count"], shares)
        axes.plot(counts, shares, **pens[result.name].line)
    axes.set(
        xlabel="expected noise triggers",
        ylabel="cumulative probability",
        xlim=(0, None),
        ylim=(0, 1),
    )


def rate_redshift(results: Sequence[ResultData], pens: Pens) -> Sheet:
    """Draw the median of R(z) and its 90% band, which at z = 0 are the table's rate."""
    figure, grid = sheet(results, (1, 1), 2.6, lines(results, pens))
    axes, medians = next(panels(figure, grid)), []
    for result in results:
        (z, curves), pen = _rate_curves(result), pens[result.name]
        band(axes, z, curves, pen, _shade(results))
        medians.append(np.median(curves, axis=0))
        axes.plot(z, medians[-1], **pen.line)
    axes.set(xlabel="redshift $z$", ylabel=f"$R(z)$ [${UNITS[RATE][1]}$]", xlim=(0, z[-1]))
    if highest := np.max(medians):
        # However steeply a rate falls or rises, every analysis's value today stays in view.
        today = [median[0] for median in medians if median[0] > 0]
        plain_log(axes, "y", min([max(np.min(medians), highest / 1e4), *today]) / 4, 4 * highest)
    return figure


def _rate_curves(result: ResultData) -> tuple[FloatArray, FloatArray]:
    """Redshifts, and R(z) there for each posterior sample."""
    (z, growth), samples = result.spectrum("redshift"), result.samples
    # Early results of format 1 hold only 400 curves, but a built-in model can give the rest.
    if len(growth) < len(samples) and (model := built_in(result.about).get("redshift")):
        columns = {name: values.to_numpy()[:, None] for name, values in samples.items()}
        growth = call(model.function, result.about["fixed"] | columns | {"redshift": z})
        growth = np.broadcast_to(growth, (len(samples), len(z)))
    return z, growth * samples["rate"].to_numpy()[: len(growth), None]
