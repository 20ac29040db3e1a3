"""Every figure that a set of analyses gets, with its name and caption."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gwcensus.files import write_text
from gwcensus.report import contrasts
from gwcensus.report.figures import diagnostics, events, population
from gwcensus.report.figures.corner import corner
from gwcensus.report.figures.style import Pens, Sheet, pens, save_figure, styled
from gwcensus.results.data import ResultData
from gwcensus.results.models import unrelated_parameters
from gwcensus.results.readings import method

MOST_EVENTS = 80
"""How many events get a saved figure, each of which takes a third of a second."""

_BANDS = (
    "Curves are posterior predictive distributions at z = 0, and bands hold 90%; both come from a "
    "few hundred of the posterior samples."
)
_REGIONS = "Ever lighter shades are the 1, 2 and 3 sigma regions, which hold 39%, 86% and 99%."

CAPTIONS = {
    "overview": f"The distribution of primary mass. {_BANDS} Beside it, each marginal event's "
    "p_astro as published and as updated, or with no such event the distribution of mass ratio.",
    "mass_spectra": f"Source-frame primary mass and mass ratio. {_BANDS}",
    "spin_spectra": f"The primary's spin magnitude and tilt, or the effective spin. {_BANDS}",
    "rates": "The merger rate at z = 0, and for any analysis with marginal events, the expected "
    "number of noise triggers.",
    "rate_redshift": "The comoving merger rate against redshift: its median and 90% band. Where "
    "the redshift model has no free parameter, its shape is an assumption, and beyond the "
    "farthest events it is an extrapolation.",
    "p_astro": "The probability that each marginal event is real, before and after the population "
    "is taken into account. Markers are the updated p_astro, and any bars hold 90% of its values "
    "across the posterior.",
    "corner": "The posterior of the hyper-parameters. Any thin dotted curves show the prior after "
    f"its constraints. {_REGIONS}",
    "predictive": "Posterior predictive checks: the detections that the population predicts, and "
    "the events, each taking part with the probability that it is real. Bands hold 90%. A p-value "
    "below 0.05 suggests that the model misses something.",
    "influence": f"How far each event moves each parameter's mean, for at most {events.MOST_ROWS} "
    "events, strongest first. A pull is withheld where reweighting cannot give the posterior "
    "without the event: its Pareto k is beyond the dashed line, or it sets an edge of the "
    "population.",
    "monte_carlo": "Left: the Monte Carlo variance of ln L across the posterior, which should fall "
    "away before the cut at the right-hand end. Right: the information lost to it, by cause. The "
    "dashed line is the advised ceiling.",
    "convergence": "The likelihood and the posterior's weight, against the share X of the prior "
    "that has a higher likelihood. In a converged fit the weight falls to zero on the right.",
    "event": "One event's posterior. For a marginal event, the first row shows the effect of the "
    "chance that it is noise (Eq. 14 of arXiv:1912.09708). The last row shows the effect of the "
    f"population (Eqs. 44 and 45). Masses are in the source frame. {_REGIONS}",
}


class Plot(NamedTuple):
    """A figure that has not been drawn yet."""

    name: str
    """Its path under results/figures, without a suffix."""
    kind: str
    """A key of `CAPTIONS`."""
    title: str
    make: Callable[[], Sheet]

    def draw(self) -> Sheet:
        """Draw the figure in the style that all of them share."""
        with styled():
            return self.make()


def gallery(results: Sequence[ResultData], most_events: int | None = MOST_EVENTS) -> list[Plot]:
    """List the figures of these analyses. Of over `most_events` events, keep the least certain."""
    featured = contrasts.featured(results)
    names = sorted(featured, key=lambda name: featured[name].summary["p_astro"][name]["p_astro"])
    pen = pens(results)
    found = [*_population(results, pen), *_corners(results), *_diagnostics(results, pen)]
    return found + [
        Plot(f"events/{name}", "event", name, partial(events.event, featured[name], name))
        for name in names[:most_events]
    ]


def _population(results: Sequence[ResultData], pen: Pens) -> Iterator[Plot]:
    """Yield the plots of the population: its spectra, its rates and the updated p_astro."""

    def plot(name: str, title: str, draw: Callable[..., Sheet], *arguments: object) -> Plot:
        return Plot(name, name, title, partial(draw, *arguments))

    yield plot("overview", "Overview", events.overview, results, pen)
    yield plot("mass_spectra", "Masses", population.spectra, results, pen, ["mass_1", "mass_ratio"])
    if spins := [
        q for q in ("a_1", "cos_tilt_1", "chi_eff") if any(q in each.spectra for each in results)
    ]:
        yield plot("spin_spectra", "Spins", population.spectra, results, pen, spins)
    yield plot("rates", "Rates", population.rates, results, pen)
    yield plot("rate_redshift", "Rate against redshift", population.rate_redshift, results, pen)
    if weighing := [each for each in results if each.marginal]:
        yield plot("p_astro", "p_astro before and after", events.p_astro, weighing, pen)


def _corners(results: Sequence[ResultData]) -> Iterator[Plot]:
    """A corner plot for each analysis's models, over the earlier analysis that is most like it.

    More sets of contours could not be told apart. Different models never share a plot.
    """
    plots: list[tuple[str, list[ResultData]]] = []
    for base, result in contrasts.pairs(results):
        unrelated = unrelated_parameters(base.about, result.about)
        for group, names in result.summary["parameter_groups"].items():
            alike = set(names) & set(base.summary["free_parameters"]) - unrelated
            plots.append(
                (group, [base, result] if alike and not unrelated & {*names} else [result])
            )
    first = results[0]
    covered = {group for group, shown in plots if shown[0] is first}
    plots[:0] = [(g, [first]) for g in first.summary["parameter_groups"] if g not in covered]
    for group, shown in plots:
        members = (name for r in shown for name in r.summary["parameter_groups"].get(group, ()))
        analyses = " and ".join(each.name for each in shown)
        yield Plot(
            f"corner_{group}_{shown[-1].name}",
            "corner",
            f"{group.replace('_', ' ').capitalize()}: {analyses}",
            partial(corner, shown, list(dict.fromkeys(members))),
        )


def _diagnostics(results: Sequence[ResultData], pen: Pens) -> Iterator[Plot]:
    """Yield the plots of Monte Carlo error, convergence, predictive checks and influence."""
    yield Plot(
        "monte_carlo",
        "monte_carlo",
        "Monte Carlo error",
        partial(diagnostics.monte_carlo, results, pen),
    )
    if traced := [each for each in results if method(each.summary) in ("auto", "nested")]:
        yield Plot(
            "convergence",
            "convergence",
            "Sampler convergence",
            partial(diagnostics.convergence, traced, pen),
        )
    for each in results:
        if each.summary["predictive_p_values"]:
            yield Plot(
                f"predictive_{each.name}",
                "predictive",
                f"Predictive checks: {each.name}",
                partial(diagnostics.predictive, each),
            )
        yield Plot(
            f"influence_{each.name}",
            "influence",
            f"Event influence: {each.name}",
            partial(events.influence, each),
        )


def save_figures(results: Sequence[ResultData], folder: Path, processes: int = 1) -> None:
    """Write each figure as PDF and PNG, with its caption as text."""
    # The other processes read a saved result themselves, since its pickle would hold every file.
    sources = [each.folder or each for each in results]
    with ProcessPoolExecutor(max(processes - 1, 1), multiprocessing.get_context("spawn")) as pool:
        others = [
            pool.submit(_save, sources, folder, slice(i, None, processes))
            for i in range(1, processes)
        ]
        _save(results, folder, slice(0, None, processes))
        for other in others:
            other.result()


def _save(sources: Sequence[ResultData | Path], folder: Path, share: slice) -> None:
    """Draw and save one process's share of the figures."""
    results = [
        ResultData.load(each.parents[1], each.name) if isinstance(each, Path) else each
        for each in sources
    ]
    notice = results[0].notice
    for plot in gallery(results)[share]:
        save_figure(plot.draw(), folder / plot.name, notice)
        write_text(folder / f"{plot.name}.txt", f"{CAPTIONS[plot.kind]} {notice}".strip() + "\n")
