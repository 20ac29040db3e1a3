"""How far the results move under another reference population or SNR threshold, by reweighting."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gwcensus.compiler.sums import Sums
from gwcensus.errors import InputError
from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.likelihood.terms import Terms
from gwcensus.population.fixed import fixed_population
from gwcensus.population.reference import PRESETS
from gwcensus.sources.samples import FloatArray, Samples, effective_count, quantiles

THRESHOLD_STEPS = (-1.0, -0.5, 0.5, 1.0)


def other_references(likelihood: Likelihood, terms: Terms) -> Iterator[tuple[str, Terms]]:
    """The terms under each preset that could have produced all the marginal events."""
    for name in PRESETS:
        reference = likelihood.integrals(fixed_population(name))[:, 0]  # type: ignore[arg-type]
        with suppress(InputError):
            yield name, replace(terms, constants=likelihood.constants_with(reference, searches=()))


def other_thresholds(
    likelihood: Likelihood, values: FloatArray, terms: Terms, injections: Samples, threshold: float
) -> Iterator[tuple[float, Terms]]:
    """The terms at nearby thresholds, as far down as the simulated injections go."""
    levels = [threshold + step for step in THRESHOLD_STEPS]
    levels = [level for level in levels if level >= injections.info["min_snr"]]
    band = np.digitize(injections.columns["snr"], levels, right=True)
    shells = [injections.subset(band == i + 1) for i in range(len(levels))]
    sums = Sums(shells, likelihood.prior)
    volumes = sums.at(values)
    references = [shell.weight @ likelihood.reference(shell.columns) for shell in shells]
    for i, level in enumerate(levels):
        moved = terms.sums.copy()
        moved[:, -1] = volumes[:, i:].sum(axis=1)
        if moved[:, -1, 0].min() > 0 and sum(references[i:]) > 0:
            reference = np.append(likelihood.reference_integrals[:-1], sum(references[i:]))
            yield level, Terms(likelihood.constants_with(reference), moved)


def reweighting(terms: Terms, moved: Terms) -> FloatArray:
    """Normalised weights that take the posterior of one likelihood to that of another."""
    log_weights = moved.log_likelihood - terms.log_likelihood
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def sensitivity_table(
    likelihood: Likelihood, values: FloatArray, terms: Terms, variations: dict[str, Terms]
) -> list[dict[str, Any]]:
    """A row for each variation and quantity.

    Parameters are compared by their medians, with the shift in standard deviations. The rate is
    compared by its mean, (Σ r_i + a)/VT, and each marginal event by its updated p_astro.
    """
    published = likelihood.p_astro
    marginal = np.flatnonzero((published > 0) & (published < 1)).tolist()
    names = list(likelihood.events)
    quantities = [*likelihood.prior.names, "mean_rate", *(f"p_astro {names[j]}" for j in marginal)]

    def figures(moved: Terms, weights: FloatArray) -> list[Any]:
        medians = [float(quantiles(column, weights, 0.5)) for column in values.T]
        return [
            *medians,
            weights @ (moved.powers[:, -1] / moved.vt),
            *weights @ moved.real[:, marginal],
        ]

    baseline, spreads = figures(terms, reweighting(terms, terms)), values.std(axis=0)
    rows = []
    for variation, moved in variations.items():
        weights = reweighting(terms, moved)
        for i, (before, after) in enumerate(zip(baseline, figures(moved, weights), strict=True)):
            rows.append({
                "variation": variation, "quantity": quantities[i],
                "baseline": before, "value": after,
                "shift_sd": (after - before) / spreads[i] if i < len(spreads) else None,
                "effective_samples": round(effective_count(weights)),
            })  # fmt: skip
    return rows
