"""Each event's probability of being real, in the light of the population: Eq. 42."""

import numpy as np

from gwcensus.inference.likelihood import Likelihood
from gwcensus.population.fixed import Fixed, fixed_population
from gwcensus.population.reference import PRESETS
from gwcensus.population.samples import FloatArray
from gwcensus.updates.terms import Terms, updated_p_astro


def under_reference(
    likelihood: Likelihood, terms: Terms, other: Fixed
) -> tuple[Terms, FloatArray] | None:
    """The terms under another reference population, and weights that take the posterior there.

    None if that population could not have produced one of the marginal events.
    """
    reference = likelihood.integrals(other)[:, 0]
    if likelihood.unexplained(reference) or reference[-1] == 0:
        return None
    moved = terms.under(np.where(reference > 0, reference, 1.0))
    log_weights = np.log(moved.factors / terms.factors).sum(axis=1)
    weights = np.exp(log_weights - log_weights.max())
    return moved, weights / weights.sum()


def p_astro_table(
    likelihood: Likelihood, terms: Terms, growth: FloatArray
) -> dict[str, FloatArray]:
    """The updated p_astro, its 90% interval, its value under each preset, and as printed.

    `growth` is ∫ρ(Λ)/∫ρ(Λ0) for each population, which the printed Eq. 42 divides out.
    """
    low, high = np.quantile(terms.real, [0.05, 0.95], axis=0)
    table = {"p_astro": terms.real.mean(axis=0), "p_astro_q05": low, "p_astro_q95": high}
    for name in PRESETS:
        moved = under_reference(likelihood, terms, fixed_population(name))  # type: ignore[arg-type]
        values = np.average(moved[0].real, axis=0, weights=moved[1]) if moved else low * np.nan
        table[f"p_astro_{name}"] = values
    printed = (terms.integrals / terms.catalog.reference)[:, :-1] / growth[:, None]
    table["p_astro_eq42"] = updated_p_astro(terms.catalog.p_astro, printed).mean(axis=0)
    return table
