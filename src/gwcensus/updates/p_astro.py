"""Each event's probability of being real, in the light of the population: Eq. 42."""

from dataclasses import replace

import numpy as np

from gwcensus.likelihood.likelihood import Likelihood
from gwcensus.likelihood.terms import Terms
from gwcensus.population.reference import PRESETS
from gwcensus.sources.samples import FloatArray
from gwcensus.updates.sensitivity import reweighting


def p_astro_table(
    likelihood: Likelihood, terms: Terms, presets: dict[str, Terms], growth: FloatArray
) -> dict[str, FloatArray]:
    """The updated p_astro and its 90% interval, and its value under other assumptions.

    Those are each preset reference, the fixed counts of Eq. 40, and Eq. 42 as printed. `growth`
    is ∫ρ(Λ)/∫ρ(Λ0) for each population, which the printed Eq. 42 has in place of VT(Λ)/VT(Λ0).
    """

    def mean_under(moved: Terms) -> FloatArray:
        return np.average(moved.real, axis=0, weights=reweighting(terms, moved))

    low, high = np.quantile(terms.real, [0.05, 0.95], axis=0)
    table = {"p_astro": terms.real.mean(axis=0), "p_astro_q05": low, "p_astro_q95": high}
    for name in PRESETS:
        table[f"p_astro_{name}"] = mean_under(presets[name]) if name in presets else low * np.nan
    fixed = likelihood.constants_with(
        likelihood.reference_integrals, p_astro=terms.constants.p_astro, free_counts="none"
    )
    table["p_astro_eq40"] = mean_under(replace(terms, constants=fixed))
    printed = terms.sums.copy()
    printed[:, -1, 0] = fixed.reference_vt * growth
    table["p_astro_eq42"] = Terms(fixed, printed).real.mean(axis=0)
    return table
