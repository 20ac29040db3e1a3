"""Redshift models: the comoving, source-frame merger rate relative to today's, R(z)/R(0)."""

from gwcensus.population.model import model
from gwcensus.population.shapes import Value


@model(lamb=(-10, 10))
def power_law(redshift: Value, lamb: Value) -> Value:
    """(1 + z)^lamb."""
    return (1 + redshift) ** lamb


@model(gamma=(-10, 10), kappa=(0, 10), z_peak=(0, 4))
def madau_dickinson(redshift: Value, gamma: Value, kappa: Value, z_peak: Value) -> Value:
    """(1 + z)^gamma / (1 + [(1 + z)/(1 + z_peak)]^kappa), scaled to 1 at z = 0."""
    today = 1 + (1 + z_peak) ** -kappa
    return today * (1 + redshift) ** gamma / (1 + ((1 + redshift) / (1 + z_peak)) ** kappa)
