"""Guards against a model that the compiled kernel cannot evaluate correctly."""

from typing import NoReturn

import numpy as np

from gwcensus.compiler.sums import SMALLEST
from gwcensus.errors import InputError
from gwcensus.likelihood.formula import combine
from gwcensus.likelihood.likelihood import Likelihood, listed
from gwcensus.population.reach import probes
from gwcensus.sources.samples import FloatArray

CHECKED = 8
"""Random posterior samples at which the compiled likelihood is compared with numpy's."""


def refuse_point(likelihood: Likelihood, values: FloatArray) -> NoReturn:
    """Stop a fit that has met a point where the integrals are NaN."""
    point = likelihood.prior.point(values)
    raise InputError(f"the population is not a density at {listed(point)}.")


def check_compiled(likelihood: Likelihood) -> None:
    """Refuse a user's model that means one thing to numpy and another once compiled."""
    prior, sums = likelihood.prior, likelihood.sums
    if all(model.is_built_in for model in prior.population.models):
        return
    for point in probes(prior, 4, edges=0):
        fast = sums(np.array([point[name] for name in prior.names]))[:, 0]
        exact = likelihood.exact_sums(point)[:, 0]
        if not np.allclose(fast, exact, rtol=2e-3, atol=10 * SMALLEST / sums.kernel.scale):
            raise InputError(
                f"your model gives other values once compiled, at {listed(point)}. Keep its "
                "values within 1e±20, and the bases of its powers positive."
            )


def check_posterior(likelihood: Likelihood, values: FloatArray) -> None:
    """Refuse a fit that has converged where single precision gives a false ln L.

    That happens first at the extremes of some parameter, so those samples are checked too.
    """
    wrong, extremes = [], [*values.argmin(axis=0), *values.argmax(axis=0)]
    for row in np.unique([*values[:CHECKED], *values[extremes]], axis=0):
        point = likelihood.prior.point(row)
        fast, exact = (
            combine(likelihood.constants, sums).log_likelihood
            for sums in (likelihood.sums(row), likelihood.exact_sums(point))
        )
        if not abs(fast - exact) < 0.1:
            wrong.append(f"ln L is {fast:.4g} instead of {exact:.4g} at {listed(point)}")
        # One small difference may only be a heavy sample, rounded across a sharp edge.
        if wrong[1:] or not abs(fast - exact) < 1:
            raise InputError(
                "the fit cannot be trusted, because the model loses its precision once "
                f"compiled: {wrong[-1]}. Narrow the priors, or keep its factors within 1e±20."
            )
