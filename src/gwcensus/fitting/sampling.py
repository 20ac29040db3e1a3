"""Sampling the posterior of an analysis."""

from typing import Any

from gwcensus.config.sampler import Sampler
from gwcensus.likelihood.coverage import check_events_covered
from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.samplers.fit import fit
from gwcensus.samplers.posterior import Posterior
from gwcensus.seeds import derive_seed


def sample_posterior(likelihood: Likelihood, settings: Sampler, seed: int, **how: Any) -> Posterior:
    """Check that the injections cover the events, and sample with the project's `seed`.

    `how` holds the `workers`, `checkpoint` and `progress` of `samplers.fit.fit`, on which the
    result does not depend.
    """
    check_events_covered(likelihood)
    return fit(likelihood, settings, derive_seed(seed, "sample"), **how)
