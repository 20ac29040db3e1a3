"""Checking the configuration against the event table and the selections, before any job starts."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gwcensus.catalog.event import Event
from gwcensus.compiler.trace import Expr
from gwcensus.config.analysis import AnalysisSettings
from gwcensus.config.calibration import Calibration
from gwcensus.config.project import Config
from gwcensus.config.selection import Coverage
from gwcensus.errors import InputError, suggest
from gwcensus.population.checks import check_user_models
from gwcensus.population.fixed import fixed_population
from gwcensus.population.prior import Prior
from gwcensus.population.reach import check_reach, mass_reach
from gwcensus.population.reference import HIGH, LOW
from gwcensus.selection.injections import file_coverage
from gwcensus.selection.noise import inverse_psd
from gwcensus.sources.samples import COORDINATES

RESERVED = ("figures", "calibration")
"""Folders of results/ that are not analyses."""
MOST_FREE = 8
"""In a calibration; importance sampling needs too many points in more dimensions."""


@contextmanager
def collecting(problems: list[str], subject: str = "") -> Iterator[None]:
    """Add the block's problems to a list, each after the subject, and carry on."""
    try:
        yield
    except InputError as error:
        problems += [subject + problem for problem in error.problems]


def members(analysis: AnalysisSettings, events: list[Event]) -> list[Event]:
    """An analysis's events, by name, so that the order of the table's rows changes nothing."""
    chosen = (e for e in events if analysis.catalogs is None or e.catalog in analysis.catalogs)
    return sorted((e for e in chosen if e.name not in analysis.exclude), key=lambda e: e.name)


def find_problems(config: Config, events: list[Event] | None) -> list[str]:
    """Everything that is wrong. `events` is None if the table could not be read."""
    problems: list[str] = []
    if config.mirror and not config.mirror.is_dir():
        problems.append(f"mirror: there is no folder {config.mirror}; check the path.")
    for name, each in config.classes.items():
        with collecting(problems, f"classes.{name}: "):
            if each.model and (prior := fixed_population(each.model).prior):
                check_user_models(prior)
    with collecting(problems, "calibration: "):
        _check_calibration(config.calibration)
    with collecting(problems, "calibration.reference: "):
        fixed_population(config.calibration.reference)
    coverages = dict.fromkeys(config.selections, Coverage())
    cosmology = config.cosmology if isinstance(config.cosmology, str) else "flat wCDM"
    for name, selection in config.selections.items():
        with collecting(problems, f"selections.{name}: "):
            coverages[name] = file_coverage(selection, cosmology)
            if simulation := selection.simulate:
                for detector in {
                    d for run in simulation.runs.values() for d in run.detectors.values()
                }:
                    inverse_psd(detector, simulation.low_frequency)
    folded = [name.casefold() for name in config.analyses]
    for name, analysis in config.analyses.items():
        coverage = coverages.get(analysis.selection, Coverage())
        found = list(_selection_problems(analysis, config, coverage))
        if name.casefold() in RESERVED or folded.count(name.casefold()) > 1:
            found.append("its folder in results/ would clash with another; rename it.")
        if events is not None:
            found += _event_problems(analysis, events, coverage)
        with collecting(found):
            _check_population(analysis, coverage)
        with collecting(found, "reference: "):
            prior = fixed_population(analysis.reference or "flat").prior
            if prior:
                check_user_models(prior)
            if analysis.reference:
                check_reach(mass_reach(prior) if prior else (LOW, HIGH), coverage.mass_range)
        problems += [f"analyses.{name}: {problem}" for problem in found]
    return problems


def _selection_problems(
    analysis: AnalysisSettings, config: Config, coverage: Coverage
) -> Iterator[str]:
    if analysis.selection not in config.selections:
        hint = suggest(analysis.selection, config.selections)
        yield f"there is no selection '{analysis.selection}'. {hint}"
        return
    simulation, threshold = config.selections[analysis.selection].simulate, analysis.snr_threshold
    if simulation and threshold is None:
        yield "a simulated selection needs `snr_threshold`, the network SNR of a detection."
    elif simulation and threshold and threshold < simulation.min_snr:
        yield (
            f"snr_threshold is {threshold:g}, but the simulation keeps injections only above "
            f"{simulation.min_snr:g}; lower its `min_snr`."
        )
    elif threshold and not simulation:
        yield "snr_threshold is for simulated selections; set thresholds beside the injection file."
    if coverage.max_redshift and config.max_redshift > coverage.max_redshift:
        yield (
            f"max_redshift is {config.max_redshift:g}, but the injections end at "
            f"{coverage.max_redshift:g}; lower it."
        )


def _letters(name: str) -> str:
    """Without case, spaces or dashes. A point stays, since GWTC-2.1 is not GWTC-21."""
    return re.sub(r"[\s_\u2010-\u2015\u2212-]", "", name.casefold())


def _event_problems(
    analysis: AnalysisSettings, events: list[Event], coverage: Coverage
) -> Iterator[str]:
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
    marginal = [
        event.name for event in chosen if event.p_astro is not None and 0 < event.p_astro < 1
    ]
    if analysis.marginal_events and marginal and not analysis.reference:
        yield (
            f"{marginal[0]} has a p_astro below 1, so `reference` must name the population under "
            "which that was computed: flat, log_flat, or a population at fixed parameters."
        )


def _check_population(analysis: AnalysisSettings, coverage: Coverage) -> None:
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


def _check_calibration(settings: Calibration) -> None:
    free = Prior.of(settings).names
    if not 0 < len(free) <= MOST_FREE:
        raise InputError(
            f"{len(free)} parameters are free; under `priors`, leave from 1 to {MOST_FREE} "
            "free and fix the rest."
        )
