"""Checking an analysis's settings against its events and its selection, before any work starts."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from gwcensus.catalog.event import Event
from gwcensus.compiler.trace import Expr
from gwcensus.config.analysis import AnalysisSettings
from gwcensus.config.project import SourceClass
from gwcensus.config.selection import Coverage, Selection, Simulation
from gwcensus.errors import InputError, collecting, suggest
from gwcensus.likelihood.counts import divergence
from gwcensus.population.checks import check_user_models
from gwcensus.population.fixed import fixed_population
from gwcensus.population.prior import Prior
from gwcensus.population.reach import check_reach, mass_reach
from gwcensus.population.reference import HIGH, LOW
from gwcensus.selection.injections import file_coverage
from gwcensus.selection.noise import inverse_psd
from gwcensus.sources.samples import COORDINATES


def members(analysis: AnalysisSettings, events: list[Event]) -> list[Event]:
    """An analysis's events, by name, so that the order of the table's rows changes nothing."""
    chosen = (e for e in events if analysis.catalogs is None or e.catalog in analysis.catalogs)
    return sorted((e for e in chosen if e.name not in analysis.exclude), key=lambda e: e.name)


def class_problems(classes: Mapping[str, SourceClass]) -> list[str]:
    """Everything that is wrong with the models of the source classes."""
    problems: list[str] = []
    for name, each in classes.items():
        with collecting(problems, f"classes.{name}: "):
            if each.model and (prior := fixed_population(each.model).prior):
                check_user_models(prior)
    return problems


def selection_coverage(selection: Selection, cosmology_name: str) -> Coverage:
    """What a selection covers. Its injection files and noise curves are checked on the way."""
    coverage = file_coverage(selection, cosmology_name)
    if simulation := selection.simulate:
        for detector in {d for run in simulation.runs.values() for d in run.detectors.values()}:
            inverse_psd(detector, simulation.low_frequency)
    return coverage


def analysis_problems(
    analysis: AnalysisSettings, events: list[Event] | None,
    coverage: Coverage, simulation: Simulation | None, max_redshift: float,
) -> list[str]:  # fmt: skip
    """Everything that is wrong with one analysis. `events` is None if they could not be read."""
    problems = list(_selection_problems(analysis, coverage, simulation, max_redshift))
    if events is not None:
        problems += _event_problems(analysis, events, coverage)
    with collecting(problems):
        _check_population(analysis, coverage)
    with collecting(problems, "reference: "):
        prior = fixed_population(analysis.reference or "flat").prior
        if prior:
            check_user_models(prior)
        if analysis.reference:
            check_reach(mass_reach(prior) if prior else (LOW, HIGH), coverage.mass_range)
    return problems


def _selection_problems(
    analysis: AnalysisSettings, coverage: Coverage, simulation: Simulation | None, limit: float
) -> Iterator[str]:
    """Yield what is wrong with the SNR threshold, and with `limit`, the project's max_redshift."""
    threshold = analysis.snr_threshold
    if simulation and threshold is None:
        yield "a simulated selection needs `snr_threshold`, the network SNR of a detection."
    elif simulation and threshold and threshold < simulation.min_snr:
        yield (
            f"snr_threshold is {threshold:g}, but the simulation keeps injections only above "
            f"{simulation.min_snr:g}; lower its `min_snr`."
        )
    elif threshold and not simulation:
        yield "snr_threshold is for simulated selections; set thresholds beside the injection file."
    if coverage.max_redshift and limit > coverage.max_redshift:
        yield (
            f"max_redshift is {limit:g}, but the injections end at {coverage.max_redshift:g}; "
            "lower it."
        )


def _letters(name: str) -> str:
    """A catalog's name without case, spaces or dashes. A point stays: GWTC-2.1 is not GWTC-21."""
    return re.sub(r"[\s_\u2010-\u2015\u2212-]", "", name.casefold())


def _event_problems(
    analysis: AnalysisSettings, events: list[Event], coverage: Coverage
) -> Iterator[str]:
    """Yield what is wrong with the choice of events, and with their p_astro and times."""
    chosen = members(analysis, events)
    for key, names, known in (
        ("catalogs", analysis.catalogs or [], {event.catalog for event in events}),
        ("exclude", analysis.exclude, {event.name for event in events}),
        ("refit", analysis.refit, {event.name for event in events}),
    ):
        for name in names:
            if name not in known:
                yield f"{key} names '{name}', which no event has. {suggest(name, sorted(known))}"
    spelt = {_letters(name): name for name in analysis.catalogs or ()}
    for other in sorted({event.catalog for event in events} - {*(analysis.catalogs or ())}):
        if meant := spelt.get(_letters(other)):
            yield f"it takes the catalog '{meant}', but some events have '{other}'; spell it alike."
    for event in events:
        if event.name in analysis.refit and event not in chosen:
            yield f"refit names '{event.name}', which `catalogs` or `exclude` already leaves out."
    if len(chosen) < 1 + bool(analysis.refit):
        yield "too few events are left in it; check `catalogs` and `exclude`."
    for event in chosen:
        if analysis.marginal_events and event.p_astro is None:
            yield f"{event.name} has no p_astro; fill it in, or set `marginal_events: false`."
        if (
            event.gps
            and coverage.spans
            and not any(a <= event.gps <= b for _, a, b in coverage.spans)
        ):
            runs = ", ".join(name for name, *_ in coverage.spans)
            yield (
                f"{event.name} (GPS {event.gps:.0f}) lies outside the runs that its selection "
                f"covers ({runs}); add its run to the selection, or list it under `exclude`."
            )
    p_astro = [event.p_astro if analysis.marginal_events else 1 for event in chosen]
    if chosen and (problem := divergence(p_astro, analysis.rate_prior, analysis.free_counts)):
        yield problem
    marginal = [
        event.name for event in chosen if event.p_astro is not None and 0 < event.p_astro < 1
    ]
    if analysis.marginal_events and marginal and not analysis.reference:
        yield (
            f"{marginal[0]} has a p_astro below 1, so `reference` must name the population under "
            "which that was computed: flat, log_flat, or a population at fixed parameters."
        )


def _check_population(analysis: AnalysisSettings, coverage: Coverage) -> None:
    """Refuse models and priors that cannot be sampled, or that reach past the injections."""
    prior = Prior.of(analysis)
    if not prior.names:
        raise InputError("every parameter is fixed, so there is nothing to sample; free one.")
    if analysis.sampler.nlive <= 2 * len(prior.names):
        raise InputError(
            f"sampler.nlive must exceed {2 * len(prior.names)}, twice the free parameters."
        )
    check_user_models(prior)
    if not all(model.is_built_in for model in prior.population.models):  # can it be compiled?
        point = prior.point(map(Expr.parameter, range(len(prior.names))))
        prior.allows(point)
        prior.population.density(dict.fromkeys(COORDINATES, np.array([0.4, 0.6])), point)
    check_reach(mass_reach(prior), coverage.mass_range)
