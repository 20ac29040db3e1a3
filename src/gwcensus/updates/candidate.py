"""A new candidate, scored against a finished posterior with no new sampling."""

from dataclasses import dataclass

import numpy as np

from gwcensus.compiler.sums import Sums
from gwcensus.errors import InputError
from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.likelihood.terms import updated_p_astro
from gwcensus.sources.samples import Columns, FloatArray, Samples, effective_count, with_derived
from gwcensus.updates.draws import resample
from gwcensus.updates.events import DRAWS, intervals


@dataclass(frozen=True)
class Score:
    p_astro: float
    """The probability that it is real, as a fit that included it would find."""
    bayes_factor: float
    """How much better than the reference population the fitted one predicts it."""
    effective_samples: float
    """Of the posterior, once reweighted by the candidate. Below about 100, add it and refit."""
    intervals: dict[str, float]
    """Of its population-informed posterior, if it is real."""
    informed: Columns
    """Draws from that posterior, in the source frame."""


def score_candidate(
    likelihood: Likelihood, values: FloatArray,
    candidate: Samples, published: float, rng: np.random.Generator,
) -> Score:  # fmt: skip
    """Adding an event multiplies the posterior by its f = p·x + 1 - p.

    So its p_astro is Σ p·x/Σ f over the posterior samples, and its samples get the weights
    Σ x·w/Σw, which is Σ w/VT.
    """
    if not 0 <= published <= 1:
        raise InputError(f"p_astro is {published:g}; it must lie between 0 and 1.")
    reference = candidate.weight @ likelihood.reference(candidate.columns)
    if reference == 0 and 0 < published < 1:
        raise InputError(
            "no sample lies inside the reference population, so p_astro cannot come from it."
        )
    sums = Sums([candidate, likelihood.selection], likelihood.prior)
    held, baseline = sums.sets[0], likelihood.catalog.reference[-1] / (reference or 1.0)
    weights, factors = np.zeros(len(held)), np.empty(len(values))
    for i, row in enumerate(values):
        terms, injections = (
            w / scale for w, scale in zip(sums.terms(row), sums.kernel.scale, strict=True)
        )
        terms *= baseline / injections.sum()
        weights += terms
        factors[i] = terms.sum()
    mean = factors.mean()
    return Score(
        float(updated_p_astro(np.array(published), mean)),
        float(mean) if reference else np.nan,
        effective_count(published * factors + (1 - published)),
        intervals(held, weights) if mean else {},
        with_derived(resample(held.columns, weights, DRAWS, rng)) if mean else {},
    )
