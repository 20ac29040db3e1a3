"""How much the Monte Carlo integrals blur the posterior (arXiv:2304.06138, 2509.07221).

For one integral c(Λ,Λ') = Σww'/(Σw·Σw') - 1/n, and the covariance of ln L is
C(Λ,Λ') = Σ r_i·r_i'·c_i + n_s·n_s'·c_VT. Averaging the weights over the posterior first makes
every mean of C linear in the number of populations.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.likelihood.terms import Terms
from gwcensus.population.fixed import Fixed
from gwcensus.sources.samples import FloatArray, Samples
from gwcensus.updates.limits import MAX_BITS, MAX_NEAR_CUT, NEAR_CUT

Weights = Callable[[Samples], FloatArray]


def mean_weights(
    likelihood: Likelihood, values: FloatArray, powers: FloatArray
) -> list[FloatArray]:
    """For each integral, every sample's power·w/Σw, averaged over the populations in `values`.

    `powers` is `Terms.powers`. For an event, the result is also its population-informed posterior
    if it is real (Eq. 45).
    """
    return likelihood.sums.mean_shares(values, powers)


def error_statistics(
    likelihood: Likelihood, values: FloatArray, terms: Terms, means: Sequence[FloatArray]
) -> dict[str, Any]:
    """The information that Monte Carlo error costs the posterior, in bits, with a verdict.

    precision = [mean C_nn - mean C_nm]/(2 ln 2)      accuracy = Var_n[mean_m C_nm - b_n]/(2 ln 2)

    Here n and m run over the rows of `values`, and `means` are their `mean_weights`.
    """
    constants, powers = terms.constants, terms.powers
    overlaps = likelihood.sums.averages(values, means)
    covariances = powers * (overlaps - powers.mean(axis=0) / constants.drawn)
    shift = covariances.sum(axis=1) - (0 if constants.bias_correction else terms.bias)
    shares = (terms.variances - covariances).mean(axis=0) / (2 * np.log(2))
    precision, accuracy = float(shares.sum()), float(shift.var() / (2 * np.log(2)))
    variance = terms.variance
    near_cut = variance > NEAR_CUT * constants.max_variance
    names, lost = [*likelihood.events, "the injections"], precision + accuracy

    faults = []
    if lost > MAX_BITS:
        cure = _cure(names, shares * lost / precision, MAX_BITS, likelihood)
        faults.append(
            f"Monte Carlo error loses {lost:.2f} bits, above the advised {MAX_BITS}. {cure}"
        )
    if near_cut.mean() > MAX_NEAR_CUT:
        cure = _cure(
            names, terms.variances[near_cut].mean(axis=0), constants.max_variance / 2, likelihood
        )
        faults.append(
            f"The variance cut shapes the posterior: {near_cut.mean():.0%} of it lies within a "
            f"tenth of `max_variance`. {cure}"
        )
    return {
        "reliable": not faults,
        "verdict": " ".join(faults) or f"Monte Carlo error is small: it loses {lost:.2f} bits.",
        "bits_lost": lost,
        "precision": precision,
        "accuracy": accuracy,
        "mean_variance": float(variance.mean()),
        "mean_covariance": float(covariances.sum(axis=1).mean()),
        "log_evidence_error": _evidence_error(likelihood, terms, means),
        "share_near_cut": float(near_cut.mean()),
        "precision_from_selection": float(shares[-1]),
        "precision_by_event": dict(zip(likelihood.events, shares[:-1].tolist(), strict=True)),
    }


def _evidence_error(likelihood: Likelihood, terms: Terms, means: Sequence[FloatArray]) -> float:
    """The Monte Carlo error of ln evidence, that of the references' integrals included.

    With one reference, it is the root of mean C_nm, with c(Λ,Λ') - c(Λ,Λ0) - c(Λ0,Λ') + c(Λ0,Λ0) in
    place of c. The integrals of a search's reference enter both ln L and its zero, so with the
    powers r_i(Λ) - r_i(Λ0), and Λ0 keeps the rest.
    """
    powers = terms.powers.mean(axis=0)
    moved = powers[:-1] - terms.real_at_reference
    divisors: list[list[tuple[float, Weights]]] = [[] for _ in powers]
    for search in likelihood.searches:
        rows = likelihood.rows_of(search) & (likelihood.p_astro > 0) & (likelihood.p_astro < 1)
        for i in np.flatnonzero(rows):
            divisors[i].append((moved[i], partial(_weights, search.reference)))
        if rows.any() and not likelihood.known_rate(search):
            divisors[-1].append((moved[rows].sum(), search.vt_terms))

    variance = 0.0
    for whole, held, power, mean, own in zip(
        likelihood.sets, likelihood.sums.sets, powers, means, divisors, strict=True
    ):
        own.append((power - sum(part for part, _ in own), partial(_weights, likelihood.reference)))
        shares, overlap, constant = np.zeros(len(whole)), 0.0, 0.0
        for part, weights_of in own:
            if (total := (weights := weights_of(whole)).sum()) > 0:
                shares += part / total * weights
                overlap += float(part / total * (mean @ weights_of(held)))
            else:
                constant += part  # a constant stands in for this Z(Λ0)
        variance += (
            float(mean @ mean) - 2 * overlap + float(shares @ shares) - constant**2 / whole.drawn
        )
    return float(np.sqrt(max(variance, 0)))


def _weights(population: Fixed, samples: Samples) -> FloatArray:
    return samples.weight * population(samples.columns)


def _cure(names: list[str], shares: FloatArray, target: float, likelihood: Likelihood) -> str:
    """Advice on which integrals to enlarge, and by how much, for `shares` to sum to `target`.

    Each integral's share of the error is taken to fall as 1/n with its number of samples.
    """
    order = np.argsort(-shares)
    remainder = shares.sum() - np.cumsum(shares[order])
    count = int(np.argmax(remainder <= 0.7 * target)) + 1
    factor = np.ceil(10 * shares[order[:count]].sum() / (target - remainder[count - 1])) / 10
    sets = likelihood.sets
    listed = [
        f"{names[i]} ({shares[i] / shares.sum():.0%}, from {len(sets[i]):,} samples)"
        for i in order[: min(count, 4)]
    ]
    more = f" and {count - 4} more events" if count > 4 else ""
    cause = f"It comes mostly from {', '.join(listed)}{more}"
    return f"{cause}; {factor:g} times as many samples there would cure it."
