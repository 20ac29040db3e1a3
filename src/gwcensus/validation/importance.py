"""Hyper-posteriors in a few dimensions, by adaptive importance sampling.

It takes far fewer likelihood calls than nested sampling, and one set of calls serves several
weightings of the same triggers.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtr, softmax
from scipy.stats import multivariate_normal, multivariate_t

from gwcensus.likelihood.formula import Constants
from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.likelihood.terms import Terms
from gwcensus.sources.samples import FloatArray, effective_count

ROUND, MOST_ROUNDS = 400, 200
"""Points drawn from each proposal, and the number of proposals after which sampling gives up."""


@dataclass(frozen=True)
class WeightedPosterior:
    values: FloatArray
    """Rows of free parameters."""
    terms: Terms
    weights: FloatArray
    """Normalised."""


def sample_posteriors(
    likelihood: Likelihood, catalogs: dict[str, Constants], effective: int, rng: np.random.Generator
) -> dict[str, WeightedPosterior]:
    """A posterior of this effective size for each catalog; one that cannot reach it is left out.

    Points lie in the probit of the prior's unit cube, where the prior is a unit normal. The prior
    is the first proposal, and each later one is fitted to the posterior that is least well known.
    All points count as draws from the proposals' mixture, which bounds their weights.
    """
    prior, size = likelihood.prior, len(likelihood.prior.names)
    proposals = [multivariate_normal(np.zeros(size))]
    points, sums = np.empty((0, size)), np.empty((0, len(likelihood.sets), 2))
    log_mixture, log_likelihoods = np.empty(0), np.empty((len(catalogs), 0))
    while True:
        new = proposals[-1].rvs(ROUND, random_state=rng).reshape(ROUND, size)
        terms = likelihood.terms(prior.transform(ndtr(new)))
        sums = np.concatenate([sums, terms.sums])
        log_likelihoods = np.hstack(
            [log_likelihoods, [replace(terms, constants=c).after_cuts for c in catalogs.values()]]
        )
        log_mixture = np.append(
            np.logaddexp(log_mixture, proposals[-1].logpdf(points)),
            logsumexp([each.logpdf(new) for each in proposals], axis=0),
        )
        points = np.vstack([points, new])
        log_weights = log_likelihoods + proposals[0].logpdf(points) - log_mixture
        counts = {
            i: effective_count(softmax(row))
            for i, row in enumerate(log_weights)
            if row.max() > -np.inf
        }
        if min(counts.values(), default=effective) >= effective or len(proposals) == MOST_ROUNDS:
            break
        proposals.append(_fit(points, log_weights[min(counts, key=counts.__getitem__)]))

    values = prior.transform(ndtr(points))
    return {
        name: WeightedPosterior(values, Terms(catalog, sums), softmax(log_weights[i]))
        for i, (name, catalog) in enumerate(catalogs.items())
        if counts.get(i, 0) >= effective
    }


def _fit(points: FloatArray, log_weights: FloatArray) -> Any:
    """A Student t like the weighted points, and the broader the fewer of them count."""
    weights = softmax(log_weights)
    offsets = points - (mean := weights @ points)
    spread = offsets.T @ (weights[:, None] * offsets)
    return multivariate_t(mean, spread + np.eye(len(mean)) / (2 * effective_count(weights)), df=8)
