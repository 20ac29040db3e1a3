"""Everything that follows from one hyper-posterior, gathered as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gwcensus.config.project import SourceClass
from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.likelihood.terms import Terms
from gwcensus.population.prior import Prior
from gwcensus.sources.samples import Columns, FloatArray, Samples, quantiles
from gwcensus.updates import classes as classing
from gwcensus.updates.draws import Source, Universe
from gwcensus.updates.effective_prior import EffectivePrior, effective_prior
from gwcensus.updates.events import DRAWS, Weighted, event_posteriors, intervals
from gwcensus.updates.leave_one_out import LeftOut, leave_each_out
from gwcensus.updates.monte_carlo import error_statistics, mean_weights
from gwcensus.updates.p_astro import p_astro_table
from gwcensus.updates.predictive import Check, predictive_checks
from gwcensus.updates.rates import draw_rates
from gwcensus.updates.sensitivity import other_references, other_thresholds, sensitivity_table
from gwcensus.updates.spectra import Spectrum, spectra

MANY, FEW = 1500, 400
"""How many posterior samples go into averages over events' samples, and into spectra."""
SOURCES_EACH = 8
"""How many sources are drawn from each population, for what the other events predict."""


@dataclass(frozen=True)
class Findings:
    """A result's content. An entry added to `samples`, `p_astro` or `events` is a new column."""

    samples: Columns
    """By posterior sample: free parameters, rates, `vt`, `log_likelihood` and `variance`."""
    terms: Terms
    p_astro: dict[str, FloatArray]
    """By column of p_astro.csv, a value for each event."""
    events: dict[str, dict[str, Any]]
    """By event, a row of figures. Those that are withheld or undefined are absent."""
    event_samples: dict[str, dict[str, Columns]]
    spectra: dict[str, Spectrum]
    """By quantity, curves for the first `FEW` posterior samples, or for redshift, for all."""
    checks: dict[str, Check]
    monte_carlo: dict[str, Any]
    prior: EffectivePrior
    sensitivity: list[dict[str, Any]] = field(default_factory=list)


def find(
    likelihood: Likelihood, values: FloatArray, refits: dict[str, FloatArray], universe: Universe,
    classes: Mapping[str, SourceClass], live_time: float | None, rng: np.random.Generator,
    simulated: tuple[Samples, float] | None = None,
) -> Findings:  # fmt: skip
    """Work out rates, updated events, spectra and diagnostics from a hyper-posterior.

    `values` are the posterior samples in random order, and `refits` those without one event.
    `live_time` is in years. `simulated` holds a simulated selection's injections, uncut, and the
    SNR threshold.
    """
    prior, terms = likelihood.prior, likelihood.terms(values)
    samples = dict(zip(prior.names, values.T, strict=True)) | draw_rates(terms, live_time, rng)
    samples |= {
        "vt": terms.vt,
        "log_likelihood": terms.log_likelihood,
        "variance": terms.variance,
    }
    growth = universe.volumes(prior, values) / universe.volume(likelihood.reference)
    presets = dict(other_references(likelihood, terms))
    p_astro = p_astro_table(likelihood, terms, presets, growth)
    variations = {f"reference {name}": moved for name, moved in presets.items()}
    if simulated:
        thresholds = other_thresholds(likelihood, values, terms, *simulated)
        variations |= {f"snr_threshold {level:g}": moved for level, moved in thresholds}

    many, many_terms = values[:MANY], terms.rows(slice(MANY))
    means = mean_weights(likelihood, many, many_terms.powers)
    left_out = leave_each_out(likelihood, values, terms, refits, rng)
    predictives = _predictives(Source(universe, prior), many, left_out, rng)
    reference_sources = universe.draw_fixed(likelihood.reference, DRAWS, rng)
    class_columns = _class_columns(likelihood, p_astro["p_astro"], classes, universe)

    events, event_samples = {}, {}
    for j, (name, event) in enumerate(likelihood.events.items()):
        held = likelihood.sums.sets[j]
        events[name] = _left_out_columns(left_out[name], values, prior.names)
        events[name] |= (intervals(held, means[j]) if means[j].any() else {}) | class_columns[j]
        as_published = event.weight * likelihood.reference(event.columns)
        event_samples[name] = event_posteriors(
            (event.columns, as_published), (held.columns, means[j]),
            likelihood.p_astro[j], p_astro["p_astro"][j],
            reference_sources, predictives.get(name), rng,
        )  # fmt: skip
    return Findings(
        samples, terms, p_astro, events, event_samples,
        _spectra(prior, values, universe.max_redshift),
        predictive_checks(likelihood, values[:FEW], terms.rows(slice(FEW)), rng),
        error_statistics(likelihood, many, many_terms, means),
        effective_prior(prior, values),
        sensitivity_table(likelihood, values, terms, variations),
    )  # fmt: skip


def _spectra(prior: Prior, values: FloatArray, max_redshift: float) -> dict[str, Spectrum]:
    """The spectra. R(z) is cheap, and takes every sample so that it agrees with the quoted rate."""
    found = spectra(prior, values[:FEW], max_redshift)
    redshifts = found["redshift"].positions
    return found | {"redshift": Spectrum(redshifts, prior.evolutions(redshifts, values))}


def _predictives(
    source: Source, values: FloatArray, left_out: dict[str, LeftOut], rng: np.random.Generator
) -> dict[str, Weighted]:
    """Weighted sources that the other events predict (Eq. 44), for each event that is not withheld.

    One pool of sources serves every event that has no refit.
    """
    pool, found = source.draw(values, SOURCES_EACH, rng), {}
    for name, result in left_out.items():
        if not result.withheld:
            sources = (
                source.draw(result.values[:MANY], SOURCES_EACH, rng) if result.refitted else pool
            )
            found[name] = sources, np.repeat(result.weights[:MANY], SOURCES_EACH)
    return found


def _left_out_columns(
    result: LeftOut, values: FloatArray, names: tuple[str, ...]
) -> dict[str, Any]:
    """One event's leave-one-out columns: diagnostics, score, and its effect on each parameter."""
    row: dict[str, Any] = {"pareto_k": result.pareto_k, "loo_unreached": result.unreached}
    if result.withheld:
        return row | {"loo_method": "withheld", "loo_withheld": result.withheld}
    row |= {"loo_method": "refit" if result.refitted else "psis", "loo_score": result.score}
    for name, full, without in zip(names, values.T, result.values.T, strict=True):
        row[f"loo_median_{name}"] = float(quantiles(without, result.weights, 0.5))
        row[f"pull_{name}"] = (full.mean() - result.weights @ without) / full.std()
    return row


def _class_columns(
    likelihood: Likelihood,
    updated: FloatArray,
    classes: Mapping[str, SourceClass],
    universe: Universe,
) -> list[dict[str, float]]:
    """For each event, the probability that it is real and of each class, and that by Eq. 43."""
    populations = classing.class_populations(classes)
    volumes = {name: universe.volume(population) for name, population in populations.items()}
    rows, volume = [], universe.volume(likelihood.reference)
    for event, published, real in zip(
        likelihood.events.values(), likelihood.p_astro, updated, strict=True
    ):
        evidence = classing.evidences(event, populations)
        row = {
            f"p_{name}": real * share
            for name, share in classing.classify(evidence, classes).items()
        }
        if reference := float(event.weight @ likelihood.reference(event.columns)):
            factors = {name: z / reference * volume / volumes[name] for name, z in evidence.items()}
            row |= {
                f"p_{name}_eq43": p
                for name, p in classing.classify_as_printed(factors, published).items()
            }
        rows.append(row)
    return rows
