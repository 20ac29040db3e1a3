"""Each event's probability of being real, in the light of the population: Eq. 42."""

import numpy as np

from gwcensus.likelihood.terms import Terms, updated_p_astro
from gwcensus.population.reference import PRESETS
from gwcensus.sources.samples import FloatArray
from gwcensus.updates.sensitivity import reweighting


def p_astro_table(
    terms: Terms, presets: dict[str, Terms], growth: FloatArray
) -> dict[str, FloatArray]:
    """The updated p_astro, its 90% interval, its value under each preset, and as printed.

    `growth` is ∫ρ(Λ)/∫ρ(Λ0) for each population, which the printed Eq. 42 divides out.
    """
    low, high = np.quantile(terms.real, [0.05, 0.95], axis=0)
    table = {"p_astro": terms.real.mean(axis=0), "p_astro_q05": low, "p_astro_q95": high}
    for name in PRESETS:
        moved = presets.get(name)
        table[f"p_astro_{name}"] = (
            np.average(moved.real, axis=0, weights=reweighting(terms, moved))
            if moved
            else low * np.nan
        )
    printed = (terms.integrals / terms.catalog.reference)[:, :-1] / growth[:, None]
    table["p_astro_eq42"] = updated_p_astro(terms.catalog.p_astro, printed).mean(axis=0)
    return table
