"""The merger rate and the number of noise triggers: Eq. 41 of arXiv:1912.09708."""

import numpy as np

from gwcensus.likelihood.terms import Terms
from gwcensus.sources.samples import FloatArray

DERIVED = ("rate", "noise_count", "glitch_rate", "rate_eq41", "vt", "log_likelihood", "variance")
"""The columns that a result's samples may have after the free parameters."""


def draw_rates(
    terms: Terms, live_time: float | None, rng: np.random.Generator
) -> dict[str, FloatArray]:
    """Rates for each population, given one random draw of which K of the N events are real.

    rate         Gamma(K + a)/VT, in Gpc⁻³ yr⁻¹ at z = 0
    noise_count  Gamma(N - K + 1/2), the expected number of noise triggers, if any may be noise
    glitch_rate  that number per year of live time, where the live time is known
    rate_eq41    Gamma(N + 1)·Beta(1/2, 1/2)/VT, as printed, which ignores which events are real
    """
    (size, events), constants = terms.real.shape, terms.constants
    real = terms.draw_real(rng).sum(axis=1)
    rates = {"rate": rng.gamma(real + constants.rate_power) / terms.vt}
    if len(constants.marginal):
        rates["noise_count"] = rng.gamma(events - real + 0.5)
        if live_time:
            rates["glitch_rate"] = rates["noise_count"] / live_time
    if constants.rate_power == 0.5:
        rates["rate_eq41"] = rng.gamma(events + 1, size=size) * rng.beta(0.5, 0.5, size) / terms.vt
    return rates
