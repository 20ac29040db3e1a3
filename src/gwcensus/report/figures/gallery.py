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
from gwcensus.results.result import Result

MOST_EVENTS = 80
"""How many events get a saved figure, each of which takes a third of a second."""

_BANDS = "Curves are posterior predictive distributions at z = 0, and bands hold 90%."
_REGIONS = "Ever lighter shades are the 1, 2 and 3 sigma regions, which hold 39%, 86% and 99%."

CAPTIONS = {
    "overview": f"The distribution of primary mass. {_BANDS} Beside it, each marginal event's "
    "p_astro as published and as updated, or with no such event the distribution of mass ratio.",
    "mass_spectra": f"Source-frame primary mass and mass ratio. {_BANDS}",
    "spin_spectra": f"The primary's spin magnitude and tilt, or the effective spin. {_BANDS}",
    "rates": "The merger rate at z = 0, and the expected number of noise triggers.",
    "rate_redshift": "The comoving merger rate against redshift: its median and 90% band. Where "
    "the redshift model has no free parameter, its shape is an assumption.",
    "p_astro": "The probability that each marginal event is real, before and after the population "
    "is taken into account. Markers are the updated p_astro, and any bars hold 90% of its values "
    "across the posterior.",
    "corner": f"The posterior of the hyper-parameters. {_REGIONS}",
    "predictive": "Posterior predictive checks: the detections that the population predicts, and "
    "the events, each taking part with the probability that it is real. Bands hold 90%. A p-value "
    "below 0.05 suggests that the model misses something.",
    "influence": f"How far each event moves each parameter's mean, for at most {events.MOST_ROWS} "
    "events, strongest first. A pull is withheld where reweighting cannot give the posterior "
    "without the event: its Pareto k is beyond the dashed line, or it sets an edge of the "
    "population.",
    "monte_carlo": "Left: the Monte Carlo variance of ln L across the posterior, which should fall "
    "away before the cut at 1. Right: the information lost to it, by cause. The dashed line is the "
    "advised ceiling.",
    "convergence": "Nested sampling runs from left to right. It has converged if the posterior's "
    "weight has returned to zero.",
    "event": "One event's posterior. For a marginal event, the first row shows the effect of the "
    "chance that it is noise (Eq. 14 of arXiv:1912.09708). The last row shows the effect of the "
    f"population (Eqs. 44 and 45). Masses are in the source frame. {_REGIONS}",
}


class Plot(NamedTuple):
    name: str
    """Its path under results/figures, without a suffix."""
    kind: str
    """A key of `CAPTIONS`."""
    title: str
    make: Callable[[], Sheet]

    def draw(self) -> Sheet:
        with styled():
            return self.make()


def gallery(results: Sequence[Result], most_events: int | None = MOST_EVENTS) -> list[Plot]:
    """Nothing is drawn until it is asked for. Of too many events, the least certain are kept."""
    featured = contrasts.featured(results)
    names = sorted(featured, key=lambda name: featured[name].summary["p_astro"][name]["p_astro"])
    pen = pens(results)
    found = [*_population(results, pen), *_corners(results), *_diagnostics(results, pen)]
    return found + [
        Plot(f"events/{name}", "event", name, partial(events.event, featured[name], name))
        for name in names[:most_events]
    ]


def _population(results: Sequence[Result], pen: Pens) -> Iterator[Plot]:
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


def _corners(results: Sequence[Result]) -> Iterator[Plot]:
    """Two analyses at a time, since more sets of contours cannot be told apart."""
    for shown in contrasts.pairs(results) if results[1:] else [results]:
        groups: dict[str, dict[str, None]] = {}
        for result in shown:
            for group, names in result.summary["parameter_groups"].items():
                groups.setdefault(group, {}).update(dict.fromkeys(names))
        for group, members in groups.items():
            analyses = " and ".join(each.name for each in shown)
            title = f"{group.replace('_', ' ').capitalize()}: {analyses}"
            yield Plot(
                f"corner_{group}_{shown[-1].name}",
                "corner",
                title,
                partial(corner, shown, list(members)),
            )


def _diagnostics(results: Sequence[Result], pen: Pens) -> Iterator[Plot]:
    yield Plot(
        "monte_carlo",
        "monte_carlo",
        "Monte Carlo error",
        partial(diagnostics.monte_carlo, results, pen),
    )
    yield Plot(
        "convergence",
        "convergence",
        "Sampler convergence",
        partial(diagnostics.convergence, results, pen),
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


def save_figures(results: Sequence[Result], folder: Path, processes: int = 1) -> None:
    """Write each figure as PDF and PNG, with its caption as text."""
    shares = [(results, folder, slice(i, None, processes)) for i in range(processes)]
    with ProcessPoolExecutor(max(processes - 1, 1), multiprocessing.get_context("spawn")) as pool:
        others = [pool.submit(_save, *share) for share in shares[1:]]
        _save(*shares[0])
        for other in others:
            other.result()


def _save(results: Sequence[Result], folder: Path, share: slice) -> None:
    notice = results[0].notice
    for plot in gallery(results)[share]:
        save_figure(plot.draw(), folder / plot.name, notice)
        write_text(folder / f"{plot.name}.txt", f"{CAPTIONS[plot.kind]} {notice}".strip() + "\n")
