"""An example of your own model. To use it, write `spin: models.py:spin_by_mass_ratio`."""

from gwcensus import model
from gwcensus.population.shapes import normal


@model(mu_chi_eff=(-0.5, 0.5), slope=(-1.5, 1.5), sigma_chi_eff=(0.05, 0.5))
def spin_by_mass_ratio(chi_eff, mass_ratio, mu_chi_eff, slope, sigma_chi_eff):
    """A normal in chi_eff whose mean moves with the mass ratio."""
    return normal(chi_eff, mu_chi_eff + slope * (mass_ratio - 0.5), sigma_chi_eff, -1, 1)
